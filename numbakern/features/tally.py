"""Counting features in compiled code: a hash table that appends to flat arrays."""

from typing import NamedTuple

import numpy as np

from numbakern.features.hashing import GOLDEN, Key
from numbakern.runtime.compiled import Parallel, inlined, jit, jit_allocating
from numbakern.runtime.threads import thread_count, thread_map
from numbakern.runtime.types import Array

FIRST = 1  # entry 0 is unused, so that a zeroed slot is free
_USED, _START, _BITS, _OVERFLOWED = range(4)


class Entries(NamedTuple):
    keys: Array
    counts: Array
    sizes: Array


def new_entries(lanes: int, capacity: int) -> Entries:
    shape = (lanes, capacity)
    return Entries(np.empty(shape, np.uint64), np.empty(shape), np.empty(shape))


def lane_entries(entries: Entries, lane: int, stop: int) -> Entries:
    return Entries(*(array[lane, FIRST:stop] for array in entries))


class Tally(NamedTuple):
    """Open addressing over the current sample's entries.

    A slot that points to an earlier sample's entry counts as free, so nothing is ever reset.
    """

    keys: Array
    counts: Array
    sizes: Array
    slots: Array
    state: Array


@jit_allocating
def new_tally(entries: Entries, lane: int) -> Tally:
    capacity = entries.keys.shape[1]
    slots = np.empty(max(4 * capacity, 2**12), np.uint32)
    state = np.empty(16, np.int64)  # padded, so that no two lanes share a cache line
    state[_USED], state[_START], state[_BITS], state[_OVERFLOWED] = FIRST, FIRST, 11, 0
    tally = Tally(entries.keys[lane], entries.counts[lane], entries.sizes[lane], slots, state)
    _double(tally.keys, slots, state)
    return tally


@jit
def add(tally: Tally, key: Key, count: float, size: float) -> None:
    """Count `count` more occurrences of the feature `key` in the current sample."""
    keys, counts, sizes, slots, state = tally
    mask = np.uint64((1 << state[_BITS]) - 1)
    slot = (key * GOLDEN >> np.uint64(32)) & mask
    while slots[slot] >= state[_START]:
        entry = slots[slot]
        if keys[entry] == key:
            counts[entry] += count
            return
        slot = (slot + np.uint64(1)) & mask
    new = np.uint64(state[_USED])
    if state[_USED] == len(keys):
        state[_OVERFLOWED] = 1
        return
    slots[slot], keys[new], counts[new], sizes[new] = new, key, count, size
    state[_USED] += 1
    if 4 * (state[_USED] - state[_START]) > np.int64(mask) and 2 << state[_BITS] <= len(slots):
        _double(keys, slots, state)


@inlined
def _double(keys: Array, slots: Array, state: Array) -> None:
    state[_BITS] += 1
    mask = np.uint64((1 << state[_BITS]) - 1)
    for position in range(1 << state[_BITS]):
        slots[position] = 0
    for entry in range(state[_START], state[_USED]):
        slot = (keys[entry] * GOLDEN >> np.uint64(32)) & mask
        while slots[slot]:
            slot = (slot + np.uint64(1)) & mask
        slots[slot] = entry


@inlined
def next_sample(tally: Tally) -> None:
    tally.state[_START] = tally.state[_USED]


@inlined
def used(tally: Tally) -> int:
    return tally.state[_USED]  # type: ignore[no-any-return]


@inlined
def overflowed(tally: Tally) -> bool:
    """Whether `add` has dropped a feature for lack of room."""
    return tally.state[_OVERFLOWED] != 0  # type: ignore[no-any-return]


_SHARE = 2**19  # entries that one lane merges at a time, so that its table stays in cache


def merge(pieces: list[Entries]) -> list[Entries]:
    """Sum the counts of a sample that was counted in pieces. Each key is in one result.

    Empties `pieces`.
    """
    total = sum(len(piece.keys) for piece in pieces)
    lanes = thread_count()
    shares = lanes * (total // (lanes * _SHARE) + 1)
    # Group each piece's entries by share; a key falls in the same share in every piece.
    edges = np.cumsum([0, *(len(piece.keys) for piece in pieces)])
    grouped = Entries(np.empty(total, np.uint64), np.empty(total), np.empty(total))
    bounds = np.empty((len(pieces), shares + 1), np.int64)
    thread_map(
        lambda i: _group(pieces[i], grouped, edges[i], bounds[i]),
        range(len(pieces)),
        threaded=total > 2**16,
    )
    pieces.clear()  # so that the results can take their memory
    capacity = int(np.diff(bounds).sum(axis=0).max()) + FIRST
    merged = []
    for first in range(0, shares, lanes):
        entries, stops = new_entries(lanes, capacity), np.empty(lanes, np.int64)
        _merge_share(lanes, grouped, bounds, first, entries, stops)
        merged += [lane_entries(entries, lane, stops[lane]) for lane in range(lanes)]
    return merged


@jit_allocating
def _group(piece: Entries, grouped: Entries, start: int, bounds: Array) -> None:
    shares = np.uint64(len(bounds) - 1)
    cursors = np.zeros(len(bounds), np.int64)
    for key in piece.keys:
        cursors[_share_of(key, shares)] += 1
    for share in range(len(bounds)):
        bounds[share] = start
        start += cursors[share]
        cursors[share] = bounds[share]
    for entry, key in enumerate(piece.keys):
        own = _share_of(key, shares)
        target = cursors[own]
        cursors[own] += 1
        grouped.keys[target] = key
        grouped.counts[target] = piece.counts[entry]
        grouped.sizes[target] = piece.sizes[entry]


@inlined
def _share_of(key: Key, shares: Key) -> Key:
    return (key * GOLDEN >> np.uint64(32)) * shares >> np.uint64(32)


@Parallel
@jit_allocating
def _merge_share(
    lane: int, grouped: Entries, bounds: Array, first: int, entries: Entries, stops: Array
) -> None:
    tally = new_tally(entries, lane)
    for piece in range(len(bounds)):
        _add_all(tally, grouped, bounds[piece, first + lane], bounds[piece, first + lane + 1])
    stops[lane] = used(tally)


@inlined
def _add_all(tally: Tally, entries: Entries, start: int, stop: int) -> None:
    for entry in range(start, stop):
        add(tally, entries.keys[entry], entries.counts[entry], entries.sizes[entry])


def concatenate(pieces: list[Entries]) -> Entries:
    nothing = Entries(np.empty(0, np.uint64), np.empty(0), np.empty(0))
    columns = list(zip(nothing, *pieces, strict=True))
    threaded = sum(len(piece.keys) for piece in pieces) > 2**20
    return Entries(*thread_map(np.concatenate, columns, threaded=threaded))
