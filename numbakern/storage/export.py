"""A whole Gram matrix in one HDF5 file."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any, BinaryIO

import h5py
import numpy as np

from numbakern.runtime.types import Array
from numbakern.storage.files import FORMAT, check_format, replacing, require_disk
from numbakern.storage.skeleton import Layout, plan


def write_export(
    path: Path,
    shape: tuple[int, int],
    dtype: np.dtype[Any],
    blocks: Iterable[tuple[slice, slice, Array]],
    *,
    description: str,
    symmetric: bool,
    attrs: Mapping[str, Any],
    names: Mapping[str, Array],
) -> None:
    """Stream `blocks`, which cover the matrix, into the dataset ``gram``."""
    size = shape[0] * shape[1] * dtype.itemsize
    require_disk(size, path.parent, "the export", "Use dtype='float32', or another disk.")
    encoded = {name: _as_json(name, value) for name, value in attrs.items()}

    def decorate(file: Any) -> None:
        file.attrs.update(numbakern_format=FORMAT, kernel=description, symmetric=symmetric)
        file.attrs["json_attrs"] = json.dumps([name for name in attrs if encoded[name]])
        file["gram"].attrs.update({name: encoded[name] or attrs[name] for name in attrs})
        for name, texts in names.items():
            file.create_dataset(name, data=texts, dtype=h5py.string_dtype())

    skeleton = plan({"gram": (dtype.newbyteorder("<").str, shape)}, decorate)
    with replacing(path) as file:
        skeleton.write(file)
        for rows, columns, block in blocks:
            _write_block(file, skeleton.layouts["gram"], (rows, columns), block)


def _as_json(name: str, value: Any) -> str | None:
    """None for what HDF5 holds as it is."""
    if not isinstance(name, str):
        raise TypeError(f"the names of attributes must be strings, not {name!r}")
    numeric = isinstance(value, np.ndarray | np.generic | int | float)
    if isinstance(value, str) or (numeric and np.asarray(value).dtype.kind in "biuf"):
        return None
    try:
        return json.dumps(value, default=lambda item: item.tolist())
    except (TypeError, AttributeError):
        raise TypeError(
            f"attrs[{name!r}] cannot be saved: use text, numbers, or lists and dicts of them"
        ) from None


def _write_block(file: BinaryIO, layout: Layout, spans: tuple[slice, slice], block: Array) -> None:
    axes = zip(spans, layout.chunk, strict=True)
    wanted = [range(span.start // side, -(-span.stop // side)) for span, side in axes]
    chunk = np.empty(layout.chunk, layout.dtype)
    for number, region in layout.chunks(wanted):
        in_chunk, in_block = [], []
        for span, own in zip(spans, region, strict=True):
            start, stop = max(span.start, own.start), min(span.stop, own.stop)
            in_chunk.append(slice(start - own.start, stop - own.start))
            in_block.append(slice(start - span.start, stop - span.start))
        part = block[tuple(in_block)]
        if part.shape != chunk.shape:  # another block may have written the rest
            file.seek(layout.offsets[number])
            file.readinto(chunk.data)  # type: ignore[attr-defined]
        chunk[tuple(in_chunk)] = part
        file.seek(layout.offsets[number])
        file.write(chunk.data)


@contextmanager
def open_hdf5(path: Path) -> Iterator[Any]:
    """Open for one read: a reader that keeps a file open blocks its writer."""
    path.open("rb").close()  # the system's own error, if there is one, is clearer than HDF5's
    try:
        file = h5py.File(path, "r")
    except OSError as error:
        raise ValueError(f"{path} is not a whole HDF5 file: {error}") from None
    with file:
        check_format(int(file.attrs.get("numbakern_format", FORMAT)), path)
        yield file


class StoredMatrix:
    """A two-dimensional dataset in anyone's HDF5 file."""

    def __init__(self, path: Path, name: str | None) -> None:
        self.path = path.absolute()
        with open_hdf5(path) as file:
            self._name = _find_matrix(file, name, path)
            dataset = file[self._name]
            if dataset.is_virtual:
                raise ValueError(
                    f"{path}: {self._name} is a virtual dataset, which reads a missing source "
                    "as zeros without an error. Copy it to an ordinary dataset."
                )
            self.shape: tuple[int, int] = dataset.shape
            self.dtype: np.dtype[Any] = dataset.dtype
            ours = "numbakern_format" in file.attrs and dataset.name == "/gram"
            self.symmetric = ours and bool(file.attrs["symmetric"])
            self.description = str(file.attrs["kernel"]) if ours else path.name
            encoded = json.loads(file.attrs["json_attrs"]) if ours else []
            self.attrs = {
                key: json.loads(value) if key in encoded else _unwrap(value)
                for key, value in dataset.attrs.items()
            }
        self._stamp = self._current_stamp()

    def _current_stamp(self) -> tuple[int, int]:
        status = self.path.stat()
        return status.st_size, status.st_mtime_ns

    def read(self, rows: Array, columns: Array) -> Array:
        """The entries at ascending, distinct rows and columns."""
        if self._current_stamp() != self._stamp:
            raise ValueError(f"{self.path} changed after it was opened; open it again")
        out = np.empty((len(rows), len(columns)), self.dtype)
        with open_hdf5(self.path) as file:
            dataset = file[self._name]
            for at_rows, row_span in _runs(rows):
                for at_columns, column_span in _runs(columns):
                    block = dataset[row_span, column_span]
                    picks = rows[at_rows] - row_span.start, columns[at_columns] - column_span.start
                    whole = block.shape == tuple(map(len, picks))
                    out[at_rows, at_columns] = block if whole else block[np.ix_(*picks)]
        return out


def _runs(indices: Array) -> Iterator[tuple[slice, slice]]:
    """Bounded ranges that cover the indices: HDF5 reads ranges far faster than lists."""
    cuts = [0, *(np.flatnonzero(np.diff(indices // 2048)) + 1), len(indices)]
    for start, stop in pairwise(cuts):
        yield slice(start, stop), slice(int(indices[start]), int(indices[stop - 1]) + 1)


def _unwrap(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _find_matrix(file: Any, name: str | None, path: Path) -> str:
    matrices = []

    def note(key: str, item: Any) -> None:
        if isinstance(item, h5py.Dataset) and item.ndim == 2 and item.dtype.kind in "biuf":
            matrices.append(key)

    file.visititems(note)
    wanted = (matrices[0] if len(matrices) == 1 else "gram") if name is None else name.lstrip("/")
    if wanted not in matrices:
        raise ValueError(
            f"{path} has no two-dimensional numeric dataset {wanted!r}. It has "
            f"{matrices or 'none'}; choose with dataset=."
        )
    return wanted
