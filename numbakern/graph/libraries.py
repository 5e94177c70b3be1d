"""`Graphs` from other libraries' objects. None of those libraries is imported, but for RDKit."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy.sparse

from numbakern.graph.building import GraphList
from numbakern.graph.convert import from_edges
from numbakern.graph.graphs import Graphs
from numbakern.graph.molecules import MoleculeList
from numbakern.samples import as_list


def from_rdkit(molecules: Any, hydrogens: bool, atom_label: str) -> Graphs:
    graphs, names = MoleculeList(hydrogens, atom_label), []
    with graphs.quiet():
        for position, molecule in enumerate(as_list(molecules, "molecules")):
            if isinstance(molecule, str):
                try:
                    graphs.add_smiles(molecule.strip())
                except ValueError as error:
                    raise ValueError(f"molecule {position}: {error}") from None
                names.append(molecule)
            elif isinstance(molecule, graphs.chem.Mol):
                graphs.add_molecule(molecule)
                names.append(molecule.HasProp("_Name") and molecule.GetProp("_Name"))
            else:
                hint = "; RDKit gives None for what it cannot read" * (molecule is None)
                raise TypeError(f"molecule {position} is {molecule!r}, not a Mol or SMILES{hint}")
    return graphs.build(directed=False, names=[name or i for i, name in enumerate(names)])


def from_adjacency(matrices: Any, labels: Any, edge_labels: bool, directed: bool | None) -> Graphs:
    if getattr(matrices, "ndim", None) == 2:
        raise TypeError("expected a sequence of adjacency matrices; put one matrix in a list")
    arcs = [_arcs(matrix, i) for i, matrix in enumerate(as_list(matrices, "adjacency matrices"))]
    edges = [np.transpose(matrix.coords) for matrix in arcs]
    values = [matrix.data for matrix in arcs] if edge_labels else None
    sizes = [matrix.shape[0] for matrix in arcs]
    return _settle(from_edges(edges, labels, values, directed is not False, sizes, None), directed)


def _arcs(matrix: Any, position: int) -> Any:
    matrix = matrix if scipy.sparse.issparse(matrix) else np.asarray(matrix)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or matrix.dtype.kind not in "biuf":
        raise ValueError(
            f"graph {position}: an adjacency matrix is square and numeric, but this one has the "
            f"shape {matrix.shape} and the type {matrix.dtype}"
        )
    arcs = scipy.sparse.coo_array(matrix.astype(float))
    arcs.sum_duplicates()
    arcs.eliminate_zeros()
    if not np.isfinite(arcs.data).all():
        raise ValueError(f"graph {position}: the adjacency matrix has NaN or infinite entries")
    return arcs


def _settle(graphs: Graphs, directed: bool | None) -> Graphs:
    """Without a word from the user, graphs in which every arc has its reverse are undirected."""
    if directed is not None:
        return graphs
    firsts = np.repeat(graphs._offsets[:-1], np.diff(graphs._indptr[graphs._offsets]))
    sources, targets, keys = (
        graphs._sources() + firsts,
        graphs._neighbors + firsts,
        graphs._arc_keys(),
    )
    order = np.lexsort((sources, targets))
    pairs = (sources, targets[order]), (targets, sources[order]), (keys, keys[order])
    return dataclasses.replace(graphs, directed=not all(np.array_equal(*pair) for pair in pairs))


def from_igraph(graphs: Any, label: str | None, edge_label: str | None) -> Graphs:
    items, collected = as_list(graphs, "graphs"), GraphList()
    for position, graph in enumerate(items):
        if not hasattr(graph, "get_edgelist"):
            raise TypeError(f"graph {position} is a {type(graph).__name__}, not an igraph graph")
    directed = any(graph.is_directed() for graph in items)
    for position, graph in enumerate(items):
        if directed:
            graph = graph.as_directed()
        own = [
            _igraph_attribute(sequence, name, f"graph {position}", option)
            for sequence, name, option in [
                (graph.vs, label, "label"),
                (graph.es, edge_label, "edge_label"),
            ]
        ]
        collected.add(graph.vcount(), [end for edge in graph.get_edgelist() for end in edge], *own)
    return collected.build(directed=directed)


def _igraph_attribute(sequence: Any, name: str | None, place: str, option: str) -> Any:
    if name is None or not len(sequence):
        return None if name is None else []
    if name not in sequence.attributes():
        raise ValueError(
            f"{place} has no attribute {name!r}; it has {sequence.attributes() or 'none'}. "
            f"Name the attribute with {option}=, or pass {option}=None for no labels."
        )
    return sequence[name]


def from_pyg(dataset: Any, label: str | None, edge_label: str | None) -> Graphs:
    if hasattr(dataset, "edge_index") and not hasattr(dataset, "indices"):  # a Dataset has both
        raise TypeError("expected a sequence of Data objects; put one in a list")
    items = list(dataset)
    for position, data in enumerate(items):
        if not hasattr(data, "edge_index"):
            raise TypeError(f"graph {position} is a {type(data).__name__}, not a Data object")
    edges: list[Any] = [
        [] if data.edge_index is None else _numpy(data.edge_index).T for data in items
    ]
    labels = _tensor_labels(items, label, "x", "label")
    edge_labels = _tensor_labels(items, edge_label, "edge_attr", "edge_label")
    sizes = [int(data.num_nodes) for data in items]
    return _settle(from_edges(edges, labels, edge_labels, True, sizes, None), None)


def _numpy(tensor: Any) -> Any:
    return tensor.detach().cpu().numpy() if hasattr(tensor, "detach") else np.asarray(tensor)


def _tensor_labels(items: list[Any], name: str | None, default: str, option: str) -> Any:
    """Each row is a label as it stands: reading some as one-hot would depend on the batch."""
    tensors = [getattr(data, name, None) if name else None for data in items]
    if name in (None, default) and all(tensor is None for tensor in tensors):
        return None
    labels = []
    for position, tensor in enumerate(tensors):
        if tensor is None:
            raise ValueError(f"graph {position} has no attribute {name!r}; choose with {option}=")
        rows = _numpy(tensor)
        if rows.dtype.kind == "f" and (rows != np.round(rows)).any():
            raise ValueError(
                f"graph {position}: {name} holds measurements, not labels. Name a discrete "
                f"attribute with {option}=, or pass {option}=None."
            )
        labels.append(rows[:, 0] if rows.ndim == 2 and rows.shape[1] == 1 else rows)
    return labels


def from_grakel(graphs: Any, directed: bool | None) -> Graphs:
    collected = GraphList()
    for position, graph in enumerate(as_list(graphs, "graphs")):
        if hasattr(graph, "get_adjacency_matrix"):
            own = [graph.get_labels(kind, "adjacency", True) for kind in ("vertex", "edge")]
            graph = [graph.get_adjacency_matrix(), *own]
        if not isinstance(graph, list | tuple) or not 1 <= len(graph) <= 3:
            raise TypeError(f"graph {position} is not [edges, vertex labels, edge labels]")
        structure, labels, edge_labels = (*graph, None, None)[:3]
        vertices, arcs = _grakel_structure(structure, position)
        numbers = {
            vertex: i for i, vertex in enumerate(dict.fromkeys([*(labels or ()), *vertices]))
        }
        try:
            collected.add(
                len(numbers),
                [numbers[end] for arc in arcs for end in arc],
                [labels[vertex] for vertex in numbers] if labels else None,
                [edge_labels[arc if arc in edge_labels else arc[::-1]] for arc in arcs]
                if edge_labels
                else None,
            )
        except KeyError as error:
            raise ValueError(f"graph {position}: {error} has no label") from None
    return _settle(collected.build(directed=directed is not False), directed)


def _grakel_structure(structure: Any, position: int) -> tuple[list[Any], list[tuple[Any, Any]]]:
    """Vertices and arcs, from a matrix, a dict of neighbours, or a collection of arcs."""
    if hasattr(structure, "shape") or (
        structure and isinstance(structure, list) and isinstance(structure[0], list)
    ):
        matrix = _arcs(structure, position)
        return list(range(matrix.shape[0])), list(
            zip(*(own.tolist() for own in matrix.coords), strict=True)
        )
    if isinstance(structure, Mapping) and all(map(np.iterable, structure.values())):
        arcs = [(source, target) for source in structure for target in structure[source]]
        return [*structure, *(target for _, target in arcs)], arcs
    arcs = [(arc[0], arc[1]) for arc in structure]
    return [end for arc in arcs for end in arc], arcs
