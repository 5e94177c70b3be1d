"""Shards: immutable HDF5 files in which every byte is under a checksum.

A trailer after the HDF5 data lists the chunks and their CRC-32s. We read through it alone, so the
HDF5 library never parses a damaged file, and one chunk can be verified without the others.
"""

import json
import struct
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from numbakern.runtime.types import Array
from numbakern.storage.files import FORMAT, check_format, replacing
from numbakern.storage.skeleton import Layout, Skeleton, plan

_END = struct.Struct("<II8s")  # the trailer's length, its CRC-32, and the magic
_MAGIC = b"NKSHARD\n"


class DamagedShardError(ValueError):
    pass


def shard_name(path: Path) -> str:
    """The folder and file name, which together say what a shard must hold."""
    return f"{path.parent.name}/{path.name}"


@lru_cache(maxsize=64)
def _skeleton(datasets: tuple[tuple[str, tuple[str, tuple[int, ...]]], ...]) -> Skeleton:
    return plan(dict(datasets))


def write_shard(path: Path, arrays: Mapping[str, Array], kernel: Any) -> None:
    specs = {name: (a.dtype.newbyteorder("<").str, a.shape) for name, a in arrays.items()}
    skeleton = _skeleton(tuple(specs.items()))
    with replacing(path, durable=False) as file:
        skeleton.write(file)
        datasets = {
            name: {**layout._asdict(), "crcs": _write_chunks(file, layout, arrays[name])}
            for name, layout in skeleton.layouts.items()
        }
        frame = _frame(skeleton)
        trailer = {
            "format": FORMAT,
            "name": shard_name(path),
            "kernel": kernel,
            "size": skeleton.size,
            "frame": frame,
            "frame_crc": _frame_crc(file, frame),
            "datasets": datasets,
        }
        text = json.dumps(trailer).encode()
        file.seek(skeleton.size)
        file.write(text + _END.pack(len(text), zlib.crc32(text), _MAGIC))


def _write_chunks(file: BinaryIO, layout: Layout, array: Array) -> list[int]:
    crcs, chunk = [], np.empty(layout.chunk, layout.dtype)
    for number, region in layout.chunks():
        part = array[region]
        if part.shape != chunk.shape:
            chunk.fill(0)
        chunk[tuple(map(slice, part.shape))] = part
        crcs.append(zlib.crc32(chunk.data))
        file.seek(layout.offsets[number])
        file.write(chunk.data)
    return crcs


def _frame(skeleton: Skeleton) -> list[tuple[int, int]]:
    """The byte ranges between the chunks: HDF5's own structures."""
    layouts = skeleton.layouts.values()
    chunks = sorted((at, at + each.chunk_bytes) for each in layouts for at in each.offsets)
    bounds = [0, *(bound for chunk in chunks for bound in chunk), skeleton.size]
    return [(a, b) for a, b in zip(bounds[::2], bounds[1::2], strict=True) if a < b]


def _frame_crc(file: BinaryIO, frame: list[tuple[int, int]]) -> int:
    crc = 0
    for start, stop in frame:
        file.seek(start)
        crc = zlib.crc32(file.read(stop - start), crc)
    return crc


class Shard:
    """An open shard whose trailer, name and HDF5 structures have been verified."""

    def __init__(self, file: BinaryIO, path: Path) -> None:
        self._file = file
        end = file.seek(0, 2) - _END.size
        _require(end >= 0, "it is cut short")
        file.seek(end)
        length, crc, magic = _END.unpack(file.read(_END.size))
        _require(magic == _MAGIC and length <= end, "its end is missing")
        file.seek(end - length)
        text = file.read(length)
        _require(length > 0 and zlib.crc32(text) == crc, "its table of chunks fails its checksum")
        trailer = json.loads(text)
        check_format(trailer["format"], path)
        _require(trailer["name"] == shard_name(path), f"it belongs at {trailer['name']}")
        _require(trailer["size"] == end - length, "its size is wrong")
        _require(_frame_crc(file, trailer["frame"]) == trailer["frame_crc"], "its header changed")
        self.kernel: Any = trailer["kernel"]
        self._crcs = {name: spec.pop("crcs") for name, spec in trailer["datasets"].items()}
        self.layouts = {name: Layout(**spec) for name, spec in trailer["datasets"].items()}

    def read(self, name: str, picks: tuple[Array, ...] | None = None) -> Array:
        """A dataset, or the ascending positions `picks` of each axis. Reads only their chunks."""
        layout = self.layouts[name]
        chunk = np.empty(layout.chunk, layout.dtype)
        if picks is None or tuple(map(len, picks)) == tuple(layout.shape):
            out = np.empty(layout.shape, layout.dtype)
            for number, region in layout.chunks():
                self._load(name, number, chunk)
                out[region] = chunk[tuple(slice(span.stop - span.start) for span in region)]
            return out
        out = np.empty(tuple(map(len, picks)), layout.dtype)
        wanted = [
            np.unique(p // side).tolist() for p, side in zip(picks, layout.chunk, strict=True)
        ]
        for number, region in layout.chunks(wanted):
            self._load(name, number, chunk)
            axes = list(zip(picks, region, strict=True))
            places = [slice(*p.searchsorted([span.start, span.stop])) for p, span in axes]
            inside = [p[at] - span.start for (p, span), at in zip(axes, places, strict=True)]
            out[tuple(places)] = chunk[np.ix_(*inside)]
        return out

    def read_all(self) -> dict[str, Array]:
        return {name: self.read(name) for name in self.layouts}

    def _load(self, name: str, number: int, chunk: Array) -> None:
        self._file.seek(self.layouts[name].offsets[number])
        self._file.readinto(chunk.data)  # type: ignore[attr-defined]
        intact = zlib.crc32(chunk.data) == self._crcs[name][number]
        _require(intact, f"chunk {number} of {name!r} fails its checksum")


@contextmanager
def open_shard(path: Path) -> Iterator[Shard]:
    with path.open("rb") as file:
        yield Shard(file, path)


def _require(condition: bool, problem: str) -> None:
    if not condition:
        raise DamagedShardError(problem)
