"""The gSpan format: ``t # id``, then ``v id label`` and ``e source target label`` lines."""

from collections.abc import Iterator
from typing import Any

from numbakern.graph.building import GraphList
from numbakern.graph.readers.records import Options, Records, Result, shorten
from numbakern.graph.readers.sources import Place, open_text
from numbakern.graph.readers.targets import as_number

Line = tuple[int, list[str]]  # its number and its words


class _BadLine(Exception):
    pass


def read_gspan(file: Place, options: Options) -> Result:
    if options.target is not None:
        raise ValueError(f"target={options.target!r} is no file, and {file} has no columns")
    records, graphs = Records(options.errors), GraphList()
    edge_lines: list[int] = []
    for (number, header), body in _blocks(file, options.encoding):
        if "#" not in header and len(header) > 3:  # a format for subgraph matching looks like this
            raise ValueError(f"{file}, line {number}: expected 't # id', not {' '.join(header)!r}")
        records.start(f"{file}, line {number}", *_name_and_class(header))
        try:
            labels, ends, edge_labels, lines = _parse(body, bool(options.directed))
        except _BadLine as error:
            records.reject(error.args[1], f"{file}, line {error.args[0]}")
        else:
            graphs.add(len(labels), ends, labels, edge_labels)
            edge_lines += lines
    if not any(records.targets):
        records.targets.clear()
    if not any(graphs.edge_labels):
        graphs.drop_edge_labels()
    built = graphs.build(
        directed=options.directed,
        names=records.kept_names(),
        place=lambda edge: f"{file}, line {edge_lines[edge]}",
    )
    return built, records


def _blocks(file: Place, encoding: str) -> Iterator[tuple[Line, list[Line]]]:
    header: Line | None = None
    body: list[Line] = []
    with open_text(file, encoding) as text:
        for number, line in enumerate(text, 1):
            words = (
                line.replace("#", " # ", 1).split() if line[:2].lower() == "t#" else line.split()
            )
            if not words or words[0].startswith(("#", "%")):
                continue
            words[0] = words[0].lower()
            if words[0] == "t":
                if header and (body or header[1][1:] != ["#", "-1"]):  # "t # -1" marks an end
                    yield header, body
                header, body = (number, words), []
            elif header:
                body.append((number, words))
            elif words[0] in ("v", "e"):
                raise ValueError(f"{file}, line {number}: a graph must start with a line 't # id'")
    if header and (body or header[1][1:] != ["#", "-1"]):
        yield header, body


def _name_and_class(header: list[str]) -> tuple[str, str]:
    """From ``t # id 7 target: 1``, ``t # 7 1 name``, ``t # 7 1``, ``t # 7 * 20`` or ``t # 7``."""
    words = [word for word in header[1:] if word != "#" and word.lower() != "id"]
    for position, word in enumerate(words[:-1]):
        if word.lower().rstrip(":") in ("target", "class", "label"):
            return words[0] if position else "", words[position + 1]
    if len(words) < 2 or words[1] == "*":  # a mined pattern's support is no class
        return "".join(words[:1]), ""
    return " ".join(words[2:]) or words[0], words[1]


def _parse(body: list[Line], directed: bool) -> tuple[list[str], list[int], list[str], list[int]]:
    """Vertex labels, edge ends, edge labels, and each edge's line."""
    vertices: dict[Any, int] = {}
    labels: list[str] = []
    edges = []
    for number, words in body:
        if words[0] == "v" and len(words) >= 2:
            if vertices.setdefault(words[1], len(labels)) != len(labels):
                raise _BadLine(number, f"the vertex {words[1]} is declared twice")
            labels.append(_label(words[2:]))
        elif words[0] == "e" and len(words) >= 3:
            edges.append((number, words))
        else:
            found = shorten(" ".join(words))
            raise _BadLine(number, f"expected 'v id label' or 'e from to label', but found {found}")
    ends, edge_labels = [], []
    seen: dict[Any, str] = {}
    for number, words in edges:
        for end in words[1:3]:
            if end not in vertices:
                raise _BadLine(number, f"the graph has no vertex {shorten(end)}")
            ends.append(vertices[end])
        edge_labels.append(label := _label(words[3:]))
        if seen.setdefault((tuple if directed else frozenset)(ends[-2:]), label) != label:
            raise _BadLine(number, "the edge is repeated with a conflicting label")
    return labels, ends, edge_labels, [number for number, _ in edges]


def _label(words: list[str]) -> str:
    text = " ".join(words)
    number = as_number(text) if "." in text else None
    return str(int(number)) if number is not None and number.is_integer() else text
