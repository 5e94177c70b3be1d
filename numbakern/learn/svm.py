"""Classification with one SVM per pair of classes, laid out as scikit-learn's `SVC` does."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse
from sklearn.utils.class_weight import compute_class_weight

from numbakern.learn.solver import Rows, solve_path
from numbakern.runtime.threads import thread_map
from numbakern.runtime.types import Array


class Machines(NamedTuple):
    """The SVMs of all pairs of classes; a positive value favours the later class of a pair."""

    support: Array  # the training samples that any of them uses
    coefficients: Any  # sparse, pairs × support
    intercepts: Array

    def decide(self, K: Array) -> Array:
        """From the kernel's values against the support samples."""
        return (self.coefficients @ K.T).T + self.intercepts  # type: ignore[no-any-return]


def class_pairs(classes: int) -> list[tuple[int, int]]:
    return list(combinations(range(classes), 2))


def weigh_classes(class_weight: Any, classes: Array, codes: Array, weights: Array) -> Array:
    """Sample weights times class weights. "balanced" counts only samples that have weight."""
    totals = np.bincount(codes, weights, len(classes))
    if isinstance(class_weight, str) and class_weight == "balanced":
        return weights * totals[totals > 0].mean() / np.where(totals > 0, totals, 1)[codes]  # type: ignore[no-any-return]
    if class_weight is None:
        return weights
    if not isinstance(class_weight, dict) or not all(0 < w < np.inf for w in class_weight.values()):
        raise ValueError(
            f"class_weight must be 'balanced' or map classes to positive weights: {class_weight!r}"
        )
    return weights * compute_class_weight(class_weight, classes=classes, y=classes)[codes]  # type: ignore[no-any-return]


def _pair_path(
    rows: Rows, codes: Array, weights: Array, pair: tuple[int, int], Cs: Sequence[float], tol: float
) -> Any:
    own = weights * ((codes == pair[0]) | (codes == pair[1]))
    signs = np.where(codes == pair[1], 1.0, -1.0)
    present = np.unique(signs[own > 0])
    if len(present) < 2:  # as in a fold by groups: the class that is there always wins
        side = present.sum()
        return iter([(0 * signs, side, np.full(len(signs), side))] * len(Cs))
    return solve_path(rows, signs, own, Cs, tol)


def train(
    rows: Rows, codes: Array, weights: Array, C: float, tol: float, threaded: bool
) -> Machines:
    def solve(pair: tuple[int, int]) -> tuple[Any, float]:
        coefficients, intercept, _ = next(_pair_path(rows, codes, weights, pair, [C], tol))
        return scipy.sparse.csr_array(coefficients[None]), intercept

    solved = thread_map(solve, class_pairs(codes.max() + 1), threaded=threaded)
    coefficients = scipy.sparse.vstack([row for row, _ in solved], format="csr")
    support = np.unique(coefficients.indices)
    return Machines(support, coefficients[:, support], np.array([b for _, b in solved]))


def held_out_values(
    rows: Rows, codes: Array, weights: Array, test: Array, Cs: Sequence[float], tol: float
) -> Array:
    """Pairwise decision values, Cs × test × pairs, for samples that have weight 0."""
    paths = (
        _pair_path(rows, codes, weights, pair, Cs, tol) for pair in class_pairs(codes.max() + 1)
    )
    return np.stack([[values[test] for _, _, values in path] for path in paths], axis=-1)


def votes(values: Array, classes: int) -> Array:
    out = np.zeros((len(values), classes))
    for (first, second), own in zip(class_pairs(classes), values.T, strict=True):
        out[:, first] += own < 0
        out[:, second] += own >= 0
    return out


def class_scores(values: Array, classes: int) -> Array:
    """One value per sample for two classes. Else votes per class, with margins to order ties."""
    if classes == 2:
        return values[:, 0]
    margins = np.zeros((len(values), classes))
    for (first, second), own in zip(class_pairs(classes), values.T, strict=True):
        margins[:, first] -= own
        margins[:, second] += own
    return votes(values, classes) + margins / (3 * (np.abs(margins) + 1))  # type: ignore[no-any-return]


def winners(values: Array, classes: int) -> Array:
    """The class with the most votes; the first of those that tie."""
    return votes(values, classes).argmax(axis=1)  # type: ignore[no-any-return]
