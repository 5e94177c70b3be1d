"""The Tree Context Kernel and the ODD kernel (Navarin, Sperduti and Tesselli, 2015)."""

from abc import abstractmethod
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np

from numbakern.features.hashing import combine, mix
from numbakern.features.table import Features
from numbakern.features.tally import Tally, add, add_family
from numbakern.graph.dag import Dag, grow_subtrees, new_dag, repeats, visit_dag
from numbakern.graph.graphs import Graphs
from numbakern.graph.kernel import MAX_DEPTH, GraphKernel
from numbakern.graph.roots import Adjacency, RootCounter, adjacency
from numbakern.graph.subtrees import Sighting, Subtree, spell, spell_arc
from numbakern.runtime.checks import check_flag, check_integer
from numbakern.runtime.compiled import inlined

NO_CONTEXT = np.uint64(0x6A09E667F3BCC909)
AS_CONTEXT = np.uint64(0xBB67AE8584CAA73B)


@inlined
def count_contexts(dag: Dag, level: int, nodes: int, tally: Tally) -> None:
    """TCK: the root's tree with no context, and each child's subtree within its parent's."""
    add(tally, combine(NO_CONTEXT, dag.key[0]), 1.0, dag.size[0])
    stop = np.uint64(0)
    for parent in dag.growing[: nodes if level else 0]:
        first, stop = stop, stop + np.uint64(dag.children[parent])
        key, count = combine(AS_CONTEXT, dag.key[parent]), dag.paths[parent]
        count *= repeats(dag, parent, level)
        add_family(tally, key, count, dag.branch[first:stop], dag.branch_size[first:stop])


@inlined
def count_subtrees(dag: Dag, level: int, nodes: int, tally: Tally) -> None:
    """ODD: each node's subtree, once however many paths lead to it."""
    for node in dag.growing[:nodes]:
        add(tally, mix(dag.key[node]), float(repeats(dag, node, level)), dag.size[node])


@inlined
def _count_root(
    graph: Adjacency, root: int, tally: Tally, dag: Dag, height: int, tck: bool, odd: bool
) -> int:
    nodes, arcs = visit_dag(graph, root, height, dag)
    steps = 0
    for level in range(dag.height[0] + 1):
        if level:
            nodes, arcs = grow_subtrees(graph, dag, level, nodes, arcs)
        if tck:
            count_contexts(dag, level, nodes, tally)
        if odd:
            count_subtrees(dag, level, nodes, tally)
        steps += arcs
    return steps + dag.scanned[0]  # type: ignore[no-any-return]


_count = RootCounter(_count_root, new_dag)


class TreeKernel(GraphKernel):
    """Counts subtrees of the shortest-path DAG around each vertex."""

    height: int

    @property
    @abstractmethod
    def _counted(self) -> tuple[bool, bool]:
        """Whether subtrees are counted with their contexts, and whether without."""

    def check(self, X: Any) -> Graphs:
        check_integer("height", self.height, high=MAX_DEPTH)
        return super().check(X)

    def extract(self, samples: Graphs) -> Features:
        remedy = f"Lower the height, now {self.height}."
        return _count(
            samples, int(self.height), *self._counted, edge_labels=self.edge_labels, remedy=remedy
        )

    def _sightings(self, graph: Graphs) -> Iterator[Sighting]:
        """The steps of `_count_root`, keeping each subtree instead of only its key."""
        (tck, odd), labels = self._counted, [spell(label) for label in graph[0].labels]
        arrays = adjacency(graph, self.edge_labels)
        dag = new_dag(len(labels), len(arrays.neighbors))
        for root in range(len(labels)):
            nodes, arcs = visit_dag(arrays, root, int(self.height), dag)
            trees = [Subtree(vertex, labels[vertex]) for vertex in dag.vertex[:nodes].tolist()]
            for level in range(dag.height[0] + 1):
                if level:
                    nodes, arcs = grow_subtrees(arrays, dag, level, nodes, arcs)
                below, growing = trees.copy(), dag.growing[:nodes].tolist()
                for node in growing:
                    trees[node] = Subtree(below[node].vertex, below[node].label)
                times = {node: repeats(dag, node, level) for node in growing}
                whole = combine(NO_CONTEXT, dag.key[0])
                contexts = [Sighting(whole, 1, trees[0], None, " as root")]
                for parent, run in groupby(range(arcs if level else 0), dag.parent.item):
                    own = list(run)
                    ranks = {key: i for i, key in enumerate(sorted(set(dag.branch[own].tolist())))}
                    family = combine(AS_CONTEXT, dag.key[parent])
                    count = dag.paths[parent] * times[parent]
                    for arc in own:
                        child = below[dag.child[arc]]
                        text = spell_arc(graph._texts.get(dag.label.item(arc), ""))
                        trees[parent].branches.append((text, child))
                        key = (family + ranks[dag.branch.item(arc)]) % 2**64
                        contexts.append(Sighting(key, count, child, trees[parent], text))
                if tck:
                    yield from contexts
                if odd:
                    yield from (Sighting(mix(dag.key[n]), times[n], trees[n]) for n in growing)


class TreeContextKernel(TreeKernel):
    """Counts subtrees around each vertex, each paired with its parent's subtree, its context.

    A feature whose subtree has ``size`` nodes weighs ``lam ** (size / 2)``.

    Parameters
    ----------
    height : int
        The longest path from a root, in edges.
    lam : float
        Above 1, large subtrees weigh more; below 1, small ones do.
    with_odd : bool
        Also count subtrees without context, as `ODDKernel` does, in the same pass.
    edge_labels : bool
        Pair each child with the label of the edge to it. Off by default, because the paper's
        kernel ignores edge labels, and with them bond types.
    counts : {"raw", "log", "binary"}
        A count as it is, ``log(1 + count)``, or 1.
    similarity : {"dot", "intersection", "minmax"}
        Σ x·y, Σ min(x, y), or Σ min(x, y) / Σ max(x, y).
    normalize : bool
        Divide by ``sqrt(k(x, x) k(y, y))``.

    Examples
    --------
    >>> graphs = Graphs.from_edges([[(0, 1)], [(0, 1), (1, 2)]], labels=["ab", "aba"])
    >>> TreeContextKernel(height=1, normalize=False).gram(graphs)
    array([[ 6.,  7.],
           [ 7., 18.]])
    """

    version = 1

    def __init__(
        self,
        height: int = 3,
        lam: float = 1.0,
        with_odd: bool = False,
        edge_labels: bool = False,
        counts: str = "raw",
        similarity: str = "dot",
        normalize: bool = True,
    ) -> None:
        self.height = height
        self.lam = lam
        self.with_odd = with_odd
        self.edge_labels = edge_labels
        self.counts = counts
        self.similarity = similarity
        self.normalize = normalize

    @property
    def _counted(self) -> tuple[bool, bool]:
        return True, bool(self.with_odd)

    def check(self, X: Any) -> Graphs:
        check_flag("with_odd", self.with_odd)
        return super().check(X)


class ODDKernel(TreeKernel):
    """Counts subtrees around each vertex, without context. See `TreeContextKernel` for parameters.

    Edge labels are ignored unless ``edge_labels=True``.

    Examples
    --------
    >>> graphs = Graphs.from_edges([[(0, 1)], [(0, 1), (1, 2)]], labels=["ab", "aba"])
    >>> ODDKernel(height=1, normalize=False).gram(graphs)
    array([[10., 16.],
           [16., 30.]])
    """

    version = 1

    def __init__(
        self,
        height: int = 3,
        lam: float = 1.0,
        edge_labels: bool = False,
        counts: str = "raw",
        similarity: str = "dot",
        normalize: bool = True,
    ) -> None:
        self.height = height
        self.lam = lam
        self.edge_labels = edge_labels
        self.counts = counts
        self.similarity = similarity
        self.normalize = normalize

    @property
    def _counted(self) -> tuple[bool, bool]:
        return False, True
