"""Moving tiles into a dense matrix."""

from typing import Any

import numpy as np

from numbakern.runtime.compiled import jit
from numbakern.runtime.memory import require_memory
from numbakern.runtime.types import Array

_STRIP = 8  # rows that are transposed together: one cache line of each column


def require_dense(rows: int, columns: int, dtype: np.dtype[Any]) -> None:
    require_memory(
        rows * columns * dtype.itemsize,
        f"a dense {rows:,} × {columns:,} matrix of {dtype}",
        "Use a KernelMatrix instead, and index parts of it or call K @ v, top_k, to_hdf5 or "
        "compute, which never hold it whole.",
    )


def worth_threads(rows: int, columns: int) -> bool:
    return rows * columns > 2**15


@jit
def place_transposed(tile: Array, out: Array, top: int, left: int) -> None:
    """``out[top:, left:] = tile.T``, several times faster than NumPy's strided copy."""
    height, width = tile.shape
    for start in range(0, height, _STRIP):
        for j in range(width):
            row = out[top + j, left + start : left + min(start + _STRIP, height)]
            for i in range(len(row)):
                row[i] = tile[np.uint64(start + i), np.uint64(j)]


@jit
def mirror_upper(tile: Array) -> None:
    """Make a square tile exactly symmetric."""
    for start in range(0, len(tile), _STRIP):
        for j in range(start + 1, len(tile)):
            row = tile[j, start : min(start + _STRIP, j)]
            for i in range(len(row)):
                row[i] = tile[np.uint64(start + i), np.uint64(j)]
