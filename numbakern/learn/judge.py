"""Scoring one Gram matrix on many folds and values of C. Every search goes through here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import get_scorer
from sklearn.svm import SVR

import numbakern.learn.svm as svm
from numbakern.learn.base import check_targets, check_weights, encode_classes
from numbakern.learn.folds import Fold
from numbakern.learn.solver import CachedRows, Rows
from numbakern.matrix.operations import is_classification
from numbakern.runtime.checks import check_number
from numbakern.runtime.threads import stop_if_cancelled, thread_map
from numbakern.runtime.types import Array

Job = tuple[Fold, Sequence[float]]  # a fold, and the ascending values of C to try on it


def classifies(y: Any, task: str, scoring: Any) -> bool:
    """As `is_classification`, but a regression metric settles it too."""
    name = scoring if isinstance(scoring, str) else ""
    measures = name in ("r2", "explained_variance") or name.endswith(("_error", "_deviance"))
    return is_classification(y, "regression" if measures and task == "auto" else task)


def check_costs(C: Any) -> list[float]:
    values = list(C) if np.iterable(C) else [C]
    for value in values or [None]:
        check_number("C", value, positive=True)
    return sorted({float(value) for value in values})


@dataclass
class Judge:
    """Trains SVMs on folds of one data set, and scores them on the held-out samples."""

    y: Array
    classify: bool
    weights: Array
    scoring: Any = None
    class_weight: Any = None
    tol: float = 1e-3
    epsilon: float = 0.1

    @classmethod
    def of(
        cls, y: Any, count: int, task: str, scoring: Any, sample_weight: Any = None, **settings: Any
    ) -> "Judge":
        classify = classifies(check_targets(y, count, numeric=False), task, scoring)
        y = check_targets(y, count, numeric=not classify)
        judge = cls(y, classify, check_weights(sample_weight, count), scoring, **settings)
        check_number("tol", judge.tol, positive=True)
        _ = judge._scorer, classify and judge._classes  # fail now, not after the first matrix
        return judge

    @cached_property
    def _classes(self) -> tuple[Array, Array]:
        return encode_classes(self.y)

    @cached_property
    def _scorer(self) -> Any:
        return get_scorer(self.scoring or ("accuracy" if self.classify else "r2"))

    def run(
        self, K: Rows | Array, jobs: Sequence[Job], done: Callable[[], object] | None = None
    ) -> list[Array]:
        """Each job's score for each of its values of C. `K` is the solver's rows, or an array."""
        score: Any = self._classify if self.classify else self._regress
        threaded = not isinstance(K, CachedRows)
        return thread_map(lambda job: score(K, *job), jobs, threaded=threaded, done=done)

    def _classify(self, rows: Rows, fold: Fold, Cs: Sequence[float]) -> Array:
        (classes, codes), (train, test) = self._classes, fold
        weights = np.bincount(train, self.weights[train], len(codes))
        costs = svm.weigh_classes(self.class_weight, classes, codes, weights)
        path = svm.held_out_values(rows, codes, costs, test, Cs, self.tol)
        if self.scoring in (None, "accuracy"):  # scikit-learn's checks would outlast a small fit
            right = [svm.winners(values, len(classes)) == codes[test] for values in path]
            return np.average(right, axis=1, weights=self.weights[test])
        return np.array([self._score(_Decided(classes), values, test) for values in path])

    def _regress(self, K: Array, fold: Fold, Cs: Sequence[float]) -> Array:
        train, test = fold[0][self.weights[fold[0]] > 0], fold[1]
        square, rows = K[np.ix_(train, train)], K[np.ix_(test, train)]
        scores = []
        for C in Cs:
            stop_if_cancelled()
            model = SVR(kernel="precomputed", C=C, epsilon=self.epsilon, tol=self.tol)
            model.fit(square, self.y[train], self.weights[train])
            scores.append(self._score(model, rows, test))
        return np.array(scores)

    def _score(self, model: Any, inputs: Array, test: Array) -> float:
        options = {} if (self.weights == 1).all() else {"sample_weight": self.weights[test]}
        try:
            score = float(self._scorer(model, inputs, self.y[test], **options))
        except (AttributeError, ValueError) as error:
            task = "classes, without probabilities" if self.classify else "regression"
            raise ValueError(f"the scorer {self.scoring!r} fails on {task}: {error}") from error
        if np.isnan(score):
            raise ValueError(
                f"the score is undefined on a fold of {len(test)} sample(s); use fewer folds"
            )
        return score


class _Decided(ClassifierMixin, BaseEstimator):
    """Presents pairwise decision values to a scorer as if they were samples."""

    def __init__(self, classes: Array) -> None:
        self.classes = self.classes_ = classes

    def predict(self, values: Array) -> Array:
        return self.classes_[svm.winners(values, len(self.classes_))]

    def decision_function(self, values: Array) -> Array:
        return svm.class_scores(values, len(self.classes_))
