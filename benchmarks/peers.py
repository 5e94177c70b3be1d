"""GraKeL, given the input on which it is fastest: adjacency matrices and label dictionaries."""

from typing import Any

import grakel
import numpy as np

import numbakern as nk


def for_grakel(graphs: nk.Graphs) -> list[list[Any]]:
    converted = []
    for graph in graphs:
        adjacency, bonds = np.zeros((graph.n_vertices,) * 2), {}
        for (u, v), label in zip(
            graph.edges, graph.edge_labels or ["0"] * len(graph.edges), strict=True
        ):
            adjacency[u, v] = adjacency[v, u] = 1
            bonds[u, v] = bonds[v, u] = label
        converted.append([adjacency, dict(enumerate(graph.labels)), bonds])
    return converted


def yardstick(converted: list[list[Any]]) -> Any:
    """W, when it is given NCI1."""
    inputs = [graph[:2] for graph in converted]
    return grakel.WeisfeilerLehman(n_iter=5, normalize=True).fit_transform(inputs)
