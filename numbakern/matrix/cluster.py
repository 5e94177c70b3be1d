"""Filling a cache on a Dask cluster whose workers share its folder."""

import uuid
from typing import Any

import numpy as np

from numbakern.kernel import Kernel
from numbakern.matrix.computed import Computed
from numbakern.matrix.stores import DiskTiles, tile_name
from numbakern.runtime.checks import import_extra
from numbakern.runtime.progress import progress
from numbakern.runtime.threads import serial, thread_map
from numbakern.samples import Samples
from numbakern.storage.cache import Cache

Settings = tuple[Kernel, Cache, np.dtype[Any], int]


def fill_on_cluster(source: Computed, client: Any) -> None:
    """One task per batch stores its features; one per missing tile takes its two batches."""
    distributed = import_extra("distributed", "dask")
    if not isinstance(source.store, DiskTiles) or source.cache is None:
        raise ValueError("computing on a cluster needs cache=, a folder that all workers share")
    pairs = source.all_pairs()
    present = thread_map(lambda pair: source.read(*pair) is not None, pairs)
    pairs = [pair for pair, hit in zip(pairs, present, strict=True) if not hit]
    settings: Settings = source.kernel, source.cache, source.dtype, source.budget
    run = uuid.uuid4().hex

    # Submitted, not scattered: the scheduler can then repeat what a dead worker held.
    batches: dict[Any, Any] = {}
    counts = []
    for strip in {strip.key: strip for pair in pairs for strip in pair}.values():
        key = f"features-{run}-{len(batches)}"
        stored = client.submit(_store_features, settings, strip.samples(), key=key)
        batches[strip.key] = stored
        counts.append(client.submit(_counts_of, stored, key=f"counts-{run}-{len(batches)}"))

    tiles = [
        client.submit(
            _store_tile,
            settings,
            batches[a.key],
            None if a.key == b.key else batches[b.key],
            key=f"tile-{run}-{number}",
        )
        for number, (a, b) in enumerate(pairs)
    ]
    counters = source.preparer.counters
    try:
        with progress("Gram matrix", len(tiles)) as advance:
            for future in distributed.as_completed(tiles, loop=client.loop):
                future.result()
                counters.add("tiles_computed")
                advance()
        for prepared, read in client.gather(counts):
            counters.add("samples_prepared", prepared)
            counters.add("samples_read", read)
    finally:
        client.cancel([*tiles, *counts, *batches.values()])

    if not {tile_name(*pair) for pair in pairs} <= source.store.shelf.names():
        raise OSError(
            f"the workers finished, but their tiles are not in {source.cache.folder}. "
            "The cache must be one folder that every worker sees under this path."
        )


def _store_features(settings: Settings, samples: Samples) -> tuple[Samples, tuple[int, int]]:
    kernel, cache, dtype, budget = settings
    with serial():  # Dask runs one task per core
        source = Computed(kernel, samples, samples, cache, dtype, budget)
        source.self_similarities(0)
    counters = source.preparer.counters
    return samples, (counters.samples_prepared, counters.samples_read)


def _counts_of(batch: Any) -> Any:
    return batch[1]


def _store_tile(settings: Settings, rows: Any, columns: Any) -> None:
    kernel, cache, dtype, budget = settings
    with serial():
        Computed(kernel, rows[0], (columns or rows)[0], cache, dtype, budget).fill()
