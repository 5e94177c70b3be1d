"""Moving tiles into a dense matrix."""

import numpy as np

from numbakern.runtime.compiled import jit
from numbakern.runtime.memory import require_memory
from numbakern.runtime.types import Array

_STRIP = 16  # rows of a transposed copy that stay in the first-level cache together


def require_dense(rows: int, columns: int, dtype: np.dtype[np.floating]) -> None:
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
    for first in range(0, width, _STRIP):
        for start in range(0, height, 8):
            for j in range(first, min(first + _STRIP, width)):
                row = out[top + j, left + start :]
                for i in range(min(8, height - start)):
                    row[i] = tile[np.uint64(start + i), np.uint64(j)]


@jit
def mirror_upper(tile: Array) -> None:
    """Make a square tile exactly symmetric."""
    size = len(tile)
    for first in range(0, size, _STRIP):
        for start in range(0, first + _STRIP, 8):
            for j in range(first, min(first + _STRIP, size)):
                for i in range(start, min(start + 8, j)):
                    tile[np.uint64(j), np.uint64(i)] = tile[np.uint64(i), np.uint64(j)]
