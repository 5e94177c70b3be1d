"""`Graphs` from other objects in memory. No library is imported just to recognise its objects."""

from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import Any

import numpy as np

from numbakern.graph.building import GraphList
from numbakern.graph.graphs import Graphs
from numbakern.graph.view import Graph
from numbakern.runtime.checks import check_flag, check_integer
from numbakern.samples import as_list


def as_graphs(X: Any) -> Graphs:
    """What a graph kernel makes of its input."""
    if isinstance(X, Graphs):
        return X
    items = as_list(X, "graphs")
    if items and all(isinstance(item, Graph) for item in items):
        runs = groupby(items, key=lambda graph: graph._graphs)
        parts = [whole.take(np.array([graph._row for graph in run])) for whole, run in runs]
        return parts[0] if len(parts) == 1 else Graphs.concatenate(parts)
    if items and hasattr(items[0], "GetAtoms"):
        return Graphs.from_rdkit(items)
    for position, item in enumerate(items):
        if not isinstance(item, Graph) and not _is_networkx(item):
            raise TypeError(
                f"a graph kernel needs graphs, but sample {position} is of type "
                f"{type(item).__name__}. Pass Graphs, from read_graphs or a Graphs.from_… method, "
                "or a list of NetworkX graphs or RDKit molecules."
            )
    if any(isinstance(item, Graph) for item in items):
        return Graphs.concatenate(as_graphs([item]) for item in items)
    # Other attributes and no "label" is ambiguous, and `from_networkx` then says what it found.
    bare = not any(data for graph in items for _, data in graph.nodes(data=True))
    edges = (data for graph in items for *_, data in graph.edges(data=True))
    edge_label = "label" if any("label" in data for data in edges) else None
    return from_networkx(items, None if bare else "label", edge_label)


def one_graph(graph: Any) -> Any:
    """Where one graph is expected, a batch of one will do."""
    if isinstance(graph, Graphs) and len(graph) != 1:
        raise ValueError(f"expected one graph, such as graphs[0], but got {len(graph)}")
    return graph[0] if isinstance(graph, Graphs) else graph


def _is_networkx(item: Any) -> bool:
    return hasattr(item, "is_multigraph") and hasattr(item, "nodes")


def from_edges(
    edges: Any, labels: Any, edge_labels: Any, directed: bool, n_vertices: Any, names: Any
) -> Graphs:
    check_flag("directed", directed)
    edges = as_list(edges, "edge lists, one per graph")
    columns = zip(
        edges,
        per_graph(labels, "labels", len(edges)),
        per_graph(edge_labels, "edge_labels", len(edges)),
        per_graph(n_vertices, "n_vertices", len(edges)),
        strict=True,
    )
    graphs = GraphList()
    for graph, (pairs, own_labels, own_edge_labels, size) in enumerate(columns):
        ends = _ends(pairs, graph)
        own_labels = label_list(own_labels, graph)
        if size is None:
            size = max(ends, default=-1) + 1 if own_labels is None else len(own_labels)
        check_integer(f"the number of vertices of graph {graph}", size)
        graphs.add(int(size), ends, own_labels, label_list(own_edge_labels, graph))
    return graphs.build(directed=directed, names=names)


def per_graph(values: Any, name: str, count: int) -> list[Any]:
    listed = [None] * count if values is None else as_list(values, f"{name}, one per graph")
    if len(listed) != count:
        raise ValueError(f"{name} has {len(listed)} entries for {count} graphs")
    return listed


def label_list(labels: Any, graph: int) -> list[Any] | None:
    if labels is None:
        return None
    if isinstance(labels, Mapping | set) or not isinstance(labels, Iterable):
        raise TypeError(f"graph {graph}: expected a list of labels, not {type(labels).__name__}")
    return list(labels.tolist() if hasattr(labels, "tolist") else labels)


def _ends(pairs: Any, graph: int) -> list[int]:
    problem = f"graph {graph}: edges must be a list of pairs of vertex numbers"
    try:
        array = np.asarray(pairs if hasattr(pairs, "shape") else list(pairs))
    except (TypeError, ValueError) as error:
        raise ValueError(problem) from error
    if array.size == 0:
        return []
    if array.ndim != 2 or array.shape[1] != 2 or array.dtype.kind not in "iuf":
        raise ValueError(f"{problem}, and `edges` holds one such list per graph")
    valid = (array == np.floor(array)) & (np.abs(array) < 2**53)
    if not valid.all():
        raise ValueError(f"{problem}, but one has the end {array[~valid][0]}")
    return array.astype(np.int64).ravel().tolist()


def from_networkx(graphs: Any, label: str | None, edge_label: str | None) -> Graphs:
    items = as_list(graphs, "graphs")
    for position, graph in enumerate(items):
        if not _is_networkx(graph):
            raise TypeError(f"graph {position} is a {type(graph).__name__}, not a NetworkX graph")
    directed = any(graph.is_directed() for graph in items)
    collected = GraphList()
    for position, graph in enumerate(items):
        add_networkx(collected, graph, label, edge_label, directed, f"graph {position}")
    names = [graph.name for graph in items]
    return collected.build(directed=directed, names=names if all(names) else None)


def add_networkx(
    graphs: GraphList, graph: Any, label: Any, edge_label: Any, directed: bool, place: str
) -> None:
    if directed and not graph.is_directed():
        graph = graph.to_directed(as_view=True)
    numbers = {vertex: number for number, vertex in enumerate(graph)}
    edges = [((source, target), data) for source, target, data in graph.edges(data=True)]
    graphs.add(
        len(numbers),
        [numbers[end] for edge, _ in edges for end in edge],
        _attribute(graph.nodes(data=True), label, f"{place}, vertex", "label"),
        _attribute(edges, edge_label, f"{place}, edge", "edge_label"),
    )


def _attribute(items: Any, name: str | None, place: str, option: str) -> list[Any] | None:
    if name is None:
        return None
    for item, data in items:
        if name not in data:
            raise ValueError(
                f"{place} {item!r} has no attribute {name!r}; it has {list(data) or 'none'}. "
                f"Name the attribute with {option}=, or pass {option}=None for no labels."
            )
    return [data[name] for _, data in items]
