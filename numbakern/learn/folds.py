"""Splitting samples into folds."""

import copy
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold

from numbakern.runtime.checks import check_integer
from numbakern.runtime.types import Array

Fold = tuple[Array, Array]  # training and test positions


class Problem(NamedTuple):
    """One training set: the folds within it that choose, and the fold that tests the choice."""

    inner: list[Fold]
    outer: Fold | None


def split(cv: Any, y: Array, groups: Any, seed: int, *, classes: bool = True) -> list[Fold]:
    """The folds of a splitter or a list; or `cv` shuffled ones, stratified if y holds `classes`."""
    if isinstance(cv, Integral):
        check_integer("the number of folds", cv, low=2)
        if classes:
            _check_class_sizes(y, int(cv))
        kinds = [[KFold, GroupKFold], [StratifiedKFold, StratifiedGroupKFold]]
        cv = kinds[classes][groups is not None](int(cv), shuffle=True, random_state=seed)
    elif is_random(cv) and cv.random_state is None:
        cv = reseeded(cv, seed)
    positions = np.arange(len(y))
    given = cv.split(positions[:, None], y, groups) if hasattr(cv, "get_n_splits") else cv
    folds = [(positions[train], positions[test]) for train, test in given]
    if not folds or not all(len(train) and len(test) for train, test in folds):
        raise ValueError(f"{cv} gives no folds, or an empty one; are there too few groups?")
    return folds


def is_random(cv: Any) -> bool:
    return hasattr(cv, "random_state") and bool(getattr(cv, "shuffle", True))


def reseeded(cv: Any, seed: int) -> Any:
    cv = copy.copy(cv)
    cv.random_state = seed
    return cv


def _check_class_sizes(y: Array, folds: int) -> None:
    classes, sizes = np.unique(y, return_counts=True)
    if sizes.min() < folds:
        hint = " If these are quantities, pass task='regression'." * (len(classes) > 10)
        raise ValueError(
            f"the class {classes[sizes.argmin()].tolist()!r} has {sizes.min()} sample(s) here, too "
            f"few for {folds} folds. Use fewer folds, or merge or drop that class.{hint}"
        )
