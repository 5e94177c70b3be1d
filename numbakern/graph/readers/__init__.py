"""`read_graphs`: from a user's file to graphs and their targets."""

import codecs
import re
from pathlib import Path

from numbakern.graph.graphs import Graphs
from numbakern.graph.molecules import ATOM_LABELS
from numbakern.graph.readers.gspan import read_gspan
from numbakern.graph.readers.markup import read_markup
from numbakern.graph.readers.records import Options, Result
from numbakern.graph.readers.sdf import read_sdf
from numbakern.graph.readers.smiles import read_smiles
from numbakern.graph.readers.sources import Place, files_in, open_place, open_text, plain_name
from numbakern.graph.readers.targets import parse_targets, read_target_file
from numbakern.graph.readers.tu import is_edge_file, read_tu
from numbakern.graph.saving import load
from numbakern.runtime.checks import check_choice
from numbakern.runtime.types import Array, FilePath

_SUFFIXES = {
    "gspan": (".gspan", ".gsp"),
    "smiles": (".smi", ".smiles", ".ism", ".csv", ".tsv"),
    "sdf": (".sdf", ".sd", ".mol"),
    "graphml": (".graphml",),
    "gml": (".gml",),
}
FORMATS = ("tu", *_SUFFIXES)


def read_graphs(
    path: FilePath,
    target: FilePath | None = None,
    *,
    format: str | None = None,
    errors: str = "raise",
    directed: bool | None = None,
    label: str | None = "label",
    edge_label: str | None = "label",
    smiles_column: str | None = None,
    name_column: str | None = None,
    hydrogens: bool = False,
    atom_label: str = "element",
    encoding: str = "utf-8",
) -> tuple[Graphs, Array | None]:
    """Read graphs and their targets from a file, a folder or a zip archive, gzipped or not.

    Parameters
    ----------
    path : path
    target : str or path, optional
        A file of targets, a column of a table, or a property of each record. TU and gSpan data
        bring their own.
    format : {"tu", "gspan", "smiles", "sdf", "graphml", "gml"}, optional
        By default, told from the names of the files.
    errors : {"raise", "skip"}
        With "skip", an unreadable record is left out with its target, and listed in a
        `SkippedRecordsWarning`.
    directed : bool, optional
        By default GraphML and GML say so themselves, and other graphs are undirected.
    label, edge_label : str or None
        The attributes that hold the labels in GraphML and GML.
    smiles_column, name_column : str, optional
        Where the usual names do not find them. For SDF, `name_column` is a property.
    hydrogens : bool
        Make every hydrogen atom a vertex. By default none is.
    atom_label : {"element", "invariants"}
        "invariants" adds charge, hydrogen count and aromaticity to the element.
    encoding : str

    Returns
    -------
    graphs : Graphs
    y : array of integers, floats or strings, or None if there are no targets
    """
    check_choice("format", format, (None, *FORMATS))
    check_choice("errors", errors, ("raise", "skip"))
    check_choice("directed", directed, (None, True, False))
    check_choice("atom_label", atom_label, ATOM_LABELS)
    encoding = _codec(encoding)
    path = Path(path).expanduser()
    if path.suffix.lower() in (".h5", ".hdf5") and format is None:
        if target is not None:
            raise ValueError(f"{path} holds its own targets, if any, so target= does not apply")
        graphs, y = load(path)
        asked = {"hydrogens": hydrogens, "atom_label": atom_label}
        if graphs._molecule_options not in ({}, asked) and (hydrogens or atom_label != "element"):
            raise ValueError(f"the molecules in {path} were saved with {graphs._molecule_options}")
        return graphs, y
    with open_place(path) as place:
        files = files_in(place) if place.is_dir() else _with_siblings(path)
        target_file = _find_target_file(target, path, files)
        column = None if target is None or target_file else str(target)
        options = Options(
            column,
            target_file is None,
            errors,
            directed,
            label,
            edge_label,
            smiles_column,
            name_column,
            hydrogens,
            atom_label,
            encoding,
        )
        data = [file for file in files if str(file) != str(target_file)]
        kind = format or ("smiles" if smiles_column else _detect(data, path, encoding))
        graphs, records = _read(kind, data, path, options)
        if target is None and kind in ("gml", "graphml"):
            target_file = next(
                (file for file in files if plain_name(file) in ("labels.txt", "labels.csv")), None
            )
        if target_file is not None:
            records.targets = read_target_file(target_file, records, encoding)
    if not records.places:
        raise ValueError(f"{path} holds no graphs")

    parsed = records.readable()
    y = parse_targets(records) if records.targets else None
    kept = records.readable()[parsed]
    records.report()
    if not kept.any():
        raise ValueError(f"{path} holds no readable graph")
    return (graphs if kept.all() else graphs[kept]), y


def _codec(encoding: str) -> str:
    try:
        name = codecs.lookup(encoding).name
    except LookupError:
        raise ValueError(f"{encoding!r} is not a known encoding") from None
    return "utf-8-sig" if name == "utf-8" else name  # which drops a byte-order mark


def _with_siblings(path: Path) -> list[Place]:
    """A TU edge file stands for its whole data set."""
    if not is_edge_file(path):
        return [path]
    return [file for file in files_in(path.parent) if file == path or not is_edge_file(file)]


def _find_target_file(target: FilePath | None, path: Path, files: list[Place]) -> Place | None:
    if target is None:
        return None
    given = Path(target).expanduser()
    places = [given, path.parent / given, *(file for file in files if file.name == str(target))]
    # A bare word is a column, even if a file happens to have that name.
    is_path = not isinstance(target, str) or given.suffix or len(given.parts) > 1
    has_columns = any(_format_of(file) in ("smiles", "sdf") for file in files)
    found = next((place for place in places if place.is_file()), None)
    if found is None and not isinstance(target, str):
        given.open().close()  # raises the system's own error
    return found if is_path or not has_columns else None


def _format_of(file: Place) -> str | None:
    return next((kind for kind, ends in _SUFFIXES.items() if plain_name(file).endswith(ends)), None)


def _detect(files: list[Place], path: Path, encoding: str) -> str:
    if any(map(is_edge_file, files)):
        return "tu"
    kinds = {kind for file in files if (kind := _format_of(file))}
    if len(kinds) > 1:  # a table beside other files holds their targets
        kinds.discard("smiles")
    if len(kinds) == 1:
        return kinds.pop()
    if len(files) == 1:
        with open_text(files[0], encoding) as text:
            start = text.read(2**16)
        if re.search(r"^\s*t\s*#", start, re.MULTILINE | re.IGNORECASE):
            return "gspan"
        if re.search(r"\bsmiles\b", start, re.IGNORECASE):
            return "smiles"
    raise ValueError(f"cannot tell the format of {path}; pass format= one of {', '.join(FORMATS)}")


def _read(kind: str, files: list[Place], path: Path, options: Options) -> Result:
    if kind == "tu":
        return read_tu(files, options)
    files = files if len(files) == 1 else [file for file in files if _format_of(file) == kind]
    if kind in ("graphml", "gml"):
        return read_markup(files, options, kind)
    if kind == "sdf" and files:
        return read_sdf(files, options)
    if len(files) != 1:
        raise ValueError(f"{path} holds {len(files)} {kind} files; read one at a time")
    return (read_gspan if kind == "gspan" else read_smiles)(files[0], options)
