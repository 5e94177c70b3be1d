"""Runs a compiled function on every vertex of a batch, on all cores, and gathers its features.

Threads get ranges of root vertices of about equal cost, so one huge graph is shared out like many
small ones. They work in short rounds, between which Ctrl-C is heard and memory is checked.
"""

from collections.abc import Callable
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np

from numbakern.features.pieces import concatenate, merge, take_members
from numbakern.features.table import Features
from numbakern.features.tally import (
    FIRST,
    Entries,
    Tally,
    fullness,
    lane_entries,
    listed,
    new_entries,
    new_tally,
    next_sample,
    overflowed,
    used,
)
from numbakern.graph.graphs import Graphs
from numbakern.runtime.compiled import Parallel, inlined, jit, jit_allocating, specialise
from numbakern.runtime.memory import require_memory
from numbakern.runtime.progress import progress
from numbakern.runtime.threads import stop_if_cancelled, thread_count
from numbakern.runtime.types import Array
from numbakern.samples import starts_of

_ROUND_STEPS = 2**23  # about a tenth of a second
_ROUND_ENTRIES = 2**21
_VERTICES_PER_THREAD = 500  # fewer are done before a second thread wakes
_ENTRY_BYTES = 48  # in a round: its key, count, size, slots and members
_NO_LABELS = np.frombuffer(b"", np.uint64)


class Adjacency(NamedTuple):
    """One graph in compiled code. Vertex ``v`` has the arcs ``indptr[v]:indptr[v + 1]``."""

    indptr: Array
    neighbors: Array  # by arc
    labels: Array  # by vertex
    arc_labels: Array  # read them with `arc_label`
    first: int  # the number of its vertex 0 among all vertices of the batch


@jit
def arc_label(graph: Adjacency, arc: int) -> Any:
    """The key of an arc's label, or 0 if the arcs have none or the kernel ignores them."""
    return graph.arc_labels[arc] if len(graph.arc_labels) else np.uint64(0)


def adjacency(graphs: Graphs, edge_labels: bool) -> Adjacency:
    """The arrays of a whole batch, which are those of its graph if it has just one."""
    keys = graphs._arc_labels if edge_labels and graphs._arc_labels is not None else _NO_LABELS
    return Adjacency(graphs._indptr.view(np.uint64), graphs._neighbors, graphs._labels, keys, 0)


class _Round(NamedTuple):
    ranges: Array  # per lane: its next root, which it advances, and the end of its range
    entries: Entries  # per lane
    stops: Array  # per lane: the ends of its entries and of its members
    lengths: Array  # per graph: its number of entries


@jit
def _no_scratch(vertices: int, arcs: int) -> int:
    return 0


class RootCounter:
    """Turns a compiled function of one root vertex into the extraction of a whole batch.

    Parameters
    ----------
    count_root : compiled ``(graph, root, tally, scratch, *parameters) -> steps``
        Calls `add` for each feature found from `root`, and returns roughly how many it tried.
    new_scratch : compiled ``(vertices, arcs) -> scratch``, optional
        Allocates one thread's working arrays, given the size of the largest graph.
    """

    def __init__(
        self, count_root: Callable[..., int], new_scratch: Callable[[int, int], Any] = _no_scratch
    ) -> None:
        loop = inlined(specialise(_count_roots, _count_root=count_root))
        lane = specialise(_run_lane, _new_scratch=new_scratch, _loop=loop)
        lane.__qualname__ += f"_{count_root.__name__}"
        self._run = Parallel(jit_allocating(lane))

    def __call__(
        self,
        graphs: Graphs,
        *parameters: Any,
        edge_labels: bool = False,
        remedy: str = "Use smaller graphs.",
    ) -> Features:
        """The features of every graph. `remedy` ends the error if they cannot fit in memory."""
        offsets, total = graphs._offsets, len(graphs._labels)
        batch = adjacency(graphs, edge_labels)
        lanes = min(thread_count(), total // _VERTICES_PER_THREAD + 1)
        capacity = min(16 * total // lanes + 4096, _ROUND_ENTRIES)
        lengths = np.zeros(len(graphs), np.int64)
        pieces: dict[int, Entries] = {}  # by first root: whole graphs, or a part of one graph
        held = 0
        pending = _split(graphs, 0, total, lanes)
        with progress("Counting features", total) as advance:
            while pending:
                stop_if_cancelled()
                # Merging, joining, weighing and sorting take about twice the room again.
                need = 2 * held + _ENTRY_BYTES * lanes * capacity
                require_memory(need, "counting the features of these graphs", remedy)
                active, pending = pending[:lanes], pending[lanes:]
                entries = new_entries(len(active), capacity)
                stops = np.full((len(active), 2), [FIRST, 0])
                work = _Round(np.array(active), entries, stops, lengths)
                self._run(len(active), offsets, batch, work, parameters)
                stuck = False
                for lane, (start, stop) in enumerate(active):
                    reached = int(work.ranges[lane, 0])
                    stuck |= reached == start
                    if reached > start:
                        pieces[start] = lane_entries(entries, lane, *stops[lane])
                        held += sum(array.nbytes for array in pieces[start])
                        advance(reached - start)
                    if reached < stop:
                        pending.append((reached, stop))
                if stuck or capacity < _ROUND_ENTRIES:  # one root may need more than any round
                    capacity = 4 * capacity if stuck else min(4 * capacity, _ROUND_ENTRIES)
                if 0 < len(pending) < lanes:
                    parts = lanes // len(pending)
                    pending = [part for whole in pending for part in _split(graphs, *whole, parts)]
        return _join(pieces, offsets, lengths)


def _split(graphs: Graphs, start: int, stop: int, parts: int) -> list[tuple[int, int]]:
    """Ranges of roots with about as many arcs and vertices, cut between graphs if one is near."""
    cuts = [start, stop]
    if parts > 1:
        costs = graphs._indptr[start:stop] + np.arange(stop - start)
        shares = np.linspace(costs[0], costs[-1], parts + 1)[1:-1]
        for cut in start + np.searchsorted(costs, shares):
            boundary = graphs._offsets[np.searchsorted(graphs._offsets, cut)]
            cuts.append(int(boundary if 8 * parts * (boundary - cut) < stop - start else cut))
    return list(pairwise(sorted({min(cut, stop) for cut in cuts})))


def _join(pieces: dict[int, Entries], offsets: Array, lengths: Array) -> Features:
    roots = sorted(pieces)
    waiting = [pieces.pop(root) for root in roots]
    members, ordered = take_members(waiting), []
    for graph, starts in groupby(offsets.searchsorted(roots, "right")):
        own = [waiting.pop(0) for _ in starts]
        if len(own) > 1:
            own = merge(own)
            lengths[graph - 1] = sum(len(piece.keys) for piece in own)
        ordered += own
    return concatenate(starts_of(lengths), ordered, members)


# Bound by `specialise`.
_count_root: Any = None
_new_scratch: Any = None
_loop: Any = None


def _run_lane(lane: int, offsets: Array, batch: Adjacency, work: _Round, parameters: Any) -> None:
    vertices, arcs = np.int64(0), np.uint64(0)  # a literal 0 would compile the scratch twice
    for graph in range(len(offsets) - 1):
        first, last = offsets[graph], offsets[graph + 1]
        if last > work.ranges[lane, 0] and first < work.ranges[lane, 1]:
            vertices = max(vertices, last - first)
            arcs = max(arcs, batch.indptr[last] - batch.indptr[first])
    tally = new_tally(work.entries, lane)
    _loop(lane, offsets, batch, work, tally, _new_scratch(vertices, np.int64(arcs)), parameters)


def _count_roots(
    lane: int,
    offsets: Array,
    batch: Adjacency,
    work: _Round,
    tally: Tally,
    scratch: Any,
    parameters: Any,
) -> None:
    """Count whole graphs, or else a part of one graph, until the round is over."""
    start, stop = work.ranges[lane, 0], work.ranges[lane, 1]
    steps = 0
    for number in range(len(offsets) - 1):
        first, last = offsets[number], offsets[number + 1]
        if last <= start:
            continue
        alone = first <= start
        if not alone and (last > stop or steps > _ROUND_STEPS or fullness(tally) > 1 / 2):
            return
        indptr, labels = batch.indptr[first : last + 1], batch.labels[first:last]
        graph = Adjacency(indptr, batch.neighbors, labels, batch.arc_labels, first)
        next_sample(tally)
        root = max(first, start)
        while root < min(last, stop) and steps < 2 * _ROUND_STEPS and fullness(tally) < 7 / 8:
            steps += 1 + _count_root(graph, root - first, tally, scratch, *parameters)
            root += 1
        if overflowed(tally) or (root < last and not alone):
            return  # this graph starts again in the next round
        work.lengths[number] = used(tally) - work.stops[lane, 0]
        work.ranges[lane, 0], work.stops[lane, 0] = root, used(tally)
        work.stops[lane, 1] = listed(tally)
        if first < start or root < last:
            return
