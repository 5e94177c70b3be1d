"""Ridge regression and PCA that only ever multiply by the Gram matrix."""

import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy as np
import scipy.linalg
from scipy.sparse.linalg import LinearOperator, cg, eigsh
from sklearn.base import ClassNamePrefixFeaturesOutMixin, RegressorMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning

from numbakern.learn.base import KernelEstimator, check_targets, check_weights
from numbakern.matrix.matrix import KernelMatrix
from numbakern.matrix.source import DEFAULT_MEMORY
from numbakern.runtime.checks import check_integer, check_number
from numbakern.runtime.memory import parse_bytes
from numbakern.runtime.types import Array, FilePath

_LANDMARKS = 500


class KernelRidge(RegressorMixin, KernelEstimator):
    """Solves ``(K + alpha I) c = y`` by preconditioned conjugate gradients.

    Like scikit-learn's, it has no intercept and takes one or several columns of targets. The
    kernel must be positive semidefinite. `tol` bounds the relative residual; `cache` and `memory`
    are those of `KernelMatrix`.
    """

    def __init__(
        self,
        kernel: Any,
        alpha: float = 1.0,
        cache: FilePath | None = None,
        *,
        tol: float = 1e-10,
        max_iter: int = 2000,
        memory: str | int = DEFAULT_MEMORY,
    ) -> None:
        self.kernel = kernel
        self.alpha = alpha
        self.cache = cache
        self.tol = tol
        self.max_iter = max_iter
        self.memory = memory

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        check_number("alpha", self.alpha, positive=True)
        check_number("tol", self.tol, positive=True)
        check_integer("max_iter", self.max_iter, low=1)
        samples = self._check_training(X)
        y = check_targets(y, len(samples), numeric=True, columns=True)
        roots = np.sqrt(check_weights(sample_weight, len(y)))
        K = self._matrix(samples)
        shape = K.shape
        system = LinearOperator(
            shape, lambda v: roots * (K @ (roots * v)) + self.alpha * v, dtype=float
        )
        guess = LinearOperator(shape, self._preconditioner(K, roots), dtype=float)
        solutions, self.n_iter_ = [], 1
        for target in y.reshape(len(y), -1).T:
            steps: list[None] = []
            solution, failed = cg(
                system,
                roots * target,
                rtol=self.tol,
                maxiter=self.max_iter,
                M=guess,
                callback=lambda _, steps=steps: steps.append(None),
            )
            if failed:
                message = f"KernelRidge did not converge in {self.max_iter} steps; raise alpha"
                warnings.warn(message, ConvergenceWarning, stacklevel=2)
            solutions.append(roots * solution)
            self.n_iter_ = max(self.n_iter_, len(steps))
        self.dual_coef_ = np.transpose(solutions).reshape(y.shape)
        self._keep(samples)
        return self

    def _preconditioner(self, K: KernelMatrix, roots: Array) -> Callable[[Array], Array]:
        """Flattens the top of the spectrum, as a Nyström approximation estimates it."""
        rank = int(np.clip(parse_bytes(self.memory) / (100 * len(K)), 1, min(_LANDMARKS, len(K))))
        landmarks = np.sort(np.random.default_rng(0).choice(len(K), rank, replace=False))
        columns = K[:, landmarks]
        factor = roots[:, None] * (columns @ inverse_root(columns[landmarks]))
        basis, singular, _ = scipy.linalg.svd(factor, full_matrices=False)
        values = singular**2 + self.alpha
        shrink = values[-1] / values - 1
        return lambda v: v + basis @ (shrink * (basis.T @ v))

    def predict(self, X: Any) -> Array:
        samples = self._check_new(X)
        return self._reference.apply(lambda rows: rows @ self.dual_coef_, samples)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


def inverse_root(K: Array) -> Array:
    """``K ** -0.5`` on the eigenvectors whose eigenvalues are clearly positive."""
    values, vectors = scipy.linalg.eigh(K)
    kept = values > 1e-12 * np.abs(values).max()
    return (vectors[:, kept] / np.sqrt(values[kept])) @ vectors[:, kept].T  # type: ignore[no-any-return]


class KernelPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, KernelEstimator):
    """The leading principal components in the kernel's feature space, by Lanczos iteration.

    Attributes
    ----------
    eigenvalues_, eigenvectors_ : array
        Of the centred Gram matrix, largest first, with scikit-learn's signs.
    """

    def __init__(
        self,
        kernel: Any,
        n_components: int = 2,
        cache: FilePath | None = None,
        *,
        memory: str | int = DEFAULT_MEMORY,
    ) -> None:
        self.kernel = kernel
        self.n_components = n_components
        self.cache = cache
        self.memory = memory

    def fit(self, X: Any, y: Any = None) -> Self:
        check_integer("n_components", self.n_components, low=1)
        samples = self._check_training(X)
        K = self._matrix(samples)
        self.eigenvalues_, self.eigenvectors_ = principal_axes(K, self.n_components)
        self._means = K @ np.full(len(K), 1 / len(K))
        self._n_features_out = len(self.eigenvalues_)
        self._keep(samples)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        self.fit(X)
        return self.eigenvectors_ * np.sqrt(self.eigenvalues_)

    def transform(self, X: Any) -> Array:
        samples = self._check_new(X)
        roots = np.sqrt(self.eigenvalues_)
        axes = self.eigenvectors_ / np.where(roots > 0, roots, np.inf)
        axes = axes - axes.mean(axis=0)  # centres each new row
        return self._reference.apply(lambda rows: (rows - self._means) @ axes, samples)


def principal_axes(K: KernelMatrix, count: int) -> tuple[Array, Array]:
    """The largest eigenvalues of the centred matrix, and their eigenvectors."""
    centred, count = K.centered(), min(count, len(K))
    start = np.random.default_rng(0).uniform(-1, 1, len(K))
    if len(K) <= max(4 * count, 200):  # too small for Lanczos to pay, or to work
        wanted = len(K) - count, len(K) - 1
        values, vectors = scipy.linalg.eigh(centred.full, subset_by_index=wanted)
    elif (centred @ start).any():
        values, vectors = eigsh(centred.as_linear_operator(), count, which="LA", v0=start)
    else:  # all samples are alike
        values, vectors = np.zeros(count), np.eye(len(K), count)
    values, vectors = values[::-1], vectors[:, ::-1]
    signs = np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(count)])
    return np.where(values > 1e-12 * max(values[0], 0), values, 0.0), vectors * signs
