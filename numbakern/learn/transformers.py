"""Kernel values as features, for pipelines."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state

from numbakern.learn.base import KernelEstimator
from numbakern.learn.spectral import inverse_root
from numbakern.matrix.source import DEFAULT_MEMORY
from numbakern.runtime.checks import check_integer
from numbakern.runtime.types import Array, FilePath
from numbakern.tiling import require_dense


class KernelTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, KernelEstimator):
    """Gram rows against the training set, for a next step with ``kernel="precomputed"``."""

    def __init__(
        self, kernel: Any, cache: FilePath | None = None, *, memory: str | int = DEFAULT_MEMORY
    ) -> None:
        self.kernel = kernel
        self.cache = cache
        self.memory = memory

    def fit(self, X: Any, y: Any = None) -> Self:
        self._keep(self._check_training(X))
        self._n_features_out = len(self._reference.samples)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        return self.fit(X)._matrix(self._reference.samples).full

    def transform(self, X: Any) -> Array:
        samples = self._check_new(X)
        require_dense(len(samples), self._n_features_out, np.dtype(np.float64))
        return self._reference.apply(lambda rows: rows, samples)


class Nystroem(ClassNamePrefixFeaturesOutMixin, TransformerMixin, KernelEstimator):
    """Dense features whose dot products approximate any kernel, from random landmark samples.

    Parameters
    ----------
    kernel : Kernel, or a function of two samples
    n_components : int
        The number of landmarks; all samples if there are fewer.
    random_state : int, optional

    Attributes
    ----------
    component_indices_ : array
        The landmarks' positions in the training set.
    """

    def __init__(
        self,
        kernel: Any,
        n_components: int = 100,
        random_state: Any = None,
        *,
        cache: FilePath | None = None,
        memory: str | int = DEFAULT_MEMORY,
    ) -> None:
        self.kernel = kernel
        self.n_components = n_components
        self.random_state = random_state
        self.cache = cache
        self.memory = memory

    def fit(self, X: Any, y: Any = None) -> Self:
        check_integer("n_components", self.n_components, low=1)
        samples = self._check_training(X)
        order = check_random_state(self.random_state).permutation(len(samples))
        self.component_indices_ = order[: self.n_components]
        landmarks = samples.take(self.component_indices_)
        self.normalization_ = inverse_root(self._matrix(landmarks).full)
        self._n_features_out = len(landmarks)
        self._keep(landmarks)
        return self

    def transform(self, X: Any) -> Array:
        samples = self._check_new(X)
        return self._reference.apply(lambda rows: rows @ self.normalization_, samples)
