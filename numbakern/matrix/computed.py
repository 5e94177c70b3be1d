"""The matrix of a kernel on samples: tiling, symmetry, reuse and the memory budget."""

import warnings
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from numbakern.kernel import Kernel, check_finite, compute_tile
from numbakern.matrix.factors import Factors
from numbakern.matrix.preparing import Axis, Preparer, Strip
from numbakern.matrix.source import Source
from numbakern.matrix.stores import DiskTiles, MemoryTiles, pick, tile_name
from numbakern.runtime.memory import TooLargeError, format_bytes
from numbakern.runtime.progress import progress
from numbakern.runtime.threads import thread_map
from numbakern.runtime.types import Array
from numbakern.samples import Samples
from numbakern.storage.cache import Cache, CacheWarning
from numbakern.storage.files import require_disk
from numbakern.tiling import place, worth_threads

Pair = tuple[Strip, Strip]
Deliver = Callable[[Strip, Strip, Array], None]

# Shares of the budget. The rest is for panels, and for the batch that is being prepared.
_PREPARED = 0.65
_KEPT_TILES = 0.3  # taken from the prepared samples' share, if every tile fits in it


class Computed(Source):
    def __init__(
        self,
        kernel: Kernel,
        rows: Samples,
        columns: Samples,
        cache: Cache | None,
        dtype: np.dtype[Any],
        budget: int,
    ) -> None:
        self.kernel, self.cache, self.dtype, self.budget = kernel, cache, dtype, budget
        self.shape = len(rows), len(columns)
        self.symmetric = rows is columns
        row_axis = Axis(rows.detached())
        self.axes = row_axis, row_axis if self.symmetric else Axis(columns.detached())
        self.store = self._open_store()
        kept = isinstance(self.store, MemoryTiles) and self.store.enabled
        self.preparer = Preparer(kernel, cache, _PREPARED * budget - kept * self.stored_bytes)
        self._self_similarities: dict[Axis, Array] = {}

    def _open_store(self) -> DiskTiles | MemoryTiles:
        if self.cache is not None:
            if (identity := self.kernel._identity()) is not None:
                for axis in self.axes:
                    _ = axis.digests  # now, so that the names are those of the checked samples
                return DiskTiles(self.cache.shelf("tiles", identity | {"dtype": self.dtype.name}))
            warnings.warn(
                f"the tiles of {self.kernel} are not cached, because a change to its code would go "
                "unnoticed. Give your kernel a `version`, and parameters that are plain data.",
                CacheWarning,
                stacklevel=5,
            )
        return MemoryTiles(self.stored_bytes <= _KEPT_TILES * self.budget)

    @property
    def description(self) -> str:  # type: ignore[override]
        return str(self.kernel)

    @property
    def stored_bytes(self) -> int:
        entries = self.shape[0] * self.shape[1]
        if self.symmetric:
            entries = (entries + int((np.diff(self.edges(0)) ** 2).sum())) // 2
        return entries * self.dtype.itemsize

    def edges(self, axis: int) -> list[int]:
        return self.axes[axis].edges

    def block(self, rows: Array, columns: Array) -> Array:
        out = np.empty((len(rows), len(columns)), self.dtype)
        mirrored = self.symmetric and np.array_equal(rows, columns)
        on_disk = isinstance(self.store, DiskTiles)
        pool = isinstance(self.store, MemoryTiles) and not self.store.tiles
        row_strips = self.axes[0].strips(rows, round_up=on_disk, pool=pool)
        column_strips = self.axes[1].strips(columns, round_up=on_disk, pool=pool)

        def deliver(a: Strip, b: Strip, tile: Array) -> None:
            both = mirrored and a.place != b.place
            place(tile, out, a.place.start, b.place.start, both)

        self.visit(_pairs(row_strips, column_strips, mirrored), deliver)
        return out

    def all_pairs(self) -> list[Pair]:
        return _pairs(self.axes[0].whole_strips(), self.axes[1].whole_strips(), self.symmetric)

    def fill(self) -> None:
        """Compute and store every tile that is missing or damaged."""
        self.visit(self.all_pairs(), lambda a, b, tile: None, must_store=True)

    def require_room(self) -> None:
        what = f"storing this {self.shape[0]:,} × {self.shape[1]:,} matrix"
        if isinstance(self.store, MemoryTiles):
            if not self.store.enabled:
                raise TooLargeError(
                    f"{what} needs {format_bytes(self.stored_bytes)}, too much for a memory budget "
                    f"of {format_bytes(self.budget)}. Pass cache= to store it on disk."
                )
            return
        folder = self.store.shelf.folder
        remedy = "Use dtype='float32' or another disk, or use K @ v and top_k without a cache."
        present = self.store.shelf.names()
        # First a bound that needs no list of tiles, for a matrix that is far too large.
        require_disk(self.stored_bytes - len(present) * 2**23, folder, what, remedy)
        missing = (pair for pair in self.all_pairs() if tile_name(*pair) not in present)
        entries = sum(len(a.indices) * len(b.indices) for a, b in missing)
        require_disk(entries * self.dtype.itemsize, folder, what, remedy)

    def visit(self, pairs: list[Pair], deliver: Deliver, must_store: bool = False) -> None:
        """Hand the tile of each pair to `deliver`, from any thread; compute it only if need be."""
        area = sum(len(a.indices) * len(b.indices) for a, b in pairs)
        threaded = worth_threads(area, 1) and area > 2**12 * len(pairs)

        def reuse(pair: Pair) -> bool:
            tile = self.read(*pair)
            if tile is not None:
                deliver(*pair, tile)
                advance()
            return tile is not None

        def compute(job: tuple[Strip, Strip, Any, Any]) -> None:
            deliver(*job[:2], self._compute(*job, must_store))

        with progress("Gram matrix", len(pairs)) as advance:
            if isinstance(self.store, DiskTiles) or self.store.tiles:
                found = thread_map(reuse, pairs, threaded=threaded)
                pairs = [pair for pair, hit in zip(pairs, found, strict=True) if not hit]
            missing = {(a.place.start, b.place.start) for a, b in pairs}
            # A large group of rows stays in memory while the columns stream past it.
            for rows in self.preparer.groups(_distinct(a for a, _ in pairs), 0.7):
                row_strips = [strip for strip, _ in rows]
                starts = {strip.place.start for strip in row_strips}
                needed = _distinct(b for a, b in pairs if a.place.start in starts)
                for columns in self.preparer.groups(needed, 0.25):
                    jobs = [
                        (a, b, x, y)
                        for b, y in columns
                        for a, x in rows
                        if (a.place.start, b.place.start) in missing
                    ]
                    parallel = threaded and self.kernel._releases_gil
                    thread_map(compute, jobs, threaded=parallel, done=advance)
                    jobs.clear()
                    self.preparer.keep(row_strips)

    def read(self, a: Strip, b: Strip) -> Array | None:
        if a.batch is None or b.batch is None:
            return None
        if self.symmetric and a.batch > b.batch:
            tile = self.read(b, a)
            return None if tile is None else tile.T
        tile = self.store.read(a, b)
        if tile is not None:
            self.preparer.counters.add("tiles_read")
        return tile

    def _compute(self, a: Strip, b: Strip, x: Any, y: Any, must_store: bool) -> Array:
        whole = a.whole and b.whole
        if self.symmetric and whole and a.batch != b.batch and a.indices[0] > b.indices[0]:
            return self._compute(b, a, y, x, must_store).T
        tile = compute_tile(self.kernel, x, x if a.key == b.key else y)
        with np.errstate(over="ignore"):
            tile = check_finite(tile.astype(self.dtype, copy=False), self.kernel)
        self.preparer.counters.add("tiles_computed")
        if whole:
            self.store.write(a, b, tile, must_store)
        return pick(tile, a.picks if a.whole else None, b.picks if b.whole else None)

    def diagonal(self) -> Array:
        if not self.symmetric:
            return super().diagonal()
        with np.errstate(over="ignore"):
            return check_finite(self.self_similarities(0).astype(self.dtype), self.kernel)

    def self_similarities(self, axis: int) -> Array:
        own = self.axes[axis]
        if own not in self._self_similarities:
            parts = [self.kernel.diagonal(self.preparer.get(s)) for s in own.whole_strips()]
            self._self_similarities[own] = np.concatenate([np.empty(0), *parts])
        return self._self_similarities[own]

    def among_columns(self) -> Source:
        if self.symmetric:
            return self
        samples = self.axes[1].samples
        return Computed(self.kernel, samples, samples, self.cache, self.dtype, self.budget)

    @cached_property
    def _factors(self) -> Factors | None:
        return Factors.of(self.kernel, self.preparer, self.axes)

    def multiply(self, vectors: Array, transposed: bool = False) -> Array:
        if self._factors is None:
            return super().multiply(vectors, transposed)
        return self._factors.multiply(vectors, self.axes[not transposed], self.axes[transposed])


def _pairs(rows: list[Strip], columns: list[Strip], upper: bool) -> list[Pair]:
    return [(a, b) for a in rows for b in columns if not upper or a.place.start <= b.place.start]


def _distinct(strips: Any) -> list[Strip]:
    return [strip for _, strip in sorted({strip.place.start: strip for strip in strips}.items())]
