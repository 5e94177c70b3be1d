"""The inverted index of a batch: for each feature, the samples that have it."""

from typing import NamedTuple

import numpy as np

from numbakern.features.hashing import GOLDEN
from numbakern.features.table import Features
from numbakern.features.weights import lane_edges
from numbakern.runtime.compiled import Parallel, inlined, jit, jit_allocating
from numbakern.runtime.memory import TooLargeError
from numbakern.runtime.types import Array

_BUCKET_BITS = 12  # a bucket of 4096 entries is sorted within the processor's cache


class Postings(NamedTuple):
    """Column ``c`` has the entries ``starts[c]:starts[c + 1]``, in the order of their rows."""

    keys: Array  # uint64, ascending; times GOLDEN, which spreads any keys evenly
    starts: Array  # uint32
    rows: Array  # uint16
    values: Array  # float64


def invert(features: Features, values: Array) -> Postings:
    """Sort the entries by key: into buckets by the leading bits, then within each bucket.

    Zeros are left out. Beside the weight of a huge tree, most others underflow to that.
    """
    if len(features.starts) > 2**16 or len(values) >= 2**32:
        raise TooLargeError("a batch holds at most 65,535 samples and 2³² features")
    edges = lane_edges(features.starts)
    lanes = len(edges) - 1
    bits = min(max(len(values).bit_length() - _BUCKET_BITS, 1), 11)
    sizes = np.zeros((lanes, 2**bits), np.int64)
    _measure_buckets(lanes, edges, features, values, bits, sizes)
    ends = sizes.T.cumsum().reshape(-1, lanes).T
    cursors = np.ascontiguousarray(ends - sizes)
    size = int(sizes.sum())
    buckets = np.append(cursors[0], size)

    keys, rows = np.empty(size, np.uint64), np.empty(size, np.uint16)
    out = Postings(keys, np.empty(size + 1, np.uint32), rows, np.empty(size))
    _fill_buckets(lanes, edges, features, values, bits, cursors, out)
    _sort_buckets(lanes, lanes, buckets, bits, out)
    columns = _find_columns(out)
    keys.resize(columns, refcheck=False)
    out.starts.resize(columns + 1, refcheck=False)
    return out


@Parallel
@jit
def _measure_buckets(
    lane: int, edges: Array, features: Features, values: Array, bits: int, sizes: Array
) -> None:
    own = sizes[lane]
    start, stop = features.starts[edges[lane]], features.starts[edges[lane + 1]]
    for entry in range(np.uint64(start), np.uint64(stop)):
        own[features.keys[entry] * GOLDEN >> np.uint64(64 - bits)] += values[entry] != 0


@Parallel
@jit
def _fill_buckets(
    lane: int,
    edges: Array,
    features: Features,
    values: Array,
    bits: int,
    cursors: Array,
    out: Postings,
) -> None:
    own = cursors[lane]
    for row in range(edges[lane], edges[lane + 1]):
        for entry in range(np.uint64(features.starts[row]), np.uint64(features.starts[row + 1])):
            if values[entry] == 0:
                continue
            key = features.keys[entry] * GOLDEN
            bucket = key >> np.uint64(64 - bits)
            target = np.uint64(own[bucket])
            own[bucket] += 1
            out.keys[target], out.rows[target], out.values[target] = key, row, values[entry]


@Parallel
@jit_allocating
def _sort_buckets(lane: int, lanes: int, buckets: Array, bits: int, out: Postings) -> None:
    largest = 0
    for bucket in range(len(buckets) - 1):
        largest = max(largest, buckets[bucket + 1] - buckets[bucket])
    counts = np.empty(4 * largest + 4, np.uint32)
    keys, rows = np.empty(largest, np.uint64), np.empty(largest, np.uint16)
    spare = Postings(keys, counts, rows, np.empty(largest))
    count = len(buckets) - 1
    for bucket in range(lane * count // lanes, (lane + 1) * count // lanes):
        start, stop = buckets[bucket], buckets[bucket + 1]
        _sort(out.keys[start:stop], out.rows[start:stop], out.values[start:stop], bits, spare)


@inlined
def _sort(keys: Array, rows: Array, values: Array, known_bits: int, spare: Postings) -> None:
    """A stable sort: counting on the next bits leaves insertion almost nothing to do."""
    bits = 1
    while 1 << bits < 2 * len(keys):
        bits += 1
    left, right = np.uint64(known_bits), np.uint64(64 - bits)
    cursors = spare.starts[: 1 << bits]
    for digit in range(len(cursors)):
        cursors[digit] = 0
    for key in keys:
        cursors[key << left >> right] += 1
    total = 0
    for digit in range(len(cursors)):
        cursors[digit], total = total, total + cursors[digit]
    for i in range(len(keys)):
        cell = keys[i] << left >> right
        target = cursors[cell]
        cursors[cell] += 1
        spare.keys[target], spare.rows[target], spare.values[target] = keys[i], rows[i], values[i]
    one = np.uint64(1)
    for i in range(len(keys)):
        key, at = spare.keys[i], np.uint64(i)
        while at > 0 and keys[at - one] > key:
            keys[at], rows[at], values[at] = keys[at - one], rows[at - one], values[at - one]
            at -= one
        keys[at], rows[at], values[at] = key, spare.rows[i], spare.values[i]


@jit
def _find_columns(out: Postings) -> int:
    """Keep each key once, note where its entries start, and return the number of keys."""
    keys, starts = out.keys, out.starts
    columns = np.uint64(0)
    previous = ~keys[0] if len(keys) else np.uint64(0)
    for entry in range(len(keys)):
        key = keys[entry]
        keys[columns], starts[columns] = key, entry
        columns += np.uint64(key != previous)
        previous = key
    starts[columns] = len(keys)
    return np.int64(columns)  # type: ignore[return-value]
