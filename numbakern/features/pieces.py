"""Putting together what several threads, or rounds, have counted."""

from collections.abc import Sequence

import numpy as np

from numbakern.features.hashing import GOLDEN, Key
from numbakern.features.table import Features
from numbakern.features.tally import (
    FIRST,
    Entries,
    Tally,
    add,
    lane_entries,
    new_entries,
    new_tally,
    used,
)
from numbakern.runtime.compiled import Parallel, inlined, jit, jit_allocating
from numbakern.runtime.threads import thread_count, thread_map
from numbakern.runtime.types import Array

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
    grouped = Entries(np.empty(total, np.uint64), np.empty(total), np.empty(total), np.empty(0))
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


def take_members(pieces: list[Entries]) -> list[Array]:
    """Take the members from the pieces, whose families then point into their concatenation."""
    members, offset = [piece.members for piece in pieces], 0
    for position, piece in enumerate(pieces):
        if offset and len(piece.members):
            _move_families(piece.sizes, offset)
        offset += len(piece.members)
        pieces[position] = piece._replace(members=np.empty(0))
    return members


@jit
def _move_families(sizes: Array, offset: int) -> None:
    for entry in range(len(sizes)):
        sizes[entry] -= offset * (sizes[entry] < 0)


def concatenate(starts: Array, pieces: list[Entries], members: Sequence[Array] = ()) -> Features:
    nothing = np.empty(0, np.uint64), np.empty(0), np.empty(0)
    columns = zip(nothing, *(piece[:3] for piece in pieces), strict=True)
    longest_first = [(np.empty(0), *members), *columns]
    joined, *entries = thread_map(np.concatenate, longest_first, threaded=starts[-1] > 2**19)
    return Features._make((starts, *entries, joined))
