"""Gram matrices in other programs' formats, written a piece at a time."""

from pathlib import Path

import numpy as np

from numbakern.matrix.matrix import KernelMatrix
from numbakern.runtime.progress import progress
from numbakern.runtime.types import Array
from numbakern.storage.files import replacing, require_disk

_REMEDY = "Use another disk, or an .h5 file with dtype='float32'."


def write_npy(K: KernelMatrix, path: Path) -> None:
    (height, width), size = K.shape, K.dtype.itemsize
    require_disk(height * width * size, path.parent, "the matrix", _REMEDY)
    with replacing(path) as file:
        header = {"descr": K.dtype.str, "fortran_order": False, "shape": K.shape}
        np.lib.format.write_array_header_1_0(file, header)
        start = file.tell()
        for rows, columns, panel in K._source.panels("Writing"):
            for row, values in enumerate(panel, rows.start):
                file.seek(start + (row * width + columns.start) * size)
                file.write(values.tobytes())


def write_libsvm(K: KernelMatrix, y: Array | None, path: Path) -> None:
    """``target 0:row 1:value 2:value …``, with rows counted from 1."""
    height, width = K.shape
    require_disk(height * width * 16, path.parent, "the matrix", _REMEDY)
    if y is None or y.dtype.kind not in "iuf":  # LIBSVM takes only numbers
        y = np.zeros(height, int) if y is None else np.unique(y, return_inverse=True)[1]
    digits = 17 if K.dtype == np.float64 else 9
    layout = " ".join(["%s 0:%d", *(f"{column}:%.{digits}g" for column in range(1, width + 1))])
    step = K._source.budget // (80 * width) + 1
    with replacing(path) as file, progress("Writing", height) as advance:
        for start in range(0, height, step):
            for row, values in enumerate(K[start : start + step], start):
                file.write(f"{layout % (y[row], row + 1, *values.tolist())}\n".encode())
                advance()
