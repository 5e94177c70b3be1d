"""The Gram matrices of many kernels on one data set, one at a time."""

import json
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from numbakern.features.kernel import FeatureKernel
from numbakern.graph.graphs import Graphs
from numbakern.kernel import Combination, Kernel, Scaled, fill_gram, prepare_batches
from numbakern.learn.solver import DenseRows, Rows, fits_densely, open_rows, scale_of
from numbakern.matrix.matrix import CacheInfo, KernelMatrix
from numbakern.matrix.preparing import cached_features, nbytes
from numbakern.matrix.source import DEFAULT_MEMORY
from numbakern.runtime.memory import parse_bytes
from numbakern.runtime.types import Array, FilePath
from numbakern.samples import Samples, rereadable
from numbakern.storage.cache import Cache
from numbakern.tiling import require_dense


def _extractions(kernel: Kernel) -> list[str]:
    """A name for each extraction that the kernel needs."""
    if isinstance(kernel, Combination):
        return [name for part in kernel._parts for name in _extractions(part)]
    identity = kernel._extraction_identity() if isinstance(kernel, FeatureKernel) else None
    return [] if identity is None else [json.dumps(identity, sort_keys=True)]


class Grams:
    """Kernels that differ only in their weights share one extraction, and all share one buffer.

    A cache keeps the features. It keeps tiles only of a lone kernel: a grid's would fill the disk.
    """

    def __init__(
        self, kernels: Sequence[Kernel], X: Any, cache: FilePath | None, memory: str | int
    ) -> None:
        self.kernels, self._folder, self._budget = kernels, cache, parse_bytes(memory)
        self.cache = None if cache is None else Cache(cache)
        X = rereadable(X)
        first = kernels[0].check(X)
        self._X, self.count = first if isinstance(first, Graphs) else X, len(first)
        for kernel in kernels[1:]:
            kernel.check(self._X)  # a bad parameter should not surface hours into a search
        self.seconds = 0.0
        self.info = CacheInfo(0, 0, 0, 0)  # of the lazy matrices
        self._features: dict[tuple[str, str], Any] = {}
        self._buffer = np.empty((0, 0))

    def order(self) -> list[int]:
        """The kernels' positions, with those that share an extraction next to each other."""
        names = [tuple(_extractions(kernel)) for kernel in self.kernels]
        ranks = {name: rank for rank, name in enumerate(dict.fromkeys(names))}
        return sorted(range(len(names)), key=lambda position: ranks[names[position]])

    def samples(self, position: int) -> Samples:
        return self.kernels[position].check(self._X)  # type: ignore[no-any-return]

    def get(self, position: int, for_solver: bool) -> Rows | Array:
        """A kernel's matrix, as the SVM solver's rows or in float64. The next call reuses it."""
        start = time.perf_counter()
        kernel, samples = self.kernels[position], self.samples(position)
        too_large = for_solver and not fits_densely(self.count, self._budget)
        if too_large or len(self.kernels) == 1:
            result: Rows | Array = self._through_lazy_matrix(kernel, samples, for_solver)
        else:
            result = self._into_buffer(kernel, samples, for_solver)
        self.seconds += time.perf_counter() - start
        return result

    def _through_lazy_matrix(self, kernel: Kernel, samples: Samples, for_solver: bool) -> Any:
        made = []

        def matrix(budget: int) -> KernelMatrix:
            made.append(KernelMatrix(kernel, samples, cache=self._folder, memory=budget))
            return made[0]

        result = (
            open_rows(matrix, self.count, self._budget) if for_solver else matrix(self._budget).full
        )
        self.info = CacheInfo(*map(sum, zip(self.info, made[0].cache_info(), strict=True)))
        return result

    def _into_buffer(self, kernel: Kernel, samples: Samples, for_solver: bool) -> Any:
        needed = _extractions(kernel)
        self._features = {key: own for key, own in self._features.items() if key[0] in needed}
        batches = prepare_batches(kernel, samples, self._extract)
        dtype = np.dtype(np.float32 if for_solver else np.float64)
        if self._buffer.dtype != dtype or len(self._buffer) != self.count:
            require_dense(self.count, self.count, dtype)
            self._buffer = np.empty((self.count, self.count), dtype)
        if not for_solver:
            return fill_gram(kernel, batches, batches, self._buffer)
        scale = scale_of(np.concatenate([kernel.diagonal(batch.prepared) for batch in batches]))
        if scale != 1:
            kernel = Scaled(kernel, scale)
            batches = [batch._replace(prepared=(batch.prepared,)) for batch in batches]
        return DenseRows(fill_gram(kernel, batches, batches, self._buffer), scale)

    def _extract(self, kernel: Any, samples: Samples) -> Any:
        keys = [(name, samples.digest()) for name in _extractions(kernel)]
        if keys and keys[0] in self._features:
            return self._features[keys[0]]
        features, _ = cached_features(self.cache, kernel, samples)
        if keys and nbytes((features, *self._features.values())) < self._budget:
            self._features[keys[0]] = features
        return features


class GivenGrams:
    """Matrices that exist already, in the role of `Grams`."""

    def __init__(self, matrices: Sequence[KernelMatrix]) -> None:
        self._matrices = matrices

    def order(self) -> list[int]:
        return list(range(len(self._matrices)))

    def get(self, position: int, for_solver: bool) -> Rows | Array:
        K = self._matrices[position]
        budget = max(K._source.budget, parse_bytes(DEFAULT_MEMORY))
        return open_rows(lambda _: K, len(K), budget) if for_solver else K.full
