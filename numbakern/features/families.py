"""Features that always occur together, counted as one entry.

In TCK a context fixes all the subtrees in it, so their counts are one number times their
multiplicities. Counting that number once saves most of the hashing, and under the usual options
one column can stand for the whole family.
"""

import math
from typing import Any

import numpy as np

from numbakern.features.table import Features
from numbakern.features.weights import POWERS, lane_edges, power
from numbakern.runtime.compiled import Parallel, inlined, jit
from numbakern.runtime.types import Array
from numbakern.samples import starts_of


def fold(features: Features, lam: float, dot: bool) -> Features:
    """One feature per family, whose products (or minima) equal the sum of its members'."""
    if not len(features.members):
        return features
    out = Features(features.starts, features.keys, *np.empty((2, len(features.keys))))
    ratio = min(lam, 1 / lam)
    edges = features.starts[lane_edges(features.starts)]
    _fold(len(edges) - 1, edges, features, lam > 1, ratio, ratio**POWERS, dot, out)
    return out


@Parallel
@jit
def _fold(
    lane: int,
    edges: Array,
    features: Features,
    large_is_heavy: bool,
    ratio: float,
    powers: Array,
    dot: bool,
    out: Features,
) -> None:
    for entry in range(np.uint64(edges[lane]), np.uint64(edges[lane + 1])):
        count, size = features.counts[entry], features.sizes[entry]
        if size < 0:
            # Weights are relative to the heaviest member's, so that they cannot overflow.
            first, stop = _record(features.members, size)
            record = features.members[first:stop]
            size, total, times = _heaviest(record, large_is_heavy), 0.0, 1.0
            for member in record:
                if member > 0:
                    value = times * power(ratio, powers, abs(member - size))
                    total += value * value if dot else value
                times = -member if member < 0 else 1.0
            count *= math.sqrt(total) if dot else total
        out.counts[entry], out.sizes[entry] = count, size


@inlined
def _record(members: Array, size: float) -> tuple[Any, Any]:
    """Where the record that a family's size points to starts and stops."""
    first = stop = np.uint64(-1 - size)
    while members[stop] != 0:
        stop += np.uint64(1)
    return first, stop


@inlined
def _heaviest(record: Array, large_is_heavy: bool) -> float:
    largest, smallest = 0.0, np.inf
    for member in record:
        largest, smallest = max(largest, member), min(smallest, member if member > 0 else np.inf)
    return largest if large_is_heavy else smallest


def family_lengths(features: Features) -> Array:
    """How many features each entry stands for."""
    lengths = np.ones(len(features.keys), np.int64)
    if len(features.members):
        _count_members(features, lengths)
    return lengths


@jit
def _count_members(features: Features, lengths: Array) -> None:
    for entry, size in enumerate(features.sizes):
        if size < 0:
            lengths[entry], (first, stop) = 0, _record(features.members, size)
            for member in features.members[first:stop]:
                lengths[entry] += member > 0


def unfold(features: Features) -> Features:
    """One feature per member. Its key is the family's plus its rank in the family."""
    if not len(features.members):
        return features
    firsts = starts_of(family_lengths(features))
    keys, counts, sizes = np.empty(firsts[-1], np.uint64), *np.empty((2, firsts[-1]))
    out = Features(firsts[features.starts], keys, counts, sizes)
    edges = features.starts[lane_edges(features.starts)]
    _unfold(len(edges) - 1, edges, features, firsts, out)
    return out


@Parallel
@jit
def _unfold(lane: int, edges: Array, features: Features, firsts: Array, out: Features) -> None:
    for entry in range(edges[lane], edges[lane + 1]):
        key, count, size = features.keys[entry], features.counts[entry], features.sizes[entry]
        target = firsts[entry]
        if not size < 0:
            out.keys[target], out.counts[target], out.sizes[target] = key, count, size
            continue
        times, (first, stop) = 1.0, _record(features.members, size)
        for member in features.members[first:stop]:
            if member > 0:
                out.keys[target], out.counts[target], out.sizes[target] = key, count * times, member
                key, target = key + np.uint64(1), target + 1
            times = -member if member < 0 else 1.0
