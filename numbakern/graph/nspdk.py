"""The neighbourhood subgraph pairwise distance kernel (Costa and De Grave, 2010)."""

import math
from typing import Any, NamedTuple

import numpy as np

from numbakern.features.hashing import Key, combine
from numbakern.features.table import Features
from numbakern.features.tally import Tally, add
from numbakern.graph.graphs import Graphs
from numbakern.graph.kernel import GraphKernel
from numbakern.graph.roots import Adjacency, RootCounter, arc_label
from numbakern.graph.search import Search, new_search, reach
from numbakern.runtime.checks import check_integer
from numbakern.runtime.compiled import inlined, jit, jit_allocating
from numbakern.runtime.memory import TooLargeError, require_memory
from numbakern.runtime.types import Array

MAX_NEIGHBOURHOOD = 5000  # vertices; coding one takes all distances within it


class _Scratch(NamedTuple):
    around: Search  # from the root
    within: Search  # from each vertex of its neighbourhood
    codes: Array  # by vertex


@jit_allocating
def _new_scratch(vertices: int, arcs: int) -> _Scratch:
    return _Scratch(new_search(vertices, 0), new_search(vertices, 0), np.empty(vertices, np.uint64))


@inlined
def _fence(graph: Adjacency, inside: Array, seen: Array, closed: bool) -> None:
    """Block, or unblock, the vertices next to a neighbourhood."""
    for vertex in inside:
        for arc in range(graph.indptr[vertex], graph.indptr[vertex + 1]):
            seen[graph.neighbors[arc]] = closed
    for vertex in inside:
        seen[vertex] = False


@inlined
def _subgraph_code(graph: Adjacency, size: int, scratch: _Scratch) -> Key:
    """Of the first `size` vertices around the root, and the arcs among them."""
    inside, within, codes = scratch.around.vertices[:size], scratch.within, scratch.codes
    _fence(graph, inside, within.seen, True)
    for position, vertex in enumerate(inside):
        others = np.uint64(0)
        for i in range(reach(graph, np.int64(vertex), size, within)):  # type: ignore[arg-type]
            others += combine(graph.labels[within.vertices[i]], within.distances[i])
        codes[vertex] = combine(others, scratch.around.distances[position])
    arcs = np.uint64(0)
    for vertex in inside:
        for arc in range(graph.indptr[vertex], graph.indptr[vertex + 1]):
            if not within.seen[graph.neighbors[arc]]:
                ends = combine(codes[vertex], codes[graph.neighbors[arc]])
                arcs += combine(ends, arc_label(graph, arc))
    _fence(graph, inside, within.seen, False)
    return combine(codes[inside[0]], arcs)


@inlined
def _code_root(
    graph: Adjacency, root: int, tally: Tally, scratch: _Scratch, codes: Array, refused: Array
) -> int:
    """Fill in the codes of the root's neighbourhoods, one per radius."""
    own = codes[graph.first + root]
    reached = 0 if refused[0] else reach(graph, root, len(own) - 1, scratch.around)
    if reached > MAX_NEIGHBOURHOOD or refused[0]:
        refused[0] = True
        return 0
    size = 0
    for radius in range(len(own)):
        before = size
        while size < reached and scratch.around.distances[size] <= radius:
            size += 1
        own[radius] = _subgraph_code(graph, size, scratch) if size > before else own[radius - 1]
    return 3 * reached**2


@inlined
def _count_pairs(
    graph: Adjacency, root: int, tally: Tally, search: Search, codes: Array, distance: int
) -> int:
    """A feature's size holds the number of its (radius, distance) block."""
    reached, ours = reach(graph, root, distance, search), codes[graph.first + root]
    for i in range(reached):
        theirs = codes[graph.first + search.vertices[i]]
        for radius in range(len(ours)):
            block = radius * (distance + 1) + search.distances[i]
            add(tally, combine(combine(ours[radius], block), theirs[radius]), 1.0, float(block))
    return reached * len(ours)


@jit
def _scale_blocks(features: Features, amounts: Array, norms: Array, out: Array) -> None:
    for sample in range(len(features.starts) - 1):
        start, stop = np.uint64(features.starts[sample]), np.uint64(features.starts[sample + 1])
        for block in range(len(norms)):
            norms[block] = 0.0
        for entry in range(start, stop):
            norms[np.uint32(features.sizes[entry])] += amounts[entry] ** 2
        for block in range(len(norms)):
            norms[block] = 1 / math.sqrt(norms[block])
        for entry in range(start, stop):
            out[entry] = amounts[entry] * norms[np.uint32(features.sizes[entry])]


_code = RootCounter(_code_root, _new_scratch)
_count = RootCounter(_count_pairs, new_search)


class NSPDKernel(GraphKernel):
    """Counts pairs of neighbourhood subgraphs of one radius whose roots are a distance apart.

    Each (radius, distance) block of the features is scaled to unit length, also without
    `normalize`. See `TreeContextKernel` for the other parameters.

    Parameters
    ----------
    radius, distance : int
        The largest of each; all smaller ones count too.
    edge_labels : bool
    """

    version = 1

    def __init__(
        self,
        radius: int = 3,
        distance: int = 4,
        edge_labels: bool = True,
        counts: str = "raw",
        similarity: str = "dot",
        normalize: bool = True,
    ) -> None:
        self.radius = radius
        self.distance = distance
        self.edge_labels = edge_labels
        self.counts = counts
        self.similarity = similarity
        self.normalize = normalize

    def check(self, X: Any) -> Graphs:
        check_integer("radius", self.radius, high=1000)
        check_integer("distance", self.distance, high=1000)
        return super().check(X)

    def extract(self, samples: Graphs) -> Features:
        remedy = f"Lower the radius, now {self.radius}, or the distance, now {self.distance}."
        shape = len(samples._labels), self.radius + 1
        require_memory(8 * shape[0] * shape[1], "coding these neighbourhoods", remedy)
        codes, refused = np.empty(shape, np.uint64), np.zeros(1, bool)
        _code(samples, codes, refused, edge_labels=self.edge_labels)
        if refused[0]:
            raise TooLargeError(
                f"a neighbourhood has over {MAX_NEIGHBOURHOOD:,} vertices, which is NSPDK's limit. "
                f"Lower the radius, now {self.radius}."
            )
        return _count(samples, codes, int(self.distance), remedy=remedy)

    def _amounts(self, features: Features) -> Array:
        blocks, out = int(features.sizes.max(initial=0)) + 1, np.empty(len(features.keys))
        _scale_blocks(features, super()._amounts(features), np.empty(blocks), out)
        return out
