"""GraphML and GML files, each of which holds one graph."""

import re
import warnings
from typing import Any

from numbakern.graph.building import GraphList
from numbakern.graph.convert import add_networkx
from numbakern.graph.readers.records import Options, Records, Result
from numbakern.graph.readers.sources import Place, read_text, stem
from numbakern.runtime.checks import import_extra


def read_markup(files: list[Place], options: Options, kind: str) -> Result:
    networkx = import_extra("networkx", "networkx")
    records, parsed = Records(options.errors), {}
    for record, file in enumerate(files):
        records.start(str(file), stem(file), None if options.target is None else "")
        try:
            parsed[record] = graph = _parse(networkx, read_text(file, options.encoding), kind)
        except OSError:
            raise
        except Exception as error:  # NetworkX's parsers raise many kinds on a malformed file
            records.reject(f"not valid {kind}: {error}")
            continue
        if options.target is not None:
            records.targets[record] = str(graph.graph.get(options.target, ""))
    if options.target is not None and parsed and not any(records.targets):
        raise ValueError(
            f"target={options.target!r} is no file, and no attribute of a graph such as {files[0]}"
        )

    directed = options.directed
    if directed is None:
        directed = any(graph.is_directed() for graph in parsed.values())
    label, edge_label = _attributes(list(parsed.values()), options)
    graphs = GraphList()
    for record, graph in parsed.items():
        try:
            add_networkx(graphs, graph, label, edge_label, directed, "the graph")
        except ValueError as error:
            records.reject(str(error).removesuffix("."), record=record)
    return graphs.build(directed=directed, names=records.kept_names()), records


def _parse(networkx: Any, text: str, kind: str) -> Any:
    if kind == "gml":
        if "multigraph" not in text:  # or NetworkX would refuse a repeated edge
            text = re.sub(r"\bgraph\s*\[", "graph [ multigraph 1 ", text, count=1)
        return networkx.parse_gml(text, label=None)  # a label is no unique name here
    if text.count("<graph ") + text.count("<graph>") > 1:
        raise ValueError("it holds several graphs, of which NetworkX would read only the first")
    graph = networkx.parse_graphml(text.lstrip())
    for items, key in (
        (graph.nodes(data=True), "node_default"),
        (graph.edges(data=True), "edge_default"),
    ):
        for *_, data in items:
            data.update(graph.graph.get(key, {}) | data)
    return graph


def _attributes(graphs: list[Any], options: Options) -> tuple[str | None, str | None]:
    """The attributes to read. The default "label" may be absent, if that is not ambiguous."""
    label, edge_label = options.label, options.edge_label
    if label == "label" and not any(data for g in graphs for _, data in g.nodes(data=True)):
        label = None
    if (
        label == "label"
        and any(len(graph) > 2 for graph in graphs)
        and all(map(_has_names, graphs))
    ):
        found = sorted(
            {key for graph in graphs for _, data in graph.nodes(data=True) for key in data}
        )
        warnings.warn(
            "no two vertices of a graph share a label, so the labels may be names. The attributes "
            f"are {found}: choose with label=, or pass label=None for no labels.",
            stacklevel=5,
        )
    edges = (data for graph in graphs for *_, data in graph.edges(data=True))
    if edge_label == "label" and not any("label" in data for data in edges):
        edge_label = None
    return label, edge_label


def _has_names(graph: Any) -> bool:
    """NetworkX writes each vertex's name as its GML label."""
    return len({str(name) for _, name in graph.nodes(data="label") if name is not None}) == len(
        graph
    )
