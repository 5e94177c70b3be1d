"""Moving tiles into a dense matrix."""

from typing import Any

import numpy as np

from numbakern.runtime.compiled import jit
from numbakern.runtime.memory import require_memory
from numbakern.runtime.simd import end_streams, stream
from numbakern.runtime.types import Array

_SQUARE = 64  # the side of a block that is transposed within the first-level cache
_STRIP = 8  # rows that are mirrored together: one cache line of each column


def require_dense(rows: int, columns: int, dtype: np.dtype[Any]) -> None:
    require_memory(
        rows * columns * dtype.itemsize,
        f"a dense {rows:,} × {columns:,} matrix of {dtype}",
        "Use a KernelMatrix instead, and index parts of it or call K @ v, top_k, to_hdf5 or "
        "compute, which never hold it whole.",
    )


def worth_threads(rows: int, columns: int) -> bool:
    return rows * columns > 2**15


def place(tile: Array, out: Array, top: int, left: int, mirrored: bool) -> bool:
    """Copy a tile to ``out[top:, left:]``, and if `mirrored` its transpose to ``out[left:, top:]``.

    Returns whether all that was written is finite.
    """
    if tile.size <= _SQUARE**2:  # so that reading a row from a cache loads no compiled code
        target = out[top : top + tile.shape[0], left : left + tile.shape[1]]
        with np.errstate(over="ignore"):
            target[...] = tile
        if mirrored:
            out[left : left + tile.shape[1], top : top + tile.shape[0]] = target.T
        return bool(np.isfinite(target).all())
    # The padding keeps a column of the square from falling on the same cache sets.
    square, largest = np.empty((_SQUARE, _SQUARE + 8), tile.dtype), float(np.finfo(out.dtype).max)
    return _place(np.ascontiguousarray(tile), out, top, left, mirrored, square, largest)


@jit
def _place(
    tile: Array, out: Array, top: int, left: int, mirrored: bool, square: Array, largest: float
) -> bool:
    (height, width), unfit = tile.shape, 0
    for start in range(0, height, _SQUARE):
        rows = min(_SQUARE, height - start)
        for i in range(start, start + rows):
            source, target = tile[i], out[top + i, left:]
            for j in range(width):
                unfit += not abs(source[j]) <= largest
            for j in range(width):
                stream(target, j, source[j])
        for first in range(0, width if mirrored else 0, _SQUARE):
            columns = min(_SQUARE, width - first)
            for i in range(rows):
                source, copy = tile[start + i, first:], square[i]
                for j in range(columns):
                    copy[j] = source[j]
            for j in range(columns):
                target = out[left + first + j, top + start :]
                for i in range(rows):
                    stream(target, i, square[i, j])
    end_streams()
    return unfit == 0


@jit
def mirror_upper(tile: Array) -> None:
    """Make a square tile exactly symmetric."""
    for start in range(0, len(tile), _STRIP):
        for j in range(start + 1, len(tile)):
            row = tile[j, start : min(start + _STRIP, j)]
            for i in range(len(row)):
                row[i] = tile[np.uint64(start + i), np.uint64(j)]
