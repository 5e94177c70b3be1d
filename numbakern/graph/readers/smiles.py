"""SMILES, in a table with a header or in a plain ``.smi`` list."""

import csv
import re
from collections.abc import Iterator
from typing import NamedTuple

from numbakern.graph.molecules import MoleculeList
from numbakern.graph.readers.records import Options, Records, Result, shorten
from numbakern.graph.readers.sources import Place, plain_name, read_text
from numbakern.runtime.progress import progress

_TITLE_LINES = 50  # a header is looked for this far down
_NAME_COLUMN = re.compile(r"((mol|molecule|compound|chembl|zinc)[ _]?)*(name|id)|title")


class _Header(NamedTuple):
    line: int  # counted from 0
    separator: str
    cells: list[str]


class _Row(NamedTuple):
    line: int
    smiles: str
    name: str
    target: str | None
    problem: str | None = None


def read_smiles(file: Place, options: Options) -> Result:
    lines = read_text(file, options.encoding).split("\n")
    header = _find_header(lines[:_TITLE_LINES], file, options.smiles_column)
    rows = (
        _list_rows(lines, file, options)
        if header is None
        else _table_rows(lines, header, file, options)
    )
    records, molecules = (
        Records(options.errors),
        MoleculeList(options.hydrogens, options.atom_label),
    )
    with molecules.quiet(), progress("Reading molecules", len(lines)) as advance:
        for row in rows:
            records.start(f"{file}, line {row.line}", row.name, row.target)
            try:
                if row.problem:
                    raise ValueError(row.problem)
                molecules.add_smiles(row.smiles)
            except ValueError as error:
                records.reject(error)
            advance()
    return molecules.build(directed=False, names=records.kept_names()), records


def _split(line: str, separator: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []
    return [cell.strip() for cell in cells]


def _find_header(lines: list[str], file: Place, column: str | None) -> _Header | None:
    """The line and the separator that give a SMILES column.

    A title may mention SMILES too, so an exact name wins, and then the later line.
    """
    is_list = not plain_name(file).endswith((".csv", ".tsv"))
    best, rank = None, (False, False, -1, 0)
    for number, line in enumerate(lines):
        for separator in "\t;,|" + " " * is_list:
            cells = _split(re.sub(r"^#(?=\w)|^# .*", "", line) if is_list else line, separator)
            names = [cell.casefold() for cell in cells]
            exact = (column or "smiles").casefold() in names
            # In a plain list, a later word is a molecule's name, which may mention SMILES too.
            likely = [n for n in names[:1] if " " not in n] if is_list else names
            if exact or (column is None and any(map(_is_smiles_column, likely))):
                own = (exact, separator != " " and len(cells) > 1, number, len(cells))
                if own > rank:
                    best, rank = _Header(number, separator, cells), own
        if best and rank[:2] == (True, True):
            break
    if best is None and column is not None:
        raise ValueError(f"{file} has no column {column!r}; it starts with {shorten(lines[0])}")
    return best


def _is_smiles_column(name: str) -> bool:
    return bool(re.fullmatch(r"([a-z]+[ _.-]?){0,2}smiles([ _.-]?[a-z0-9()]+)?", name[:60]))


def _list_rows(lines: list[str], file: Place, options: Options) -> Iterator[_Row]:
    first = next((line for line in lines if line.strip()), "")
    if plain_name(file).endswith((".csv", ".tsv")) and re.search(r"[,;\t]", first):
        raise ValueError(
            f"{file} has no column called SMILES; it starts with {shorten(first)}. Name the "
            "column with smiles_column=, or add a header."
        )
    for option, column in ("target", options.target), ("name_column", options.name_column):
        if column is not None:
            raise ValueError(f"{option}={column!r} is no file, and {file} has no header")
    for number, line in enumerate(lines, 1):
        if line.strip() and not line.lstrip().startswith("#"):
            smiles, *rest = line.split(maxsplit=1)
            name = re.sub(r"^\|[^|]*\|", "", "".join(rest))  # CXSMILES adds nothing to a graph
            yield _Row(number, smiles, name.strip(), None)


def _table_rows(lines: list[str], header: _Header, file: Place, options: Options) -> Iterator[_Row]:
    smiles, name, target = _choose_columns(header.cells, file, options)
    width = len(header.cells)
    body = (line + "\n" for line in lines[header.line + 1 :])
    reader = csv.reader(body, delimiter=header.separator, skipinitialspace=True, strict=True)
    number = header.line + 2
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            if any(cells) and not cells[0].startswith("# ") and cells != header.cells:
                if header.separator == " " and name == width - 1:  # a name may have spaces
                    cells[name:] = [" ".join(cells[name:]).strip()]
                problem = None
                if any(cells[width:]):
                    problem = f"the row has {len(cells)} values, but the header has {width}"
                cells += [""] * (width - len(cells))
                own_name = "" if name is None else cells[name]
                own_target = None if target is None else cells[target]
                yield _Row(number, cells[smiles], own_name, own_target, problem)
            number = header.line + reader.line_num + 2
    except csv.Error as error:
        raise ValueError(f"{file}, line {number}: {error}; is a quote left open?") from None


def _choose_columns(
    cells: list[str], file: Place, options: Options
) -> tuple[int, int | None, int | None]:
    """The columns of the SMILES, the name and the target."""
    names = [cell.casefold() for cell in cells]

    def find(wanted: str, option: str) -> int:
        found = [i for i, cell in enumerate(cells) if cell == wanted]
        found = found or [i for i, name in enumerate(names) if name == wanted.strip().casefold()]
        if len(found) != 1:
            raise ValueError(
                f"{file} has {len(found) or 'no'} columns called {wanted!r} for {option}=; its "
                f"columns are {', '.join(cells)}"
            )
        return found[0]

    likely = ["smiles"] if "smiles" in names else list(filter(_is_smiles_column, names))
    if options.smiles_column is None and len(likely) > 1:
        raise ValueError(f"{file} has the SMILES columns {likely}; choose with smiles_column=")
    smiles = find(options.smiles_column or likely[0], "smiles_column")
    target = None if options.target is None else find(options.target, "target")
    if options.name_column is not None:
        return smiles, find(options.name_column, "name_column"), target
    named = (i for i, name in enumerate(names) if _NAME_COLUMN.fullmatch(name))
    return smiles, next(named, None), target
