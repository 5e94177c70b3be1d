"""The TU format: a folder of ``NAME_A.txt``, ``NAME_graph_indicator.txt`` and optional files."""

import io
import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np

from numbakern.features.hashing import Labels, encode_labels
from numbakern.graph.building import Edges, assemble
from numbakern.graph.readers.integers import parse_integers
from numbakern.graph.readers.records import Options, Records, Result, shorten
from numbakern.graph.readers.sources import Place, open_bytes, open_text, plain_name, read_text
from numbakern.graph.readers.targets import as_number
from numbakern.runtime.types import Array
from numbakern.samples import starts_of

MAX_EMPTY_GRAPHS = 10**6
_SEVERAL = re.compile(r"[\s,;]")
_SEPARATORS = str.maketrans(",;", "  ")


def is_edge_file(file: Place) -> bool:
    return plain_name(file).endswith("_a.txt")


class _Table:
    """One file of the data set. Blank lines do not count."""

    def __init__(self, file: Place, encoding: str) -> None:
        self.file, self._encoding = file, encoding

    def lines(self) -> Any:
        text = read_text(self.file, self._encoding).translate(_SEPARATORS)
        return ((n, line.split()) for n, line in enumerate(text.split("\n"), 1) if line.strip())

    def place(self, row: int) -> str:
        return f"{self.file}, line {next(islice(self.lines(), row, None))[0]}"

    def read(self, dtype: type, rows: int | None = None, columns: int | None = None) -> Array:
        with open_bytes(self.file) as stream:
            table = parse_integers(stream.read()) if dtype is np.int64 else None
        if table is None:
            table = self._parse_any(dtype, columns)
        if columns is not None and table.shape[1] != columns:
            raise ValueError(f"{self.place(0)}: expected {columns} values, not {table.shape[1]}")
        if rows is not None and len(table) != rows:
            raise ValueError(f"{self.file} has {len(table):,} lines, but should have {rows:,}")
        return table

    def _parse_any(self, dtype: type, columns: int | None) -> Array:
        """Names the first bad line, and takes whole numbers that are written like 3.0."""
        text = read_text(self.file, self._encoding).translate(_SEPARATORS)
        if not text.strip():
            return np.empty((0, columns or 1), dtype)
        with suppress(ValueError):
            return np.loadtxt(io.StringIO(text), dtype, comments=None, ndmin=2)
        rows = []
        for number, cells in self.lines():
            columns = columns or len(cells)
            values = cells if dtype is str else [as_number(cell) for cell in cells]
            whole = dtype is not np.int64 or all(_is_whole(value) for value in values)
            if len(cells) != columns or None in values or not whole:
                kind = {np.int64: "whole numbers below 2⁵³", str: "labels"}.get(dtype, "numbers")
                raise ValueError(
                    f"{self.file}, line {number}: expected {columns} {kind}, but found "
                    f"{shorten(' '.join(cells))}"
                )
            rows.append(values)
        return np.array(rows, dtype)

    def read_labels(self, rows: int) -> Labels:
        """Several columns make a tuple."""
        try:
            table = self.read(np.int64, rows)
        except ValueError:
            table = self.read(str, rows)
        if table.shape[1] == 1:
            return encode_labels(table[:, 0], self.place)
        return encode_labels(list(map(tuple, table.tolist())), self.place)


def _is_whole(value: Any) -> bool:
    return value is not None and value.is_integer() and abs(value) < 2**53


def read_tu(files: list[Place], options: Options) -> Result:
    edge_files = [file for file in files if is_edge_file(file)]
    if len(edge_files) != 1:
        found = ", ".join(file.name for file in edge_files) or "none"
        raise ValueError(f"a TU data set has one NAME_A.txt (found: {found}); give the path of one")
    prefix = plain_name(edge_files[0]).removesuffix("a.txt")
    tables = {
        plain_name(file).removeprefix(prefix).removesuffix(".txt"): _Table(file, options.encoding)
        for file in files
        if plain_name(file).startswith(prefix)
    }
    if "graph_indicator" not in tables:
        raise ValueError(f"{edge_files[0]} has no NAME_graph_indicator.txt beside it")

    owners = _read_owners(tables["graph_indicator"])
    records = _read_records(tables, int(owners.max(initial=-1)) + 1, options)
    n_vertices = np.bincount(owners, minlength=len(records.places))
    order = np.argsort(owners, kind="stable")  # nothing makes a file list its graphs in order
    numbers = np.empty(len(owners), np.int64)
    numbers[order] = np.arange(len(owners)) - starts_of(n_vertices)[owners[order]]
    edges = _read_edges(tables, owners, numbers)

    labels = attributes = None
    if "node_labels" in tables:
        keys, texts = tables["node_labels"].read_labels(len(owners))
        labels = Labels(keys[order], texts)
    if "node_attributes" in tables:
        attributes = tables["node_attributes"].read(float, len(owners))[order]
    graphs = assemble(
        n_vertices,
        labels,
        edges,
        directed=options.directed,
        place=tables["a"].place,
        names=records.names,
        attributes=attributes,
    )
    return graphs, records


def _read_owners(indicator: _Table) -> Array:
    owners = indicator.read(np.int64, columns=1)[:, 0] - 1
    for row in np.flatnonzero((owners < 0) | (owners >= len(owners) + MAX_EMPTY_GRAPHS))[:1]:
        raise ValueError(
            f"{indicator.place(row)}: {owners[row] + 1} cannot be a graph's id. Ids count from 1, "
            f"and at most {MAX_EMPTY_GRAPHS:,} graphs have no vertices."
        )
    return owners


def _read_records(tables: dict[str, _Table], count: int, options: Options) -> Records:
    if options.target not in (None, "graph_labels", "graph_attributes"):
        raise ValueError(
            f"target={options.target!r} is no file, and not 'graph_labels' or 'graph_attributes'"
        )
    kind = options.target or ("graph_labels" if "graph_labels" in tables else "graph_attributes")
    records = Records(options.errors)
    if kind not in tables or not options.own_targets:
        if kind in tables:  # it still says how many graphs without vertices come last
            count = max(
                count, sum(as_number(cells[0]) is not None for _, cells in tables[kind].lines())
            )
        if options.target:
            raise ValueError(f"{tables['a'].file} has no NAME_{kind}.txt beside it")
        for graph in range(1, count + 1):
            records.start(f"graph {graph}", str(graph))
        return records
    file = str(tables[kind].file)
    with open_text(tables[kind].file, options.encoding) as text:
        lines = [(number, line.strip()) for number, line in enumerate(text, 1) if line.strip()]
    if len(lines) == count + 1 and as_number(lines[0][1]) is None and count:
        del lines[0]  # a header
    if len(lines) < count:
        raise ValueError(f"{file} has {len(lines):,} targets for {count:,} graphs")
    if len(lines) > count:
        warnings.warn(f"{file} has more targets than there are graphs with vertices", stacklevel=4)
    for graph, (number, line) in enumerate(lines, 1):
        if _SEVERAL.search(line):
            raise ValueError(
                f"{file}, line {number}: several targets, {shorten(line)}. Put the one that you "
                "want in a file of its own, with a decimal point, and pass that as target=."
            )
        records.start(f"{file}, line {number}", str(graph), line)
    return records


def _read_edges(tables: dict[str, _Table], owners: Array, numbers: Array) -> Edges:
    place: Callable[[int], str] = tables["a"].place
    ends = tables["a"].read(np.int64, columns=2)
    ends -= 1
    if ends.size and (ends.min() < 0 or ends.max() >= len(owners)):
        row, column = np.argwhere((ends < 0) | (ends >= len(owners)))[0]
        raise ValueError(
            f"{place(row)}: there is no vertex {ends[row, column] + 1}; the graph indicator "
            f"lists the vertices 1 to {len(owners):,}"
        )
    sources, targets = ends.T
    graphs = owners[sources]
    for row in np.flatnonzero(graphs != owners[targets])[:1]:
        joined = " and ".join(str(graph + 1) for graph in owners[ends[row]])
        raise ValueError(f"{place(row)}: the edge joins the graphs {joined}")
    labels, attributes = tables.get("edge_labels"), tables.get("edge_attributes")
    return Edges(
        graphs,
        numbers[sources],
        numbers[targets],
        labels.read_labels(len(ends)) if labels else None,
        attributes.read(float, len(ends)) if attributes else None,
    )
