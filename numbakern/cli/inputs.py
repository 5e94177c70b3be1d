"""The files that a command reads, and the check that it overwrites none of them."""

import os
import warnings
from pathlib import Path
from typing import Any

from numbakern.graph.graphs import Graphs
from numbakern.graph.readers import read_graphs
from numbakern.runtime.types import Array


def read(path: Path, reading: dict[str, Any], settings: dict[str, Any]) -> tuple[Graphs, Any]:
    graphs, y = read_graphs(path, **reading)
    wanted = settings.get("edge_labels") or "edge-histogram" in settings.get("kernel", [])
    if wanted and graphs._arc_labels is None:
        message = f"{path} has no edge labels; in GraphML or GML, name them with --edge-label"
        warnings.warn(message, stacklevel=2)
    return graphs, y


def read_labelled(
    path: Path, reading: dict[str, Any], settings: dict[str, Any]
) -> tuple[Graphs, Array]:
    graphs, y = read(path, reading, settings)
    if y is None:
        raise ValueError(
            f"{path} has no targets; name a column, a property or a file with --target"
        )
    return graphs, y


def read_beside(path: Path, first: Path, graphs: Graphs, reading: dict[str, Any]) -> Graphs:
    """Graphs to compare with those of the `first` file. Its layout applies only to its like."""
    layout = () if path.suffixes == first.suffixes else ("format", "smiles_column", "name_column")
    shared = {name: value for name, value in reading.items() if name not in ("target", *layout)}
    return read_graphs(path, **shared | graphs._molecule_options)[0]


def names_of(graphs: Graphs) -> list[str]:
    return list(map(str, range(len(graphs)) if graphs.names is None else graphs.names))


def check_output(output: Path | None, *inputs: Path | str | None) -> None:
    """Before the work starts, and so that no input is lost."""
    if output is None:
        return
    if not output.parent.is_dir() or output.is_dir():
        raise ValueError(f"cannot write {output}: it must be a file in a folder that exists")
    if any(str(output.resolve()) == os.path.realpath(own) for own in inputs if own):
        raise ValueError(f"{output} is an input, so it cannot be the output too")
