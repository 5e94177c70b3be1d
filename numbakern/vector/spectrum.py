"""The spectrum kernel on strings, or on sequences of tokens."""

from itertools import chain
from typing import Any, Self

import numpy as np

from numbakern.features.hashing import combine, encode_labels
from numbakern.features.kernel import FeatureKernel
from numbakern.features.pieces import concatenate
from numbakern.features.table import Features
from numbakern.features.tally import (
    FIRST,
    Entries,
    Tally,
    add,
    lane_entries,
    new_entries,
    new_tally,
    next_sample,
    used,
)
from numbakern.features.weights import lane_edges
from numbakern.runtime.checks import check_integer
from numbakern.runtime.compiled import Parallel, jit, jit_allocating
from numbakern.runtime.memory import require_memory
from numbakern.runtime.types import Array
from numbakern.samples import Samples, as_list, digest, gather_ranges, locate, starts_of

_BATCH_TOKENS = 4 * 10**6


class Sequences(Samples):
    """Sample ``i`` has the tokens ``keys[starts[i]:starts[i + 1]]``."""

    def __init__(self, starts: Array, keys: Array) -> None:
        self.starts, self.keys = starts, keys

    @classmethod
    def of(cls, X: Any) -> Self:
        if isinstance(X, cls):
            return X
        if getattr(X, "shape", ())[1:] == (1,):
            raise ValueError(
                "each row of a table is a sequence of tokens, and this table has one column; "
                "pass the column of strings itself"
            )
        items = [_tokens(item, position) for position, item in enumerate(as_list(X, "strings"))]
        lengths = np.array([len(item) for item in items], np.int64)
        tokens = chain.from_iterable(items)
        return cls(
            starts_of(lengths), encode_labels(tokens, locate(lengths, "sample", "token")).keys
        )

    def __len__(self) -> int:
        return len(self.starts) - 1

    def take(self, rows: Array | slice) -> Self:
        starts, positions = gather_ranges(self.starts[:-1][rows], self.starts[1:][rows])
        return type(self)(starts, self.keys[positions])

    def digest(self) -> str:
        return digest(self.starts, self.keys)

    def loads(self) -> Array:
        return np.diff(self.starts) / _BATCH_TOKENS


def _tokens(item: Any, position: int) -> Any:
    if isinstance(item, bytes):
        return item.decode("latin-1")  # one token per byte
    if not isinstance(item, str | list | tuple | np.ndarray):
        raise TypeError(
            f"the spectrum kernel needs strings or lists of tokens, but sample {position} is of "
            f"type {type(item).__name__}"
        )
    return item


class SpectrumKernel(FeatureKernel):
    """Counts the substrings, or the runs of tokens, of length `k` (Leslie, Eskin and Noble, 2002).

    See `TreeContextKernel` for the other parameters.

    Examples
    --------
    >>> SpectrumKernel(k=2, normalize=False).gram(["abab", "bab"])
    array([[5., 3.],
           [3., 2.]])
    """

    version = 1

    def __init__(
        self, k: int = 3, counts: str = "raw", similarity: str = "dot", normalize: bool = True
    ) -> None:
        self.k = k
        self.counts = counts
        self.similarity = similarity
        self.normalize = normalize

    def check(self, X: Any) -> Sequences:
        check_integer("k", self.k, low=1, high=10_000)
        self._check_options()
        return Sequences.of(X)

    def extract(self, samples: Sequences) -> Features:
        require_memory(64 * len(samples.keys), "counting these substrings", "Split the sequences.")
        edges = lane_edges(samples.starts)
        lanes, lengths = len(edges) - 1, np.empty(len(samples), np.int64)
        entries = new_entries(lanes, int(np.diff(samples.starts[edges]).max()) + FIRST)
        _count(lanes, edges, samples.starts, samples.keys, int(self.k), entries, lengths)
        starts = starts_of(lengths)
        own = [lane_entries(entries, i, FIRST + n) for i, n in enumerate(np.diff(starts[edges]))]
        return concatenate(starts, own)


@Parallel
@jit_allocating
def _count(
    lane: int, edges: Array, starts: Array, keys: Array, k: int, entries: Entries, lengths: Array
) -> None:
    tally = new_tally(entries, lane)
    for sample in range(edges[lane], edges[lane + 1]):
        before = used(tally)
        next_sample(tally)
        _count_runs(keys[starts[sample] : starts[sample + 1]], k, tally)
        lengths[sample] = used(tally) - before


@jit
def _count_runs(tokens: Array, k: int, tally: Tally) -> None:
    for start in range(len(tokens) - k + 1):
        key = np.uint64(0)
        for token in tokens[start : start + k]:
            key = combine(key, token)
        add(tally, key, 1.0, 0.0)
