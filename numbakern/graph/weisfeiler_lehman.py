"""The Weisfeiler-Lehman subtree kernel (Shervashidze and others, 2011)."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from numbakern.features.hashing import Key, combine
from numbakern.features.table import Features
from numbakern.features.tally import Tally, add
from numbakern.features.weights import lane_edges
from numbakern.graph.graphs import Graphs
from numbakern.graph.kernel import MAX_DEPTH, GraphKernel
from numbakern.graph.roots import Adjacency, RootCounter, adjacency, arc_label
from numbakern.graph.subtrees import Sighting, Subtree, spell, spell_arc
from numbakern.runtime.checks import check_integer
from numbakern.runtime.compiled import Parallel, inlined, jit
from numbakern.runtime.memory import require_memory
from numbakern.runtime.types import Array
from numbakern.samples import starts_of


@inlined
def _multiset(arcs: Adjacency, vertex: int, colours: Array) -> Key:
    total = np.uint64(0)
    for arc in range(arcs.indptr[vertex], arcs.indptr[vertex + 1]):
        total += combine(arc_label(arcs, arc), colours[arcs.neighbors[arc]])
    return total


@Parallel
@jit
def _recolour(
    lane: int, edges: Array, out: Adjacency, into: Adjacency, directed: bool, old: Array, new: Array
) -> None:
    for vertex in range(edges[lane], edges[lane + 1]):
        after = _multiset(out, vertex, old)
        before = _multiset(into, vertex, old) if directed else after
        new[vertex] = combine(combine(old[vertex], after), before)


@inlined
def _count_colours(graph: Adjacency, root: int, tally: Tally, scratch: int, colours: Array) -> int:
    for level in range(len(colours)):
        add(tally, colours[level, graph.first + root], 1.0, 0.0)
    return len(colours)


_count = RootCounter(_count_colours)


def _arcs_both_ways(graphs: Graphs, edge_labels: bool) -> tuple[Adjacency, Adjacency]:
    """The batch as one graph: its arcs by source, and by target."""
    firsts = np.repeat(graphs._offsets[:-1], np.diff(graphs._indptr[graphs._offsets]))
    out = adjacency(graphs, edge_labels)
    out = out._replace(
        indptr=out.indptr.copy(),
        neighbors=out.neighbors + firsts.astype(np.uint32),
        arc_labels=out.arc_labels.copy(),
    )
    if not graphs.directed:
        return out, out
    order = np.argsort(out.neighbors)
    return out, out._replace(
        indptr=starts_of(np.bincount(out.neighbors, minlength=len(out.labels))).view(np.uint64),
        neighbors=(graphs._sources() + firsts)[order].astype(np.uint32),
        arc_labels=out.arc_labels[order] if len(out.arc_labels) else out.arc_labels,
    )


class WeisfeilerLehmanKernel(GraphKernel):
    """Counts vertex colours over the rounds 0 to `height` of colour refinement.

    With ``similarity="intersection"`` it is the WL optimal assignment kernel. A directed graph's
    in- and out-neighbours are two multisets. ``edge_labels=True`` pairs each neighbour with its
    arc's label. See `TreeContextKernel` for the other parameters.
    """

    version = 1

    def __init__(
        self,
        height: int = 5,
        edge_labels: bool = False,
        counts: str = "raw",
        similarity: str = "dot",
        normalize: bool = True,
    ) -> None:
        self.height = height
        self.edge_labels = edge_labels
        self.counts = counts
        self.similarity = similarity
        self.normalize = normalize

    def check(self, X: Any) -> Graphs:
        check_integer("height", self.height, high=MAX_DEPTH)
        return super().check(X)

    def extract(self, samples: Graphs) -> Features:
        return _count(samples, self._colours(samples), remedy=self._remedy)

    @property
    def _remedy(self) -> str:
        return f"Lower the height, now {self.height}."

    def _colours(self, graphs: Graphs) -> Array:
        """One row per round, and one column per vertex."""
        shape = int(self.height) + 1, len(graphs._labels)
        require_memory(8 * shape[0] * shape[1], "colouring these graphs", self._remedy)
        colours, edges = np.empty(shape, np.uint64), lane_edges(graphs._indptr)
        colours[0] = graphs._labels
        out, into = _arcs_both_ways(graphs, self.edge_labels)
        for old, new in pairwise(colours):
            _recolour(len(edges) - 1, edges, out, into, graphs.directed, old, new)
        return colours

    def _sightings(self, graph: Graphs) -> Iterator[Sighting]:
        out, into = _arcs_both_ways(graph, self.edge_labels)
        ways = [("→", out), ("←", into)] if graph.directed else [("", out)]
        labels = [spell(label) for label in graph[0].labels]
        trees: list[Subtree] = []
        for level, colours in enumerate(self._colours(graph).tolist()):
            below, trees = trees, [Subtree(vertex, label) for vertex, label in enumerate(labels)]
            for tree, colour in zip(trees, colours, strict=True):
                for arrow, arcs in ways if level else []:
                    for arc in range(*arcs.indptr[tree.vertex : tree.vertex + 2]):
                        text = graph._texts.get(arc_label(arcs, arc), "")
                        tree.branches.append((arrow + spell_arc(text), below[arcs.neighbors[arc]]))
                yield Sighting(colour, 1.0, tree, None, f" in round {level}")
