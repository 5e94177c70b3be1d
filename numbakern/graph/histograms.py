"""Counts of labels."""

from numbakern.features.table import Features
from numbakern.features.tally import Tally, add
from numbakern.graph.graphs import Graphs
from numbakern.graph.kernel import GraphKernel
from numbakern.graph.roots import Adjacency, RootCounter, arc_label
from numbakern.runtime.compiled import inlined


@inlined
def _count_labels(graph: Adjacency, root: int, tally: Tally, scratch: int, of_arcs: bool) -> int:
    if not of_arcs:
        add(tally, graph.labels[root], 1.0, 0.0)
        return 1
    for arc in range(graph.indptr[root], graph.indptr[root + 1]):
        add(tally, arc_label(graph, arc), 1.0, 0.0)
    return 4


_count = RootCounter(_count_labels)


class VertexHistogramKernel(GraphKernel):
    """Counts vertex labels. See `TreeContextKernel` for the parameters."""

    version = 1

    def extract(self, samples: Graphs) -> Features:
        return _count(samples, False)


class EdgeHistogramKernel(GraphKernel):
    """Counts the labels of arcs, so an undirected edge counts twice. Without labels, counts arcs.

    See `TreeContextKernel` for the parameters.
    """

    version = 1

    def extract(self, samples: Graphs) -> Features:
        return _count(samples, True, edge_labels=True)
