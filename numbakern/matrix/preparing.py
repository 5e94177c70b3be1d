"""Prepared samples for a matrix: from memory, from feature shards, or afresh."""

import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

from numbakern.features.table import Features
from numbakern.kernel import Kernel
from numbakern.runtime.types import Array
from numbakern.samples import Samples, batch_edges
from numbakern.storage.cache import Cache


class Axis:
    """The samples of the rows, or of the columns, in batches."""

    def __init__(self, samples: Samples) -> None:
        self.samples = samples
        self.edges = batch_edges(samples)

    def batch(self, number: int) -> Samples:
        return self.samples.take(slice(*self.edges[number : number + 2]))

    @cached_property
    def digests(self) -> list[str]:
        return [self.batch(number).digest() for number in range(len(self.edges) - 1)]

    def whole_strips(self) -> list["Strip"]:
        spans = enumerate(pairwise(self.edges))
        return [Strip(self, number, np.arange(a, b), slice(a, b), True) for number, (a, b) in spans]

    def strips(self, indices: Array, *, round_up: bool, pool: bool) -> list["Strip"]:
        """Split ascending positions by batch.

        With `round_up`, most of a batch is prepared as all of it, so that its tiles can be stored.
        With `pool`, small parts of neighbouring batches are prepared together.
        """
        cuts = indices.searchsorted(self.edges)
        strips: list[Strip] = []
        load = 1.0
        for number in np.flatnonzero(np.diff(cuts)).tolist():
            start, stop = cuts[number : number + 2].tolist()
            share = (stop - start) / (self.edges[number + 1] - self.edges[number])
            if pool and load + share < 1:
                start, load = strips.pop().place.start, load + share
                strips.append(Strip(self, None, indices[start:stop], slice(start, stop), False))
            else:
                load, whole = share, share == 1 or (round_up and share > 0.5)
                strips.append(Strip(self, number, indices[start:stop], slice(start, stop), whole))
        return strips


class Strip(NamedTuple):
    """Requested samples that are prepared together."""

    axis: Axis
    batch: int | None  # None if they come from several
    indices: Array
    place: slice  # in the result
    whole: bool  # whether all of the batch is prepared

    @property
    def key(self) -> tuple[Axis, int | bytes | None]:
        return self.axis, self.batch if self.whole else self.indices.tobytes()

    @property
    def picks(self) -> Array:
        """The samples' positions within their batch."""
        assert self.batch is not None
        return self.indices - self.axis.edges[self.batch]

    def samples(self) -> Samples:
        if self.whole and self.batch is not None:
            return self.axis.batch(self.batch)
        return self.axis.samples.take(self.indices)


@dataclass
class Counters:
    tiles_computed: int = 0
    tiles_read: int = 0
    samples_prepared: int = 0
    samples_read: int = 0
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def add(self, name: str, count: int = 1) -> None:
        with self._lock:
            setattr(self, name, getattr(self, name) + count)


class Preparer:
    """Keeps the most recently used prepared strips, within a budget."""

    def __init__(self, kernel: Kernel, cache: Cache | None, budget: float) -> None:
        self.budget = budget
        self.counters = Counters()
        self._kernel = kernel
        self._cache = cache
        self._held: OrderedDict[Any, tuple[Any, int]] = OrderedDict()
        self._held_bytes = 0
        self._lock = threading.RLock()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._kernel, self._cache, self.budget)

    def get(self, strip: Strip) -> Any:
        with self._lock:
            if strip.key not in self._held:
                prepared = self._prepare(strip)
                size = nbytes(prepared) + strip.indices.nbytes + 2000  # Python's own objects
                while self._held and self._held_bytes + size > self.budget:
                    self._held_bytes -= self._held.popitem(last=False)[1][1]
                self._held[strip.key] = prepared, size
                self._held_bytes += size
            self._held.move_to_end(strip.key)
            return self._held[strip.key][0]

    def keep(self, strips: Sequence[Strip]) -> None:
        """Mark strips as recently used: dropping them while they are in use would free nothing."""
        with self._lock:
            for strip in strips:
                if strip.key in self._held:
                    self._held.move_to_end(strip.key)

    def groups(self, strips: Sequence[Strip], share: float) -> Iterator[list[tuple[Strip, Any]]]:
        """Prepare strips in runs that take about `share` of the budget. Each run ends the last."""
        group: list[tuple[Strip, Any]] = []
        size = 0
        for position, strip in enumerate(strips):
            group.append((strip, self.get(strip)))
            size += nbytes(group[-1][1])
            if size + size / len(group) > share * self.budget or position == len(strips) - 1:
                yield group
                group.clear()
                size = 0

    def _prepare(self, strip: Strip) -> Any:
        samples = strip.samples()
        named = self._cache and strip.whole and "digests" in vars(strip.axis)
        if (
            named
            and strip.batch is not None
            and samples.digest() != strip.axis.digests[strip.batch]
        ):
            raise ValueError("the samples changed after the matrix was made; make a new one")
        hits: list[bool] = []

        def extract(kernel: Any, own: Samples) -> Features:
            features, hit = cached_features(self._cache if strip.whole else None, kernel, own)
            hits.append(hit)
            return features

        prepared = self._kernel.prepare(samples, extract)
        reused = bool(hits) and all(hits)
        self.counters.add("samples_read" if reused else "samples_prepared", len(samples))
        return prepared


def cached_features(cache: Cache | None, kernel: Any, samples: Samples) -> tuple[Features, bool]:
    """A batch's features, and whether they were read from a shard."""
    identity = None if cache is None else kernel._extraction_identity()
    if cache is None or identity is None:
        return kernel.extract(samples), False
    shelf, name = cache.shelf("features", identity), samples.digest()
    arrays = shelf.read(name, lambda shard: shard.read_all())
    if arrays is not None:
        return Features.from_arrays(arrays, len(samples)), True
    features = kernel.extract(samples)
    shelf.write(name, features.to_arrays())
    return features, False


def nbytes(prepared: Any) -> int:
    if isinstance(prepared, tuple):
        return sum(map(nbytes, prepared))
    if scipy.sparse.issparse(prepared):
        return nbytes((prepared.data, prepared.indices, prepared.indptr))
    return int(getattr(prepared, "nbytes", 0))
