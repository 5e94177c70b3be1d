"""The layout of an HDF5 file whose chunks we fill ourselves.

The HDF5 library crashes on a full disk and serves one thread at a time. So it only plans a file,
in memory, with every chunk allocated. Python writes the bytes, and fails with a plain OSError.
"""

import io
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any, BinaryIO, NamedTuple

import h5py
import numpy as np

_CHUNK_SIDE = {1: 2**19, 2: 256}  # by the number of dimensions


class Layout(NamedTuple):
    """Where a dataset's chunks are, in row-major order. Those at the edges are padded."""

    dtype: str
    shape: tuple[int, ...]
    chunk: tuple[int, ...]
    offsets: list[int]

    @property
    def chunk_bytes(self) -> int:
        return int(np.prod(self.chunk)) * np.dtype(self.dtype).itemsize

    def chunks(self, wanted: list[Any] | None = None) -> Iterator[tuple[int, tuple[slice, ...]]]:
        """The number and region of each chunk, or of those at the `wanted` steps of each axis."""
        counts = [-(-size // side) for size, side in zip(self.shape, self.chunk, strict=True)]
        for steps in product(*(wanted or map(range, counts))):
            number = steps[0] * counts[1] + steps[1] if len(steps) == 2 else steps[0]
            sides = zip(steps, self.chunk, self.shape, strict=True)
            yield number, tuple(slice(i * side, min(i * side + side, n)) for i, side, n in sides)


class Skeleton(NamedTuple):
    size: int
    writes: list[tuple[int, bytes]]  # all but the chunks, by offset; later ones overwrite
    layouts: dict[str, Layout]

    def write(self, file: BinaryIO) -> None:
        for offset, data in self.writes:
            file.seek(offset)
            file.write(data)
        file.truncate(self.size)


def plan(datasets: Mapping[str, tuple[str, tuple[int, ...]]], decorate: Any = None) -> Skeleton:
    """Lay out datasets, given as (dtype, shape). ``decorate(file)`` may add small things."""
    recorder = _Recorder()
    with h5py.File(recorder, "w", libver=("v108", "v108")) as file:
        layouts = {name: _allocate(file, name, *spec) for name, spec in datasets.items()}
        if decorate is not None:
            decorate(file)
    return Skeleton(recorder.size, recorder.writes, layouts)


def _allocate(file: Any, name: str, dtype: str, shape: tuple[int, ...]) -> Layout:
    if 0 in shape:
        file.create_dataset(name, shape, dtype)
        return Layout(dtype, shape, (1,) * len(shape), [])
    counts = [-(-size // _CHUNK_SIDE[len(shape)]) for size in shape]
    chunk = tuple(-(-size // count) for size, count in zip(shape, counts, strict=True))
    options = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    options.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
    dataset = file.create_dataset(name, shape, dtype, chunks=chunk, dcpl=options, fill_time="never")
    places: list[tuple[tuple[int, ...], int]] = []
    dataset.id.chunk_iter(lambda info: places.append((info.chunk_offset, info.byte_offset)))
    return Layout(dtype, shape, chunk, [offset for _, offset in sorted(places)])


class _Recorder(io.RawIOBase):
    """A file that keeps only what was written, so that unwritten chunks take no memory."""

    def __init__(self) -> None:
        self.writes: list[tuple[int, bytes]] = []
        self.size = self._position = 0

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self.size)[whence]
        return self._position

    def truncate(self, size: int | None = None) -> int:
        self.size = self._position if size is None else size
        return self.size

    def write(self, data: Any) -> int:
        self.writes.append((self._position, bytes(data)))
        self._position += len(data)
        self.size = max(self.size, self._position)
        return len(data)

    def readinto(self, buffer: Any) -> int:
        # The library reads back only whole records that it wrote and then dropped from its cache.
        record = next((data for at, data in reversed(self.writes) if at == self._position), b"")
        buffer[:] = record[: len(buffer)].ljust(len(buffer), b"\0")
        self._position += len(buffer)
        return len(buffer)
