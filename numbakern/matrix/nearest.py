"""The largest entries of each row, found while the matrix streams past."""

import numpy as np

from numbakern.matrix.source import Source
from numbakern.runtime.compiled import jit
from numbakern.runtime.threads import thread_count, thread_map
from numbakern.runtime.types import Array
from numbakern.tiling import require_dense


def top_k(source: Source, k: int) -> tuple[Array, Array]:
    require_dense(source.shape[0], 4 * k, np.dtype(np.float64))
    # Each row is a heap whose root is its worst entry.
    values = np.full((source.shape[0], k), -np.inf)
    indices = np.zeros(values.shape, np.int64)
    for rows, columns, panel in source.panels("Searching"):
        lanes = thread_count() if panel.size > 2**20 else 1
        parts = [np.array_split(array, lanes) for array in (panel, values[rows], indices[rows])]
        jobs = [(*own, columns.start) for own in zip(*parts, strict=True)]
        thread_map(lambda job: _offer(*job), jobs)
    order = np.lexsort((indices, -values))
    values = np.take_along_axis(values, order, 1).astype(source.dtype)
    return np.take_along_axis(indices, order, 1), values


@jit
def _offer(panel: Array, values: Array, indices: Array, first_column: int) -> None:
    for i in range(len(panel)):
        heap, names = values[i], indices[i]
        for j in range(panel.shape[1]):
            value, name = panel[i, j], first_column + j
            if value < heap[0] or not _worse(heap[0], names[0], value, name):
                continue
            at = 0
            while 2 * at + 1 < len(heap):
                child = 2 * at + 1
                other = min(child + 1, len(heap) - 1)
                if _worse(heap[other], names[other], heap[child], names[child]):
                    child = other
                if not _worse(heap[child], names[child], value, name):
                    break
                heap[at], names[at], at = heap[child], names[child], child
            heap[at], names[at] = value, name


@jit
def _worse(value: float, index: int, other_value: float, other_index: int) -> bool:
    return value < other_value or (value == other_value and index > other_index)
