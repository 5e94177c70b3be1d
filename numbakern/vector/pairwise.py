"""Sums over the coordinates of all pairs of rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse

from numbakern.runtime.compiled import jit, jit_sums, specialise
from numbakern.runtime.memory import aligned_zeros
from numbakern.runtime.simd import prefer_wide_vectors
from numbakern.runtime.threads import stop_if_cancelled
from numbakern.runtime.types import Array
from numbakern.tiling import mirror_upper

_STRIP = 64  # rows of the second batch that one vectorised loop covers
_DEPTH = 64  # coordinates of them that stay in the first-level cache together
_RUN = 8  # coordinates whose terms are added before the sums are stored
_BLAS_FROM = 24  # coordinates from which expanding a squared distance beats summing it
_TRUSTED = 1e-4  # an expanded distance below this share of the norms has lost too many digits


class CoordinateSum:
    """``Σ term(x[k], y[k])`` for a compiled, symmetric term that is 0 where both are 0.

    ``two_terms(x0, y0, x1, y1)`` is given if there is a faster way to add two.
    """

    def __init__(
        self, term: Callable[[float, float], float], two_terms: Callable[..., float] | None = None
    ) -> None:
        two_terms = two_terms or jit(specialise(_one_by_one, _term=term))
        self._dense = jit_sums(specialise(_add_dense, _term=term, _two_terms=two_terms))
        self._sparse = jit(specialise(_sum_sparse, _term=term))

    def __call__(self, a: Any, b: Any) -> Array:
        out = np.zeros((a.shape[0], b.shape[0]))
        if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
            spare = aligned_zeros((_DEPTH + 1) * _STRIP, np.float64)
            for first in range(0, a.shape[1], _DEPTH):
                stop_if_cancelled()
                self._dense(a, b, first, a is b, spare[_STRIP:], spare[:_STRIP], out)
        else:
            for first in range(0, len(out), _STRIP):
                stop_if_cancelled()
                self._sparse(_csr(a), _csr(b), first, a is b, out)
        if a is b:
            mirror_upper(out)
        return out


def _csr(rows: Any) -> tuple[Array, Array, Array]:
    rows = scipy.sparse.csr_array(rows)
    return rows.indptr.astype(np.int64), rows.indices.astype(np.int64), rows.data.copy()


# Bound by `specialise`.
_term: Any = None
_two_terms: Any = None


def _one_by_one(x0: float, y0: float, x1: float, y1: float) -> Any:
    return _term(x0, y0) + _term(x1, y1)


def _add_dense(
    a: Array, b: Array, first: int, upper: bool, strip: Array, sums: Array, out: Array
) -> None:
    """Add the terms of the coordinates from `first` on, up to `_DEPTH` of them."""
    prefer_wide_vectors()
    depth = min(_DEPTH, a.shape[1] - first)
    for left in range(0, len(b), _STRIP):
        width = min(_STRIP, len(b) - left)
        for j in range(width):
            for k in range(depth):
                strip[k * _STRIP + j] = b[left + j, first + k]
        for i in range(left + width if upper else len(a)):
            x, row = a[i, first:], out[i, left : left + width]
            for j in range(_STRIP):
                sums[j] = 0.0
            for k in range(0, depth - _RUN + 1, _RUN):
                xs, y = x[k:], strip[k * _STRIP :]
                for j in range(_STRIP):
                    total = sums[j]
                    for step in range(0, _RUN, 2):
                        at = j + step * _STRIP
                        total += _two_terms(xs[step], y[at], xs[step + 1], y[at + _STRIP])
                    sums[j] = total
            for k in range(depth - depth % _RUN, depth):
                x0, y = x[k], strip[k * _STRIP :]
                for j in range(_STRIP):
                    sums[j] += _term(x0, y[j])
            for j in range(width):
                row[j] += sums[j]


def _sum_sparse(a: Any, b: Any, first: int, upper: bool, out: Array) -> None:
    (a_starts, a_columns, a_values), (b_starts, b_columns, b_values) = a, b
    for i in range(first, min(first + _STRIP, len(out))):
        for j in range(i if upper else 0, out.shape[1]):
            p, q, total = a_starts[i], b_starts[j], 0.0
            while p < a_starts[i + 1] or q < b_starts[j + 1]:
                ours = a_columns[p] if p < a_starts[i + 1] else 2**62
                theirs = b_columns[q] if q < b_starts[j + 1] else 2**62
                x = a_values[p] if ours <= theirs else 0.0
                total += _term(x, b_values[q] if theirs <= ours else 0.0)
                p, q = p + (ours <= theirs), q + (theirs <= ours)
            out[i, j] = total


def dot_products(a: Any, b: Any) -> Array:
    if a is b and a.shape[1] < 512:  # NumPy would halve the work, then lose more in mirroring it
        b = b.copy()
    product = a @ b.T
    return np.ascontiguousarray(product.toarray() if scipy.sparse.issparse(product) else product)


def squared_norms(rows: Any) -> Array:
    dense = isinstance(rows, np.ndarray)
    return np.einsum("ij,ij->i", rows, rows) if dense else (rows * rows).sum(axis=1)  # type: ignore[no-any-return]


@jit
def _squared_difference(x: float, y: float) -> float:
    return (x - y) * (x - y)


_summed_squares = CoordinateSum(_squared_difference)


def squared_distances(a: Any, b: Any) -> Array:
    """‖x − y‖², to 11 digits however far from the origin the data lies."""
    if not (isinstance(a, np.ndarray) and isinstance(b, np.ndarray)) or a.shape[1] < _BLAS_FROM:
        return _summed_squares(a, b)
    same, first, centre = a is b, a[:16], a[:16].mean(axis=0)
    if centre @ centre > 0.99 * squared_norms(first).mean():
        a = a - centre
        b = a if same else b - centre
    out = dot_products(a, b)
    _expand(a, b, np.empty(len(b)), out)
    return out


@jit_sums
def _expand(a: Array, b: Array, b_norms: Array, out: Array) -> None:
    """Turn dot products into squared distances, and sum directly those that cancel."""
    prefer_wide_vectors()
    for j in range(len(b)):
        b_norms[j] = _distance(b[j], b[j], 0.0)
    for i in range(len(a)):
        row, own, doubtful = out[i], _distance(a[i], a[i], 0.0), 0
        for j in range(len(row)):
            row[j] = own + b_norms[j] - 2 * row[j]
            doubtful += not row[j] > _TRUSTED * (own + b_norms[j])
        for j in range(len(row) if doubtful else 0):
            if not row[j] > _TRUSTED * (own + b_norms[j]):
                row[j] = _distance(a[i], b[j], 1.0)


@jit_sums
def _distance(x: Array, y: Array, share: float) -> float:
    """‖x − share · y‖²."""
    total = 0.0
    for k in range(len(x)):
        total += _squared_difference(x[k], share * y[k])
    return total


def shared_coordinates(a: Any, b: Any) -> Array:
    """How many coordinates are missing in neither row."""
    ours, theirs = _missing(a), _missing(b)
    either = ours.sum(axis=1)[:, None] + theirs.sum(axis=1) - dot_products(ours, theirs)
    return a.shape[1] - either  # type: ignore[no-any-return]


def _missing(rows: Any) -> Any:
    if isinstance(rows, np.ndarray):
        return np.isnan(rows).astype(float)
    return scipy.sparse.csr_array(
        (np.isnan(rows.data) * 1.0, rows.indices, rows.indptr), rows.shape
    )


def present_coordinates(rows: Any) -> Array:
    return rows.shape[1] - _missing(rows).sum(axis=1)  # type: ignore[no-any-return]
