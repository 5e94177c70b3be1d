"""`Graph`: one graph of a batch, as plain Python values."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from numbakern.runtime.checks import import_extra
from numbakern.runtime.types import Array

if TYPE_CHECKING:
    from numbakern.graph.graphs import Graphs


class Graph:
    """One graph of a `Graphs`, with its vertices numbered from 0."""

    def __init__(self, graphs: Graphs, row: int) -> None:
        self._graphs = graphs
        self._row = row

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._alone, 0)

    @cached_property
    def _alone(self) -> Graphs:
        return self._graphs[self._row : self._row + 1]

    @cached_property
    def _listed_arcs(self) -> Array:
        """Which arcs `edges` lists: an undirected edge once."""
        return np.flatnonzero(self.directed | (self._alone._sources() <= self._alone._neighbors))

    @property
    def directed(self) -> bool:
        return self._graphs.directed

    @property
    def name(self) -> str | None:
        return None if self._graphs.names is None else str(self._graphs.names[self._row])

    @property
    def n_vertices(self) -> int:
        return len(self._alone._labels)

    @property
    def labels(self) -> list[str]:
        return [self._graphs._texts[key] for key in self._alone._labels.tolist()]

    @property
    def edges(self) -> list[tuple[int, int]]:
        sources, targets = self._alone._sources(), self._alone._neighbors
        listed = self._listed_arcs
        return list(zip(sources[listed].tolist(), targets[listed].tolist(), strict=True))

    @property
    def edge_labels(self) -> list[str] | None:
        keys = self._alone._arc_labels
        if keys is None:
            return None
        return [self._graphs._texts.get(key, "") for key in keys[self._listed_arcs].tolist()]

    @property
    def attributes(self) -> Array | None:
        """One row of numbers per vertex. No kernel reads them."""
        return self._alone._vertex_attributes

    @property
    def edge_attributes(self) -> Array | None:
        """One row of numbers per edge."""
        attributes = self._alone._arc_attributes
        return None if attributes is None else attributes[self._listed_arcs]

    def to_networkx(self) -> Any:
        """With the labels, as text, in the attribute "label", and any numbers in "attributes"."""
        networkx = import_extra("networkx", "networkx")
        graph = networkx.DiGraph() if self.directed else networkx.Graph()
        graph.name = self.name or ""
        graph.add_nodes_from(range(self.n_vertices))
        graph.add_edges_from(self.edges)
        for view, items, own in [
            (
                graph.nodes,
                range(self.n_vertices),
                {"label": self.labels, "attributes": self.attributes},
            ),
            (
                graph.edges,
                self.edges,
                {"label": self.edge_labels, "attributes": self.edge_attributes},
            ),
        ]:
            for name, values in own.items():
                for item, value in zip(items, () if values is None else values, strict=False):
                    view[item][name] = value
        return graph

    def __repr__(self) -> str:
        name = "" if self.name is None else f" {self.name!r}"
        return f"<Graph{name}: {self.n_vertices} vertices, {len(self._listed_arcs)} edges>"
