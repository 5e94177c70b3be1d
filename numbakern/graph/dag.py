"""The DAG of shortest paths from a root, and the keys of its unfolded subtrees."""

from typing import NamedTuple

import numpy as np

from numbakern.features.hashing import combine
from numbakern.graph.roots import Adjacency, arc_label
from numbakern.runtime.compiled import jit, jit_allocating
from numbakern.runtime.types import Array


class Dag(NamedTuple):
    """One thread's working arrays. Nodes are numbered as they are visited; the root is node 0."""

    node_of: Array  # by vertex: its node + 1, or 0 outside a visit
    # By node:
    vertex: Array
    depth: Array
    paths: Array  # the number of shortest paths from the root
    children: Array  # their number; the arcs to them are consecutive
    height: Array  # the longest path down
    key: Array  # of its subtree, cut at the current height
    size: Array  # of that subtree, unfolded
    growing: Array  # the nodes whose subtree reaches the current height
    # By arc, for the arcs of the growing nodes:
    parent: Array
    child: Array
    label: Array
    branch: Array  # the key of the child's subtree with the arc's label, as the parent holds it
    branch_size: Array
    scanned: Array  # [0] is the number of the graph's arcs that the last visit looked at


@jit_allocating
def new_dag(vertices: int, arcs: int) -> Dag:
    n, m = vertices + 16, arcs + 16  # room for one write too many, and between threads' arrays
    return Dag(
        np.zeros(n, np.uint32),
        np.empty(n, np.uint32),
        np.empty(n, np.int32),
        np.empty(n, np.float64),
        np.empty(n, np.uint32),
        np.empty(n, np.int32),
        np.empty(n, np.uint64),
        np.empty(n, np.float64),
        np.empty(n, np.uint32),
        np.empty(m, np.uint32),
        np.empty(m, np.uint32),
        np.empty(m, np.uint64),
        np.empty(m, np.uint64),
        np.empty(m, np.float64),
        np.empty(16, np.int64),
    )


@jit
def visit_dag(graph: Adjacency, root: int, height: int, dag: Dag) -> tuple[int, int]:
    """Visit breadth first, to depth `height`, and return the numbers of nodes and arcs.

    Every node's subtree starts as a leaf.
    """
    dag.vertex[0], dag.depth[0], dag.node_of[root] = root, 0, 1
    nodes, arcs, node = np.uint64(1), np.uint64(0), np.uint64(0)
    one, scanned = np.uint64(1), np.uint64(0)
    while node < nodes and dag.depth[node] < height:
        vertex, below, before = np.uint64(dag.vertex[node]), dag.depth[node] + 1, arcs
        for arc in range(graph.indptr[vertex], graph.indptr[vertex + one]):
            # Branch-free: write the node and the arc, then keep them only if they are new.
            neighbor = graph.neighbors[arc]
            known = np.uint64(dag.node_of[neighbor])
            child = known - one if known else nodes
            dag.vertex[nodes], dag.depth[nodes], dag.node_of[neighbor] = (
                neighbor,
                below,
                child + one,
            )
            nodes += np.uint64(known == 0)
            dag.parent[arcs], dag.child[arcs], dag.label[arcs] = node, child, arc_label(graph, arc)
            arcs += np.uint64(dag.depth[child] == below)
        dag.children[node] = arcs - before
        scanned += graph.indptr[vertex + one] - graph.indptr[vertex]
        node += one
    dag.scanned[0] = scanned

    for each in range(nodes):
        dag.node_of[dag.vertex[each]] = 0
        dag.paths[each], dag.height[each], dag.growing[each] = each == 0, 0, each
        dag.key[each], dag.size[each] = graph.labels[dag.vertex[each]], 1
    for down in range(arcs):
        dag.paths[dag.child[down]] += dag.paths[dag.parent[down]]
        up = arcs - one - down
        dag.height[dag.parent[up]] = max(dag.height[dag.parent[up]], dag.height[dag.child[up]] + 1)
    return np.int64(nodes), np.int64(arcs)  # type: ignore[return-value]


@jit
def grow_subtrees(graph: Adjacency, dag: Dag, level: int, nodes: int, arcs: int) -> tuple[int, int]:
    """Roll the subtree keys up from height ``level - 1`` to `level`.

    Takes and returns the numbers of growing nodes and arcs. A subtree that has reached its own
    height keeps its key, and drops out.
    """
    kept_arcs = kept_nodes = np.uint64(0)
    for arc in range(arcs):
        parent, child, label = dag.parent[arc], dag.child[arc], dag.label[arc]
        dag.parent[kept_arcs], dag.child[kept_arcs], dag.label[kept_arcs] = parent, child, label
        dag.branch[kept_arcs] = combine(label, dag.key[child])
        dag.branch_size[kept_arcs] = dag.size[child]
        kept_arcs += np.uint64(dag.height[parent] >= level)
    for position in range(nodes):
        node = dag.growing[position]
        dag.growing[kept_nodes] = node
        kept_nodes += np.uint64(dag.height[node] >= level)

    for node in dag.growing[:kept_nodes]:
        dag.key[node], dag.size[node] = graph.labels[dag.vertex[node]], 1
    for kept in range(kept_arcs):
        dag.key[dag.parent[kept]] += dag.branch[kept]
        dag.size[dag.parent[kept]] += dag.branch_size[kept]
    return np.int64(kept_nodes), np.int64(kept_arcs)  # type: ignore[return-value]


@jit
def repeats(dag: Dag, node: int, level: int) -> int:
    """In how many cuts of the DAG a node's subtree of height `level` occurs.

    Once it is complete, it occurs in every deeper cut too.
    """
    complete = dag.height[node] == level
    return 1 + complete * (dag.height[0] - dag.depth[node] - level)  # type: ignore[no-any-return]
