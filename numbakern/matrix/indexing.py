"""NumPy's indexing rules for a lazy matrix. NumPy itself interprets every index."""

from typing import Any

import numpy as np

from numbakern.matrix.source import Source
from numbakern.runtime.types import Array
from numbakern.tiling import require_dense


def select(source: Source, key: Any) -> Any:
    outer = _outer_product(key, source.shape)
    if outer is None:
        grids = np.broadcast_arrays(*np.indices(source.shape, sparse=True))
        rows, columns = grids[0][key], grids[1][key]
        require_dense(rows.size, 1, source.dtype)
        return source.entries(rows.ravel(), columns.ravel()).reshape(rows.shape)[()]
    rows, columns, shape = outer
    return take(source, rows, columns).reshape(shape)[()]


def take(source: Source, rows: Array, columns: Array) -> Array:
    """``K[np.ix_(rows, columns)]``, computing no row or column twice."""
    require_dense(len(rows), len(columns), source.dtype)
    if not len(rows) or not len(columns):
        return np.empty((len(rows), len(columns)), source.dtype)
    if all((np.diff(indices) > 0).all() for indices in (rows, columns)):
        return source.block(rows, columns)
    own_rows, i = np.unique(rows, return_inverse=True)
    own_columns, j = np.unique(columns, return_inverse=True)
    return source.block(own_rows, own_columns)[np.ix_(i, j)]


def _outer_product(key: Any, shape: tuple[int, int]) -> tuple[Array, Array, tuple[int, ...]] | None:
    """The rows, the columns and the result's shape, if `key` takes each row with each column."""
    parts = key if isinstance(key, tuple) else (key, slice(None))
    if len(parts) != 2 or all(part is Ellipsis for part in parts):
        return None
    parts = tuple(slice(None) if part is Ellipsis else part for part in parts)
    if not all(map(_indexes_one_axis, parts)):
        return None
    rows, columns = (_positions(part, axis, shape[axis]) for axis, part in enumerate(parts))
    if any(isinstance(part, slice) for part in parts) or not rows.ndim or not columns.ndim:
        return rows.ravel(), columns.ravel(), rows.shape + columns.shape
    if rows.shape == (rows.size, 1) and columns.shape in [(columns.size,), (1, columns.size)]:
        return rows.ravel(), columns.ravel(), (rows.size, columns.size)
    return None


def _indexes_one_axis(part: Any) -> bool:
    if isinstance(part, slice):
        return True
    array = np.asarray(part)  # an empty one goes to NumPy, which then skips some bounds checks
    kind = array.dtype.kind
    return array.size > 0 and (kind in "iu" or (kind == "b" and array.ndim == 1))


def _positions(part: Any, axis: int, size: int) -> Array:
    if isinstance(part, slice):
        return np.arange(*part.indices(size))
    try:
        return np.arange(size)[np.asarray(part), ...]
    except IndexError as error:
        raise IndexError(str(error).replace("axis 0", f"axis {axis}")) from None
