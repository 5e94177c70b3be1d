"""Multiple kernel learning: weights for a sum of Gram matrices."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
import scipy.linalg
import scipy.optimize
from sklearn.base import BaseEstimator

from numbakern.learn.base import check_targets, encode_classes
from numbakern.learn.solver import open_rows, solve_path
from numbakern.matrix.given import Identity
from numbakern.matrix.matrix import KernelMatrix
from numbakern.matrix.operations import cosines, ideal_kernel, is_classification
from numbakern.matrix.sets import KernelSet
from numbakern.runtime.checks import check_number
from numbakern.runtime.types import Array


class BaseMKL(BaseEstimator, ABC):
    """Subclass this and write `weigh`.

    Attributes
    ----------
    weights_ : array
        One per matrix. None is negative, and they add up to 1.
    """

    @abstractmethod
    def weigh(self, matrices: KernelSet, y: Array, task: str) -> Array:
        """One weight per matrix, on any scale. `task` is "classification" or "regression"."""

    def fit(self, matrices: Any, y: Any, task: str = "auto") -> Self:
        """Learn from the square Gram matrices of one training set."""
        matrices = KernelSet(matrices)
        y = check_targets(y, len(matrices._nonempty()[0]), numeric=False)
        task = "classification" if is_classification(y, task) else "regression"
        weights = np.asarray(self.weigh(matrices, y, task), float)
        if weights.shape != (len(matrices),) or not (np.isfinite(weights) & (weights >= 0)).all():
            raise ValueError(f"weigh must give {len(matrices)} weights of 0 or more, not {weights}")
        if not weights.any():  # nothing tells the kernels apart
            weights = np.ones(len(matrices))
        self.weights_ = weights / weights.sum()
        return self


class AlignmentMKL(BaseMKL):
    """The weights whose sum has the highest centred alignment with the targets.

    This is "alignf" of Cortes, Mohri and Rostamizadeh (2012), for classes and for regression.
    """

    def weigh(self, matrices: KernelSet, y: Array, task: str) -> Array:
        alignments, norms = cosines([*matrices, ideal_kernel(y, task)], centered=True)
        # Their problem is least squares, with the target matrix as a sum of the others. Any root
        # of the alignments has the same geometry in a few dimensions.
        values, vectors = scipy.linalg.eigh(alignments)
        root = (vectors * np.sqrt(values.clip(min=0))).T
        weights, _ = scipy.optimize.nnls(root[:, :-1], root[:, -1], maxiter=100 * len(norms))
        return np.divide(weights, norms[:-1], out=0 * weights, where=norms[:-1] > 0)  # type: ignore[no-any-return]


class EasyMKL(BaseMKL):
    """Weighs each kernel by the distance it puts between the classes (Aiolli and Donini, 2015).

    With more classes, the weights of each against the rest are averaged. The kernels should be
    normalised.

    Parameters
    ----------
    lam : float, above 0 and at most 1
        Near 0 the distance is that between the classes' convex hulls; at 1, between their means.
    """

    def __init__(self, lam: float = 0.5) -> None:
        self.lam = lam

    def weigh(self, matrices: KernelSet, y: Array, task: str) -> Array:
        check_number("lam", self.lam, positive=True)
        if self.lam > 1:
            raise ValueError(f"lam must be at most 1, not {self.lam}")
        if task != "classification":
            raise ValueError("EasyMKL needs classes; for regression use method='alignment'")
        classes, codes = encode_classes(y)
        # The nearest points of the hulls under this matrix are those of a hard-margin SVM, whose
        # coefficients the ridge keeps below the C that is given here.
        K = (1 - self.lam) * matrices.sum() + self.lam * KernelMatrix._of(Identity(len(y)))
        rows = open_rows(lambda _: K, len(y), K._source.budget)
        points = []
        for code in range(len(classes) if len(classes) > 2 else 1):
            signs = np.where(codes == code, 1.0, -1.0)
            beta, _, _ = next(solve_path(rows, signs, np.ones(len(y)), [len(y) / self.lam], 1e-5))
            points.append(beta / beta.clip(min=0).sum())
        between = np.transpose(points)
        distances = np.array([(between * (own @ between)).sum(axis=0) for own in matrices]).clip(
            min=0
        )
        totals = distances.sum(axis=0)
        return (distances / np.where(totals > 0, totals, 1)).mean(axis=1)  # type: ignore[no-any-return]
