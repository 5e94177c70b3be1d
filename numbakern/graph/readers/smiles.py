"""SMILES, in a table with a header or in a plain ``.smi`` list."""

import csv
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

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
    records, molecules = (
        Records(options.errors),
        MoleculeList(options.hydrogens, options.atom_label),
    )
    with molecules.quiet(), progress("Reading molecules", len(lines)) as advance:
        header = _find_header(lines[:_TITLE_LINES], file, options.smiles_column, molecules)
        rows = (
            _table_rows(lines, header, file, options)
            if header
            else _list_rows(lines, file, options)
        )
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


def _find_header(
    lines: list[str], file: Place, column: str | None, molecules: MoleculeList
) -> _Header | None:
    """The line and the separator that give a SMILES column, above the first molecule.

    A title may mention SMILES too, so an exact name wins, and then the later line.
    """
    is_list = not plain_name(file).endswith((".csv", ".tsv"))
    best, rank, position = None, (False, False, -1, 0), 0
    for number, line in enumerate(lines):
        below: list[str] = _split(line, best.separator)[position:] if best else []
        first = re.split(r"[\s,;]", line.strip())[0] if is_list else ""
        if molecules.parse("".join(below[:1])) or (len(first) > 2 and molecules.parse(first)):
            break
        for separator in "\t;,|" + " " * is_list:
            cells = _split(re.sub(r"^#(?=\w)|^# .*", "", line), separator)
            names = [cell.casefold() for cell in cells]
            wanted = (column or "smiles").casefold()
            # In a plain list, a later word is a molecule's name, which may mention SMILES too.
            likely = [name for name in names[:1] if " " not in name] if is_list else names
            found = (
                [wanted]
                if wanted in names
                else []
                if column
                else list(filter(_is_smiles_column, likely))
            )
            own = (wanted in names, separator != " " and len(cells) > 1, number, len(cells))
            if found and own > rank:
                best, rank, position = _Header(number, separator, cells), own, names.index(found[0])
        if rank[:2] == (True, True):
            break
    if best is None and column is not None:
        raise ValueError(f"{file} has no column {column!r}; it starts with {shorten(lines[0])}")
    return best


def _is_smiles_column(name: str) -> bool:
    return bool(
        re.fullmatch(r"([a-z]+[_.-]){0,4}([a-z]+ ?)?smiles([ _.-]?[a-z0-9()]+)?", name[:60])
    )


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
            smiles, *rest = re.split(r"\s*[,;]\s*|\s+", line.strip(), maxsplit=1)
            name = re.sub(r"^\|[^|]*\|", "", "".join(rest))  # CXSMILES adds nothing to a graph
            yield _Row(number, smiles, name.strip(), None)


def _table_rows(lines: list[str], header: _Header, file: Place, options: Options) -> Iterator[_Row]:
    smiles, name, target = _choose_columns(header.cells, file, options)
    width, spaced = len(header.cells), header.separator == " "
    for number, cells in _cells(lines, header, file):
        comment = (
            cells[:1] != [] and cells[0].startswith("#") and (spaced or len(cells) < max(width, 2))
        )
        if not any(cells) or comment or cells == header.cells:
            continue
        if spaced and name == width - 1:  # a last name may have spaces, or be absent
            cells[name:] = [" ".join(cells[name:]).strip()]
        # Between spaces, nothing shows which value of a short row is missing.
        ragged = any(cells[width:]) or (spaced and len(cells) < width)
        problem = f"the row has {len(cells)} values, but the header has {width}" if ragged else None
        cells += [""] * (width - len(cells))
        own_name = "" if name is None else cells[name]
        yield _Row(
            number, cells[smiles], own_name, None if target is None else cells[target], problem
        )


def _cells(lines: list[str], header: _Header, file: Place) -> Iterator[tuple[int, list[str]]]:
    """Each row below the header, with the number of its first line."""
    body, number = lines[header.line + 1 :], header.line + 2
    if header.separator in " \t":  # here a quote is seldom quoting, and never spans lines
        for own, line in enumerate(body, number):
            cells = line.split("\t" if header.separator == "\t" and "\t" in line else None)
            yield own, [re.sub(r'^"(.*)"$', r"\1", cell.strip()) for cell in cells]
        return
    dialect: dict[str, Any] = {
        "delimiter": header.separator,
        "skipinitialspace": True,
        "strict": True,
    }
    reader = csv.reader((line + "\n" for line in body), **dialect)
    try:
        for cells in reader:
            yield number, [cell.strip() for cell in cells]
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
                f"columns are {', '.join(cells)}" + ". Nor is there such a file" * ("." in wanted)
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
