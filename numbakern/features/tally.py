"""Counting features in compiled code: a hash table that appends to flat arrays."""

from typing import NamedTuple

import numpy as np

from numbakern.features.hashing import GOLDEN, Key
from numbakern.runtime.compiled import inlined, jit, jit_allocating
from numbakern.runtime.types import Array

FIRST = 1  # entry 0 is unused, so that a zeroed slot is free
_USED, _START, _BITS, _OVERFLOWED, _LISTED = range(5)


class Entries(NamedTuple):
    """See `Features`."""

    keys: Array
    counts: Array
    sizes: Array
    members: Array


def new_entries(lanes: int, capacity: int) -> Entries:
    shape = (lanes, capacity)
    return Entries(np.empty(shape, np.uint64), np.empty(shape), np.empty(shape), np.empty(shape))


def lane_entries(entries: Entries, lane: int, stop: int, listed: int = 0) -> Entries:
    keys, counts, sizes = (array[lane, FIRST:stop] for array in entries[:3])
    return Entries(keys, counts, sizes, entries.members[lane, :listed] if listed else np.empty(0))


class Tally(NamedTuple):
    """Open addressing over the current sample's entries.

    A slot that points to an earlier sample's entry counts as free, so nothing is ever reset.
    """

    keys: Array
    counts: Array
    sizes: Array
    members: Array
    slots: Array
    state: Array


@jit_allocating
def new_tally(entries: Entries, lane: int) -> Tally:
    capacity = entries.keys.shape[1]
    slots = np.empty(max(4 * capacity, 2**12), np.uint32)
    state = np.empty(16, np.int64)  # padded, so that no two lanes share a cache line
    state[_USED], state[_START], state[_BITS] = FIRST, FIRST, 11
    state[_OVERFLOWED] = state[_LISTED] = 0
    keys, counts, sizes, members = entries
    tally = Tally(keys[lane], counts[lane], sizes[lane], members[lane], slots, state)
    _double(tally.keys, slots, state)
    return tally


@jit
def add(tally: Tally, key: Key, count: float, size: float) -> None:
    """Count `count` more occurrences of the feature `key` in the current sample."""
    # A signed key would never equal its stored self. A float has lost bits, and `|` refuses it.
    key = np.uint64(key | key)
    keys, counts, sizes, _, slots, state = tally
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
def add_family(tally: Tally, key: Key, count: float, branches: Array, sizes: Array) -> None:
    """Count `count` more of every member. Members with equal `branches` are one feature.

    May sort the two arrays.
    """
    before = used(tally)
    add(tally, key, count, sizes[0])
    if (used(tally) == before) | (len(sizes) == 1):
        return
    members, position = tally.members, listed(tally)
    if position + len(sizes) >= len(members):
        tally.state[_OVERFLOWED] = 1
        return
    tally.sizes[before] = -1 - position
    if len(sizes) == 2:  # most families of molecules; branch-free, as the outcomes are random
        low, twins = branches[0] > branches[1], branches[0] == branches[1]
        members[position] = -2.0 if twins else sizes[np.uint64(low)]
        members[position + 1], members[position + 2] = sizes[np.uint64(not low)], 0
        tally.state[_LISTED] = position + 3
        return
    _shell_sort(branches, sizes)
    times = 1
    for i in range(len(sizes)):
        if i + 1 < len(sizes) and branches[i + 1] == branches[i]:
            times += 1
            continue
        members[position] = -times
        position += times > 1
        members[position] = sizes[i]
        position, times = position + 1, 1
    members[position], tally.state[_LISTED] = 0, position + 1


@inlined
def _shell_sort(keys: Array, values: Array) -> None:
    """Plain insertion for the usual few, and still quick for the branches of a hub."""
    gap = np.uint64(1)
    while 9 * gap < len(keys):
        gap = np.uint64(3) * gap + np.uint64(1)
    while gap:
        for i in range(gap, np.uint64(len(keys))):
            key, value, at = keys[i], values[i], i
            while at >= gap and keys[at - gap] > key:
                keys[at], values[at] = keys[at - gap], values[at - gap]
                at -= gap  # type: ignore[assignment]
            keys[at], values[at] = key, value
        gap //= np.uint64(3)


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
def listed(tally: Tally) -> int:
    """The end of the families' records."""
    return tally.state[_LISTED]  # type: ignore[no-any-return]


@inlined
def fullness(tally: Tally) -> float:
    return max(used(tally), listed(tally)) / len(tally.keys)


@inlined
def overflowed(tally: Tally) -> bool:
    """Whether `add` has dropped a feature for lack of room."""
    return tally.state[_OVERFLOWED] != 0  # type: ignore[no-any-return]
