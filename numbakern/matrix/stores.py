"""Where finished tiles are kept: in a cache folder, or in memory if they all fit."""

from typing import Any

import numpy as np

from numbakern.matrix.preparing import Strip
from numbakern.runtime.types import Array
from numbakern.storage.cache import Shelf


class DiskTiles:
    def __init__(self, shelf: Shelf) -> None:
        self.shelf = shelf

    def read(self, a: Strip, b: Strip) -> Array | None:
        return self.shelf.read(tile_name(a, b), lambda s: s.read("gram", (a.picks, b.picks)))

    def write(self, a: Strip, b: Strip, tile: Array, required: bool) -> None:
        self.shelf.write(tile_name(a, b), {"gram": tile}, required=required)


class MemoryTiles:
    def __init__(self, enabled: bool) -> None:
        self.enabled = enabled
        self.tiles: dict[Any, Array] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.enabled,)

    def read(self, a: Strip, b: Strip) -> Array | None:
        tile = self.tiles.get((a.batch, b.batch))
        return None if tile is None else pick(tile, a.picks, b.picks)

    def write(self, a: Strip, b: Strip, tile: Array, required: bool) -> None:
        if self.enabled:
            self.tiles[a.batch, b.batch] = tile


def tile_name(a: Strip, b: Strip) -> str:
    assert a.batch is not None and b.batch is not None
    if a.axis is b.axis and a.batch == b.batch:  # exactly symmetric, unlike one of equal sets
        return a.axis.digests[a.batch]
    return f"{a.axis.digests[a.batch]}-{b.axis.digests[b.batch]}"


def pick(tile: Array, rows: Array | None, columns: Array | None) -> Array:
    """Some rows and columns of a tile; None takes all."""
    for axis, picks in enumerate((rows, columns)):
        if picks is not None and len(picks) < tile.shape[axis]:
            tile = np.take(tile, picks, axis)
    return tile
