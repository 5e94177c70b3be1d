"""`Graphs`: an immutable batch of graphs in flat CSR arrays."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self, overload

import numpy as np

from numbakern.graph.view import Graph
from numbakern.runtime.summary import html_table
from numbakern.runtime.types import Array, FilePath
from numbakern.samples import Samples, digest, gather_ranges, starts_of

_BATCH_VERTICES = 40_000  # large graphs come in smaller batches, to bound a batch's features


@dataclass(frozen=True, eq=False, repr=False)
class Graphs(Samples):
    """A sequence of labelled graphs. Get one from `read_graphs` or a ``from_…`` method.

    Indexing with an integer gives a `Graph`. A slice, an index array or a mask gives `Graphs`.

    Attributes
    ----------
    names : array of str, or None
        Each graph's name or id in its source.
    directed : bool
        False if every arc is known to have its reverse.

    Examples
    --------
    >>> graphs = Graphs.from_edges([[(0, 1)], [(0, 1), (1, 2)]], labels=["ab", "aba"])
    >>> len(graphs), graphs[1].labels, graphs[1].edges
    (2, ['a', 'b', 'a'], [(0, 1), (1, 2)])
    """

    # Compiled code trusts these arrays, so only `building.assemble` makes them from input.
    _offsets: Array  # int64: graph g has the vertices offsets[g]:offsets[g + 1]
    _indptr: Array  # int64: vertex v has the arcs indptr[v]:indptr[v + 1]
    _neighbors: Array  # uint32: where each arc leads, numbered within its graph, ascending
    _labels: Array  # uint64: the key of each vertex's label
    _arc_labels: Array | None = None  # uint64
    _texts: dict[int, str] = field(default_factory=dict)  # the label behind each key
    directed: bool = False
    names: Array | None = None
    _vertex_attributes: Array | None = None  # float64, one row per vertex
    _arc_attributes: Array | None = None  # float64, one row per arc
    _molecule_options: dict[str, Any] = field(default_factory=dict)  # hydrogens and atom_label

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray):
                frozen = np.ascontiguousarray(value).view()
                frozen.flags.writeable = False
                object.__setattr__(self, name, frozen)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, each.name) for each in fields(self))

    @staticmethod
    def from_edges(
        edges: Iterable[Iterable[tuple[int, int]]],
        labels: Iterable[Iterable[Any]] | None = None,
        edge_labels: Iterable[Iterable[Any]] | None = None,
        directed: bool = False,
        *,
        n_vertices: Iterable[int] | None = None,
        names: Iterable[Any] | None = None,
    ) -> Graphs:
        """From one list of edges per graph, whose vertices are numbered from 0.

        A graph has one vertex per label. Without labels it has `n_vertices`, or else as many as
        its edges imply. `edge_labels` runs parallel to `edges`.
        """
        from numbakern.graph.convert import from_edges

        return from_edges(edges, labels, edge_labels, directed, n_vertices, names)

    @staticmethod
    def from_networkx(
        graphs: Iterable[Any], label: str | None = "label", edge_label: str | None = None
    ) -> Graphs:
        """From NetworkX graphs, with labels in the named attributes; None means unlabelled."""
        from numbakern.graph.convert import from_networkx

        return from_networkx(graphs, label, edge_label)

    @staticmethod
    def from_rdkit(
        molecules: Iterable[Any], hydrogens: bool = False, atom_label: str = "element"
    ) -> Graphs:
        """From RDKit molecules or SMILES strings, with the options of `read_graphs`."""
        from numbakern.graph.libraries import from_rdkit

        return from_rdkit(molecules, hydrogens, atom_label)

    @staticmethod
    def from_adjacency(
        matrices: Iterable[Any],
        labels: Iterable[Iterable[Any]] | None = None,
        edge_labels: bool = False,
        directed: bool | None = None,
    ) -> Graphs:
        """From square NumPy or SciPy matrices, in which every entry but 0 is an arc.

        With `edge_labels`, the entries are the arcs' labels. By default the graphs are directed
        if any matrix is not symmetric.
        """
        from numbakern.graph.libraries import from_adjacency

        return from_adjacency(matrices, labels, edge_labels, directed)

    @staticmethod
    def from_igraph(
        graphs: Iterable[Any], label: str | None = "label", edge_label: str | None = None
    ) -> Graphs:
        """From igraph graphs, as `from_networkx` does."""
        from numbakern.graph.libraries import from_igraph

        return from_igraph(graphs, label, edge_label)

    @staticmethod
    def from_pyg(
        dataset: Iterable[Any], label: str | None = "x", edge_label: str | None = "edge_attr"
    ) -> Graphs:
        """From PyTorch Geometric data objects. Each row of the named tensors is one label."""
        from numbakern.graph.libraries import from_pyg

        return from_pyg(dataset, label, edge_label)

    @staticmethod
    def from_grakel(graphs: Iterable[Any], directed: bool | None = None) -> Graphs:
        """From GraKeL's ``[edges, vertex labels, edge labels]`` lists, or its graph objects.

        As there, an edge that is listed in one direction is an arc, unless ``directed=False``.
        """
        from numbakern.graph.libraries import from_grakel

        return from_grakel(graphs, directed)

    @staticmethod
    def from_hdf5(path: FilePath) -> Graphs:
        """Open a file from `to_hdf5`. `read_graphs` opens it too, and gives its targets."""
        from numbakern.graph.saving import load

        return load(Path(path).expanduser())[0]

    def to_hdf5(self, path: FilePath, y: Any = None) -> None:
        """Save the graphs, with their names, their attributes and any targets."""
        from numbakern.graph.saving import save

        save(self, Path(path).expanduser(), y)

    def to_networkx(self) -> list[Any]:
        return [graph.to_networkx() for graph in self]

    @staticmethod
    def concatenate(batches: Iterable[Graphs]) -> Graphs:
        """Join batches. Names and attributes are kept if every batch has them."""
        parts = list(batches)
        if not parts:
            return Graphs.from_edges([])

        def joined(name: str) -> Any:
            arrays = [getattr(part, name) for part in parts]
            if any(array is None for array in arrays) or len({a.shape[1:] for a in arrays}) > 1:
                return None
            return np.concatenate(arrays)

        labelled = any(part._arc_labels is not None for part in parts)
        return Graphs(
            starts_of(np.concatenate([part.n_vertices for part in parts])),
            starts_of(np.concatenate([np.diff(part._indptr) for part in parts])),
            joined("_neighbors"),
            joined("_labels"),
            np.concatenate([part._arc_keys() for part in parts]) if labelled else None,
            {key: text for part in parts for key, text in part._texts.items()},
            any(part.directed for part in parts),
            joined("names"),
            joined("_vertex_attributes"),
            joined("_arc_attributes"),
            parts[0]._molecule_options
            if all(p._molecule_options == parts[0]._molecule_options for p in parts)
            else {},
        )

    def __len__(self) -> int:
        return len(self._offsets) - 1

    @property
    def shape(self) -> tuple[int]:
        return (len(self),)

    @property
    def n_vertices(self) -> Array:
        """The number of vertices in each graph."""
        return np.diff(self._offsets)

    @property
    def n_edges(self) -> Array:
        """The number of edges in each graph; of arcs, if the graphs are directed."""
        counted = self.directed | (self._sources() <= self._neighbors)
        return np.diff(starts_of(counted)[self._indptr[self._offsets]])

    def __iter__(self) -> Iterator[Graph]:
        return (Graph(self, row) for row in range(len(self)))

    @overload
    def __getitem__(self, key: int) -> Graph: ...
    @overload
    def __getitem__(self, key: slice | Array | Sequence[int]) -> Self: ...
    def __getitem__(self, key: Any) -> Graph | Self:
        if isinstance(key, tuple) and len(key) == 2 and key[1] is Ellipsis:  # from scikit-learn
            key = key[0]
        if isinstance(key, int | np.integer):
            if not -len(self) <= key < len(self):
                raise IndexError(f"index {key} is out of range for {len(self)} graphs")
            return Graph(self, int(key) % len(self))
        rows = key if isinstance(key, slice) else np.arange(len(self))[key]
        if not isinstance(rows, slice) and rows.ndim != 1:
            raise IndexError("graphs take an integer, a slice, or a 1-D index array or mask")
        return self.take(rows)

    def take(self, rows: Array | slice, axis: int = 0) -> Self:
        vertices: Array | slice
        arcs: Array | slice
        if isinstance(rows, slice) and rows.step in (None, 1):
            start, stop, _ = rows.indices(len(self))
            offsets = self._offsets[start : max(start, stop) + 1]
            indptr = self._indptr[offsets[0] : offsets[-1] + 1]
            vertices, arcs = slice(offsets[0], offsets[-1]), slice(indptr[0], indptr[-1])
            offsets, indptr = offsets - offsets[0], indptr - indptr[0]
        else:
            offsets, vertices = gather_ranges(self._offsets[:-1][rows], self._offsets[1:][rows])
            indptr, arcs = gather_ranges(self._indptr[vertices], self._indptr[vertices + 1])

        def part(array: Array | None, index: Array | slice) -> Array | None:
            return None if array is None else array[index]

        return type(self)(
            offsets,
            indptr,
            self._neighbors[arcs],
            self._labels[vertices],
            part(self._arc_labels, arcs),
            self._texts,
            self.directed,
            part(self.names, rows),
            part(self._vertex_attributes, vertices),
            part(self._arc_attributes, arcs),
            self._molecule_options,
        )

    def digest(self) -> str:
        return digest(self._offsets, self._indptr, self._neighbors, self._labels, self._arc_keys())

    def loads(self) -> Array:
        return self.n_vertices / _BATCH_VERTICES

    def vocabulary(self) -> dict[str, Any]:
        labels = sorted(self._texts[key] for key in np.unique(self._labels).tolist())
        return {"labels": dict.fromkeys(labels), "molecules": self._molecule_options}

    def warn_if_unfamiliar(self, vocabulary: dict[str, Any]) -> None:
        known, options = vocabulary["labels"], vocabulary["molecules"]
        keys, counts = np.unique(self._labels, return_counts=True)
        texts = [self._texts[key] for key in keys.tolist()]
        unseen = {text: n for text, n in zip(texts, counts, strict=True) if text not in known}
        if 2 * sum(unseen.values()) > len(self._labels):
            warnings.warn(
                f"most vertex labels never occurred in training: these graphs have "
                f"{sorted(unseen)[:5]}, and the model knows {list(known)[:5]}. Were both "
                "labelled in the same way?",
                stacklevel=4,
            )
        elif options and self._molecule_options not in ({}, options):
            ours = self._molecule_options
            message = f"these molecules were read with {ours}, but the model's with {options}"
            warnings.warn(message, stacklevel=4)

    def _arc_keys(self) -> Array:
        """Arc labels, where 0 stands for none."""
        if self._arc_labels is None:
            return np.zeros(len(self._neighbors), np.uint64)
        return self._arc_labels

    def _sources(self) -> Array:
        """Where each arc starts, numbered within its graph."""
        own = np.arange(len(self._labels)) - np.repeat(self._offsets[:-1], self.n_vertices)
        return np.repeat(own, np.diff(self._indptr))

    def __repr__(self) -> str:
        kind = "directed" if self.directed else "undirected"
        return f"<Graphs: {len(self):,} {kind} graphs, {len(self._labels):,} vertices>"

    def _repr_html_(self) -> str:
        rows = {"vertices": f"{len(self._labels):,}", "arcs": f"{len(self._neighbors):,}"}
        for heading, keys in ("vertex labels", self._labels), ("edge labels", self._arc_labels):
            if keys is not None:  # the first ones stand for all, so that this is instant
                seen, counts = np.unique(keys[: 10**5], return_counts=True)
                texts = [self._texts.get(key, "") for key in seen[np.argsort(-counts)].tolist()]
                rows[heading] = ", ".join(texts[:12] + ["…"] * (len(texts) > 12)) or "none"
        if self.names is not None:
            rows["names"] = ", ".join([*self.names[:5], *["…"] * (len(self) > 5)])
        return html_table(
            f"{len(self):,} {'un' * (not self.directed)}directed graphs", rows.items()
        )
