"""The samples that a fitted model compares new ones with."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from numbakern.kernel import Batch, Kernel, fill_gram
from numbakern.matrix.preparing import Axis, Preparer
from numbakern.runtime.memory import parse_bytes
from numbakern.runtime.progress import progress
from numbakern.runtime.types import Array, FilePath
from numbakern.samples import Samples, batch_edges
from numbakern.storage.cache import Cache


class Reference:
    """Prepares its samples on first use and keeps them, so later calls prepare only new ones."""

    def __init__(
        self, kernel: Kernel, samples: Samples, cache: FilePath | None, memory: str | int
    ) -> None:
        self.kernel, self.samples = kernel, samples.detached()
        self._strips = Axis(self.samples).whole_strips()
        self._budget = parse_bytes(memory)
        self._preparer = Preparer(kernel, None if cache is None else Cache(cache), self._budget / 2)

    def apply(self, function: Callable[[Array], Array], new: Samples) -> Array:
        """Stack what `function` makes of the Gram rows of `new`, a few rows at a time."""
        new.check_comparable(self.samples)
        most = int(self._budget / 4 / (8 * len(self.samples) + 8)) + 1
        edges = [at for a, b in pairwise(batch_edges(new)) for at in range(a, b, most)]
        results = []
        with progress("Comparing samples", len(new)) as advance:
            for start, stop in pairwise([*edges, len(new)]):
                results.append(function(self._rows(new.take(slice(start, stop)))))
                advance(stop - start)
        return np.concatenate(results or [function(np.empty((0, len(self.samples))))])

    def feature_weights(self, keys: Array, coefficients: Array) -> Array:
        """``Σ coefficient · feature vector`` over the samples, at the columns with these keys."""
        weights = np.zeros(len(keys))
        for strip in self._strips:
            columns = self.kernel._feature_columns(self._preparer.get(strip))
            assert columns is not None
            _, ours, theirs = np.intersect1d(keys, columns[0], True, return_indices=True)
            weights[ours] += coefficients[strip.place] @ columns[1][:, theirs]
        return weights

    def _rows(self, new: Samples) -> Array:
        rows = [Batch(0, len(new), self.kernel.prepare(new))]
        out = np.empty((len(new), len(self.samples)))
        for group in self._preparer.groups(self._strips, 1.0):
            columns = [Batch(strip.place.start, strip.place.stop, own) for strip, own in group]
            fill_gram(self.kernel, rows, columns, out)
        return out
