"""`Graphs` as plain arrays and JSON, and back through the same checks as any other input."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from numbakern.features.hashing import Labels, encode_labels
from numbakern.graph.building import Edges, assemble
from numbakern.graph.graphs import Graphs
from numbakern.runtime.types import Array
from numbakern.storage.archive import read_archive, write_archive


def to_arrays(graphs: Graphs) -> tuple[dict[str, Array], dict[str, Any]]:
    keys = np.unique(np.concatenate([graphs._labels, graphs._arc_keys()]))

    def coded(own: Array | None) -> Array | None:
        return None if own is None else keys.searchsorted(own).astype(np.min_scalar_type(len(keys)))

    arrays = {
        "n_vertices": graphs.n_vertices,
        "degrees": np.diff(graphs._indptr).astype(np.uint32),
        "neighbors": graphs._neighbors,
        "labels": coded(graphs._labels),
        "arc_labels": coded(graphs._arc_labels),
        "vertex_attributes": graphs._vertex_attributes,
        "arc_attributes": graphs._arc_attributes,
    }
    facts = {
        "directed": graphs.directed,
        "molecules": graphs._molecule_options,
        "labels": [graphs._texts.get(key, "") for key in keys.tolist()],
        "names": None if graphs.names is None else graphs.names.tolist(),
    }
    return {name: array for name, array in arrays.items() if array is not None}, facts


def from_arrays(arrays: Mapping[str, Array], facts: Mapping[str, Any]) -> Graphs:
    n_vertices, degrees, targets = (
        arrays[name].astype(np.int64) for name in ("n_vertices", "degrees", "neighbors")
    )
    lengths = {"labels": len(degrees), "vertex_attributes": len(degrees)}
    lengths |= {"arc_labels": len(targets), "arc_attributes": len(targets)}
    agree = all(len(arrays[name]) == size for name, size in lengths.items() if name in arrays)
    if (
        not agree
        or sum(n_vertices.tolist()) != len(degrees)
        or sum(degrees.tolist()) != len(targets)
    ):
        raise ValueError("its arrays disagree about the numbers of vertices and arcs")
    keys, texts = encode_labels(facts["labels"], "label {}".format)

    def decoded(name: str) -> Labels | None:
        return Labels(keys[arrays[name].ravel()], texts) if name in arrays else None

    owners = np.repeat(np.arange(len(n_vertices)), n_vertices)
    numbers = np.arange(len(owners)) - owners.searchsorted(owners)
    sources = np.repeat(owners, degrees), np.repeat(numbers, degrees)
    graphs = assemble(
        n_vertices,
        decoded("labels"),
        Edges(*sources, targets, decoded("arc_labels"), arrays.get("arc_attributes")),
        directed=bool(facts["directed"]),
        place="arc {}".format,
        names=facts["names"],
        attributes=arrays.get("vertex_attributes"),
    )
    if graphs._labels.shape != degrees.shape:
        raise ValueError("it has not one label per vertex")
    return dataclasses.replace(graphs, _molecule_options=dict(facts["molecules"]))


def save(graphs: Graphs, path: Path, y: Any) -> None:
    arrays, facts = to_arrays(graphs)
    targets = None if y is None else np.asarray(y).tolist()
    if targets is not None and np.shape(y) != graphs.shape:
        raise ValueError(f"y has the shape {np.shape(y)} for {len(graphs)} graphs")
    write_archive(path, "graphs", arrays, facts | {"y": targets})


def load(path: Path) -> tuple[Graphs, Array | None]:
    arrays, facts = read_archive(path, "graphs")
    try:
        return from_arrays(arrays, facts), None if facts["y"] is None else np.array(facts["y"])
    except (LookupError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is damaged: {error}") from None
