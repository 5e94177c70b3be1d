"""Sums of products, or of minima, over the features that two batches share.

A feature that few samples have is added entry by entry. One that many have is spread into a dense
row, which the processor adds a vector at a time. One that a single sample has costs nothing.
"""

from typing import NamedTuple

import numpy as np

from numbakern.features.postings import Postings
from numbakern.runtime.compiled import jit, jit_allocating, jit_sums
from numbakern.runtime.types import Array

_DENSE_FROM = 0.06  # the share of samples with a feature from which a dense row is faster
_DENSE_ROWS = 1024  # at most; 8 MB
_STRIP = 256  # columns of the dense rows that stay in the second-level cache together


class Shared(NamedTuple):
    """The columns of two batches that hold the same feature."""

    in_a: Array
    in_b: Array


class Terms(NamedTuple):
    """Row ``i`` adds the terms ``starts[i]:starts[i + 1]``: a value, met with a span of others."""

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
    # The dense row of each shared feature, or -1. Spreading pays only if several rows use it.
    dense_rows = np.empty(len(shared.in_a), np.int32)
    count = 0
    for feature in range(len(dense_rows)):
        i, j = shared.in_a[feature], shared.in_b[feature]
        common = b.starts[j + 1] - b.starts[j] > _DENSE_FROM * width
        dense = common and a.starts[i + 1] - a.starts[i] >= 8 and count < _DENSE_ROWS
        dense_rows[feature] = count if dense else -1
        count += dense

    # Terms 2i are row i's sparse ones, and 2i + 1 its dense ones.
    starts = np.zeros(2 * height + 2, np.int64)
    size = _count_terms(a, shared, dense_rows, starts)
    terms = Terms(starts, np.empty(size), np.empty(size, np.uint32), np.empty(size, np.uint32))
    # The padding keeps the rows from falling on the same cache sets.
    panel = np.zeros((count, width + 8))
    _list_terms(a, b, shared, dense_rows, upper, terms, panel)
    _add_sparse(terms, b, minimum, out)
    _add_dense(terms, panel, upper, minimum, out)


@jit
def _count_terms(a: Postings, shared: Shared, dense_rows: Array, starts: Array) -> int:
    """Leaves each list's start one place late, where `_list_terms` advances it to its end."""
    for feature, i in enumerate(shared.in_a):
        kind = dense_rows[feature] >= 0
        for entry in range(a.starts[i], a.starts[i + 1]):
            starts[2 * np.int64(a.rows[entry]) + kind + 2] += 1
    for position in range(1, len(starts)):
        starts[position] += starts[position - 1]
    return starts[-1]  # type: ignore[no-any-return]


@jit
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
        first, stop = b.starts[j], b.starts[j + 1]
        dense = dense_row >= 0
        if dense:
            for entry in range(first, stop):
                panel[dense_row, b.rows[entry]] = b.values[entry]
        for entry in range(a.starts[i], a.starts[i + 1]):
            cursor = 2 * np.int64(a.rows[entry]) + dense + 1
            term = np.uint64(terms.starts[cursor])
            terms.starts[cursor] += 1
            terms.values[term], terms.stops[term] = a.values[entry], stop
            terms.firsts[term] = dense_row if dense else np.int64(entry) + 1 if upper else first


@jit_sums
def _add_sparse(terms: Terms, b: Postings, minimum: bool, out: Array) -> None:
    for i in range(len(out)):
        row = out[i]
        for j in range(len(row)):
            row[j] = 0.0
        for term in range(np.uint64(terms.starts[2 * i]), np.uint64(terms.starts[2 * i + 1])):
            x = terms.values[term]
            for entry in range(np.uint64(terms.firsts[term]), np.uint64(terms.stops[term])):
                row[b.rows[entry]] += _meet(x, b.values[entry], minimum)


@jit_sums
def _add_dense(terms: Terms, panel: Array, upper: bool, minimum: bool, out: Array) -> None:
    height, width = out.shape
    values, rows = terms.values, terms.firsts
    for left in range(0, width, _STRIP):
        right = min(left + _STRIP, width)
        for i in range(right if upper else height):
            row = out[i, left:right]
            term, stop = terms.starts[2 * i + 1], terms.starts[2 * i + 2]
            while term + 4 <= stop:  # four at a time, to load and store the sums less often
                x0, x1, x2, x3 = values[term], values[term + 1], values[term + 2], values[term + 3]
                y0, y1 = panel[rows[term], left:], panel[rows[term + 1], left:]
                y2, y3 = panel[rows[term + 2], left:], panel[rows[term + 3], left:]
                for j in range(len(row)):
                    first = _meet(x0, y0[j], minimum) + _meet(x1, y1[j], minimum)
                    row[j] += first + _meet(x2, y2[j], minimum) + _meet(x3, y3[j], minimum)
                term += 4
            for last in range(term, stop):
                x0, y0 = values[last], panel[rows[last], left:]
                for j in range(len(row)):
                    row[j] += _meet(x0, y0[j], minimum)


@jit
def _meet(x: float, y: float, minimum: bool) -> float:
    return (x if x < y else y) if minimum else x * y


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
