"""Sums of products, or of minima, over the features that two batches share.

A feature that many samples have is spread into a dense row, which the processor adds a vector at a
time. A sparse one is listed under each row that has it, and added entry by entry while that row is
in cache. A rare one is not worth listing, and goes straight into the tile. One that a single sample
has costs nothing.
"""

from typing import NamedTuple

import numpy as np

from numbakern.features.postings import Postings
from numbakern.runtime.compiled import inlined, jit, jit_allocating
from numbakern.runtime.simd import WIDTH, meet_rows
from numbakern.runtime.types import Array

_DENSE_FROM = 0.08  # the share of samples with a feature from which a dense row is faster
_RARE_UP_TO = 12  # samples
_SPARSE, _RARE = -1, -2
_DENSE_ROWS = 1024  # at most; 8 MB


class Shared(NamedTuple):
    """The columns of two batches that hold the same feature."""

    in_a: Array
    in_b: Array


class Terms(NamedTuple):
    """Each is one value of `a`, to be met with many of `b`.

    List ``2 * i`` holds row i's sparse terms, and the next list its dense ones.
    """

    starts: Array
    values: Array
    firsts: Array  # the first entry of the other batch's postings, or the number of a dense row
    stops: Array


def shared_columns(a: Postings, b: Postings) -> Shared:
    if a is b:
        repeated = np.flatnonzero(np.diff(a.starts) > 1).astype(np.uint32)
        return Shared(repeated, repeated)
    if len(a.keys) > len(b.keys):
        return Shared(*reversed(shared_columns(b, a)))
    if 16 * len(a.keys) < len(b.keys):
        places = np.searchsorted(b.keys, a.keys).clip(max=len(b.keys) - 1)
        found = np.flatnonzero(b.keys[places] == a.keys)
        return Shared(found.astype(np.uint32), places[found].astype(np.uint32))
    out = Shared(np.empty(len(a.keys), np.uint32), np.empty(len(a.keys), np.uint32))
    count = _intersect(a.keys, b.keys, out)
    return Shared(out.in_a[:count], out.in_b[:count])


@jit
def _intersect(a: Array, b: Array, out: Shared) -> int:
    i = j = count = np.uint64(0)
    while i < np.uint64(len(a)) and j < np.uint64(len(b)):  # branch-free: outcomes are random
        x, y = a[i], b[j]
        out.in_a[count], out.in_b[count] = i, j
        count += np.uint64(x == y)
        i += np.uint64(x <= y)
        j += np.uint64(y <= x)
    return np.int64(count)  # type: ignore[return-value]


def sum_shared(a: Postings, b: Postings, shape: tuple[int, int], minimum: bool) -> Array:
    """Σ x·y or Σ min(x, y) for all pairs of samples. If `a` is `b`, only above the diagonal."""
    out = np.empty(shape)
    _sum_shared(a, b, shared_columns(a, b), a is b, minimum, out)
    return out


@jit_allocating
def _sum_shared(
    a: Postings, b: Postings, shared: Shared, upper: bool, minimum: bool, out: Array
) -> None:
    height, width = out.shape
    # Each shared feature's dense row, or kind. Spreading pays only if several rows use it.
    dense_rows = np.empty(len(shared.in_a), np.int32)
    count = 0
    for feature in range(len(dense_rows)):
        i, j = shared.in_a[feature], shared.in_b[feature]
        ours, theirs = a.starts[i + 1] - a.starts[i], b.starts[j + 1] - b.starts[j]
        dense = (theirs > _DENSE_FROM * width) & (ours >= 8) & (count < _DENSE_ROWS)
        dense_rows[feature] = count if dense else _RARE if theirs <= _RARE_UP_TO else _SPARSE
        count += dense

    starts = np.zeros(2 * height + 2, np.uint32)
    size = _count_terms(a, shared, dense_rows, starts)
    terms = Terms(starts, np.empty(size), np.empty(size, np.uint32), np.empty(size, np.uint32))
    # The dense rows, cut into strips that each stay in cache while all of `a` meets them.
    strips = -(-width // WIDTH)
    room = np.zeros(strips * count * WIDTH + 8)
    aligned = -np.int64(room.ctypes.data) % 64 // 8
    panel = room[aligned : aligned + strips * count * WIDTH].reshape(strips, count, WIDTH)
    _list_terms(a, b, shared, dense_rows, upper, terms, panel)
    _write_dense(terms, panel, upper, minimum, np.empty(WIDTH), out)
    _add_sparse(terms, b, minimum, out)
    _add_rare(a, b, shared, dense_rows, upper, minimum, out)


@inlined
def _count_terms(a: Postings, shared: Shared, dense_rows: Array, starts: Array) -> int:
    """Leaves each list's start one place late, where `_list_terms` advances it to its end."""
    for feature, i in enumerate(shared.in_a):
        if dense_rows[feature] == _RARE:
            continue
        own = starts[2 + (dense_rows[feature] >= 0) :]
        for entry in range(np.uint64(a.starts[i]), np.uint64(a.starts[i + 1])):
            own[np.uint64(2 * a.rows[entry])] += 1
    for position in range(1, len(starts)):
        starts[position] += starts[position - 1]
    return np.int64(starts[-1])  # type: ignore[return-value]


@inlined
def _list_terms(
    a: Postings,
    b: Postings,
    shared: Shared,
    dense_rows: Array,
    upper: bool,
    terms: Terms,
    panel: Array,
) -> None:
    for feature, i in enumerate(shared.in_a):
        j, dense_row = shared.in_b[feature], dense_rows[feature]
        if dense_row == _RARE:
            continue
        first, stop = b.starts[j], b.starts[j + 1]
        dense = dense_row >= 0
        if dense:
            for entry in range(np.uint64(first), np.uint64(stop)):
                strip, column = divmod(np.uint64(b.rows[entry]), np.uint64(WIDTH))
                panel[strip, dense_row, column] = b.values[entry]
        cursors = terms.starts[1 + dense :]
        for entry in range(np.uint64(a.starts[i]), np.uint64(a.starts[i + 1])):
            cursor = np.uint64(2 * a.rows[entry])
            term = cursors[cursor]
            cursors[cursor] += 1
            terms.values[term], terms.stops[term] = a.values[entry], stop
            terms.firsts[term] = dense_row if dense else np.int64(entry) + 1 if upper else first


@inlined
def _write_dense(
    terms: Terms, panel: Array, upper: bool, minimum: bool, spare: Array, out: Array
) -> None:
    height, width = out.shape
    for left in range(0, width, WIDTH):
        strip = panel[left // WIDTH]
        for i in range(height):
            start, stop = terms.starts[2 * i + 1], terms.starts[2 * i + 2]
            if upper and i >= left + WIDTH:
                stop = start
            sums = out[i, left:] if left + WIDTH <= width else spare
            meet_rows(terms.values[start:stop], terms.firsts[start:stop], strip, minimum, sums)
            for j in range(width - left if left + WIDTH > width else 0):
                out[i, left + j] = spare[j]


@inlined
def _add_sparse(terms: Terms, b: Postings, minimum: bool, out: Array) -> None:
    for i in range(len(out)):
        row = out[i]
        for term in range(np.uint64(terms.starts[2 * i]), np.uint64(terms.starts[2 * i + 1])):
            x = terms.values[term]
            for entry in range(np.uint64(terms.firsts[term]), np.uint64(terms.stops[term])):
                row[b.rows[entry]] += min(x, b.values[entry]) if minimum else x * b.values[entry]


@inlined
def _add_rare(
    a: Postings,
    b: Postings,
    shared: Shared,
    dense_rows: Array,
    upper: bool,
    minimum: bool,
    out: Array,
) -> None:
    for feature, i in enumerate(shared.in_a):
        if dense_rows[feature] != _RARE:
            continue
        j = shared.in_b[feature]
        first, stop = np.uint64(a.starts[i]), np.uint64(a.starts[i + 1])
        for theirs in range(np.uint64(b.starts[j]), np.uint64(b.starts[j + 1])):
            y, column = b.values[theirs], b.rows[theirs]
            for ours in range(first, theirs if upper else stop):
                out[a.rows[ours], column] += (
                    min(a.values[ours], y) if minimum else a.values[ours] * y
                )


def sum_rescaled_minima(a: Postings, b: Postings, a_scales: Array, b_scales: Array) -> Array:
    """Σ min(x · a_scales[i, j], y · b_scales[i, j]), for samples kept at different scales."""
    out = np.zeros(a_scales.shape)
    _sum_rescaled_minima(a, b, shared_columns(a, b), a_scales, b_scales, out)
    return out


@jit
def _sum_rescaled_minima(
    a: Postings, b: Postings, shared: Shared, a_scales: Array, b_scales: Array, out: Array
) -> None:
    for feature, in_a in enumerate(shared.in_a):
        in_b = shared.in_b[feature]
        for ours in range(a.starts[in_a], a.starts[in_a + 1]):
            for theirs in range(b.starts[in_b], b.starts[in_b + 1]):
                i, j = a.rows[ours], b.rows[theirs]
                out[i, j] += min(a.values[ours] * a_scales[i, j], b.values[theirs] * b_scales[i, j])
