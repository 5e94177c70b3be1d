"""The shortest-path kernel (Borgwardt and Kriegel, 2005)."""

from numbakern.features.hashing import combine, mix
from numbakern.features.table import Features
from numbakern.features.tally import Tally, add
from numbakern.graph.graphs import Graphs
from numbakern.graph.kernel import GraphKernel
from numbakern.graph.roots import Adjacency, RootCounter
from numbakern.graph.search import Search, new_search, reach
from numbakern.runtime.compiled import inlined


@inlined
def _count_paths(graph: Adjacency, root: int, tally: Tally, search: Search) -> int:
    reached, start = reach(graph, root, len(graph.labels), search), mix(graph.labels[root])
    for i in range(1, reached):
        ends = start + graph.labels[search.vertices[i]]
        add(tally, combine(ends, search.distances[i]), 1.0, 0.0)
    return 2 * reached


_count = RootCounter(_count_paths, new_search)


class ShortestPathKernel(GraphKernel):
    """Counts (label, label, distance) over ordered pairs of distinct, connected vertices.

    Time grows with the square of a connected graph's size, but memory only with the number of
    distinct triples. See `TreeContextKernel` for the parameters.
    """

    version = 1

    def extract(self, samples: Graphs) -> Features:
        return _count(samples, remedy="Use fewer distinct labels, or NSPDKernel with a distance.")
