"""The one gate from edge lists to `Graphs`. Compiled code relies on what is checked here."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from numbakern.features.hashing import Labels, encode_labels, text_key
from numbakern.graph.graphs import Graphs
from numbakern.runtime.types import Array
from numbakern.samples import locate, starts_of

MAX_VERTICES = 10**8  # in one graph
MAX_TOTAL_VERTICES = 2**31


class Edges(NamedTuple):
    """Edges of many graphs, with vertices numbered within each graph."""

    graphs: Array
    sources: Array
    targets: Array
    labels: Labels | None = None
    attributes: Array | None = None


def assemble(
    n_vertices: Array,
    labels: Labels | None,
    edges: Edges,
    *,
    directed: bool | None,
    place: Callable[[int], str],
    names: Iterable[Any] | None = None,
    attributes: Array | None = None,
) -> Graphs:
    """Check edges, drop repeats, and sort them into CSR; ``place(i)`` names edge ``i``.

    With ``directed=None``, the edges must be listed all once or all in both directions.
    """
    _check_ranges(n_vertices, edges, place)
    offsets = starts_of(n_vertices)
    if labels is None:
        labels = Labels(np.full(offsets[-1], text_key(""), np.uint64), {text_key(""): ""})

    # An arc's code is its source among all vertices, then its target within the graph.
    first = offsets[edges.graphs]
    codes = _codes(first, edges.sources, edges.targets)
    reverse = codes[:0] if directed else _codes(first, edges.targets, edges.sources)
    bare = edges.labels is None and edges.attributes is None
    forward, backward = (
        _ascending(own) if bare or directed is None else own for own in (codes, reverse)
    )
    mutual = np.array_equal(forward, backward)
    if directed is None and not mutual:
        _check_one_way(forward, codes, reverse, place)
    arc_labels = arc_attributes = None
    if bare:
        codes = forward if mutual or directed else np.sort(np.concatenate([forward, backward]))
        kept = _first_of_runs(codes)
    else:
        codes = np.concatenate([codes, reverse])
        order = np.argsort(codes, kind="stable")
        codes, origins = codes[order], order % max(len(edges.graphs), 1)
        kept = _first_of_runs(codes)
        if edges.labels is not None:
            _check_repeats(edges.labels, origins, kept, place)
            arc_labels = edges.labels.keys[origins[kept]]
            arc_labels[arc_labels == text_key("")] = 0  # an empty label is no label
        if edges.attributes is not None:
            arc_attributes = edges.attributes[origins[kept]]
    codes = codes if kept.all() else codes[kept]

    if names is not None:
        names = np.array([str(name) for name in names], object)
        if len(names) != len(n_vertices):
            raise ValueError(f"there are {len(names)} names for {len(n_vertices)} graphs")
    return Graphs(
        offsets,
        starts_of(np.bincount(codes >> 32, minlength=offsets[-1])),
        codes.astype(np.uint32),
        labels.keys,
        arc_labels,
        labels.texts | (edges.labels.texts if edges.labels else {}),
        bool(directed),
        names,
        attributes,
        arc_attributes,
    )


def _check_ranges(n_vertices: Array, edges: Edges, place: Callable[[int], str]) -> None:
    for graph in np.flatnonzero((n_vertices < 0) | (n_vertices > MAX_VERTICES))[:1]:
        raise ValueError(
            f"graph {graph} would have {n_vertices[graph]:,} vertices, but a graph has from 0 "
            f"to {MAX_VERTICES:,}. Number its vertices from 0 without gaps."
        )
    if n_vertices.sum() >= MAX_TOTAL_VERTICES:
        raise ValueError(f"these graphs have over {MAX_TOTAL_VERTICES:,} vertices in all")
    sizes = n_vertices[edges.graphs]
    for ends in edges.sources, edges.targets:
        for edge in np.flatnonzero((ends < 0) | (ends >= sizes))[:1]:
            raise ValueError(
                f"{place(int(edge))}: there is no vertex {ends[edge]} in a graph of "
                f"{sizes[edge]} vertices, which are numbered from 0"
            )


def _ascending(codes: Array) -> Array:
    return codes if (codes[1:] >= codes[:-1]).all() else np.sort(codes)  # files often are


def _codes(first: Array, sources: Array, targets: Array) -> Array:
    codes: Array = first + sources
    codes <<= 32
    codes |= targets
    return codes


def _check_one_way(
    ordered: Array, codes: Array, reverse: Array, place: Callable[[int], str]
) -> None:
    mutual = ordered[ordered.searchsorted(reverse).clip(max=len(codes) - 1)] == reverse
    if not mutual.all() and (mutual & (codes != reverse)).any():
        raise ValueError(
            f"{place(int(mutual.argmin()))}: this edge is listed in one direction, but others in "
            "both. Pass directed=True to keep the directions, or directed=False to drop them."
        )


def _first_of_runs(ordered: Array) -> Array:
    firsts = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=firsts[1:])
    return firsts


def _check_repeats(
    labels: Labels, origins: Array, firsts: Array, place: Callable[[int], str]
) -> None:
    keys = labels.keys[origins]
    for arc in np.flatnonzero(~firsts & _first_of_runs(keys))[:1]:
        one, other = (labels.texts[int(key)] for key in keys[arc - 1 : arc + 1])
        raise ValueError(
            f"{place(int(origins[arc - 1 : arc + 1].max()))}: the edge is repeated with "
            f"conflicting labels, {one!r} and {other!r}. If its two directions differ, the "
            "graphs are directed."
        )


class GraphList:
    """Collects graphs one at a time."""

    def __init__(self) -> None:
        self.n_vertices: list[int] = []
        self.n_edges: list[int] = []
        self.ends: list[int] = []
        self.labels: list[Any] = []
        self.edge_labels: list[Any] = []
        self._labelled = self._edges_labelled = False

    def add(
        self,
        n_vertices: int,
        ends: Sequence[int],
        labels: Sequence[Any] | None,
        edge_labels: Sequence[Any] | None,
    ) -> None:
        """Add a graph whose edges are ``(ends[0], ends[1]), (ends[2], ends[3]), …``."""
        graph, n_edges = len(self.n_vertices), len(ends) // 2
        for given, count, noun in (labels, n_vertices, "vertices"), (edge_labels, n_edges, "edges"):
            if given is not None and len(given) != count:
                raise ValueError(f"graph {graph} has {len(given)} labels for {count} {noun}")
        self.n_vertices.append(n_vertices)
        self.n_edges.append(n_edges)
        self.ends += ends
        if labels is not None:
            self._labelled = True
            self.labels += labels
        if edge_labels is not None:
            self._edges_labelled = True
            self.edge_labels += edge_labels

    def drop_edge_labels(self) -> None:
        self._edges_labelled = False

    def build(
        self,
        *,
        directed: bool | None,
        names: Iterable[Any] | None = None,
        place: Callable[[int], str] | None = None,
    ) -> Graphs:
        place = place or locate(self.n_edges, "graph", "edge")
        labels = edge_labels = None
        if self._labelled:
            if len(self.labels) != sum(self.n_vertices):
                raise ValueError("some graphs have vertex labels and others have none")
            labels = encode_labels(self.labels, locate(self.n_vertices, "graph", "vertex"))
        if self._edges_labelled:
            if len(self.edge_labels) != sum(self.n_edges):
                raise ValueError("some graphs have edge labels and others have none")
            edge_labels = encode_labels(self.edge_labels, place)
        ends = np.array(self.ends, np.int64)
        owners = np.repeat(np.arange(len(self.n_edges)), np.array(self.n_edges, np.int64))
        edges = Edges(owners, ends[0::2], ends[1::2], edge_labels)
        n_vertices = np.array(self.n_vertices, np.int64)
        return assemble(n_vertices, labels, edges, directed=directed, place=place, names=names)
