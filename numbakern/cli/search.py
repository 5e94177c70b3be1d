"""``numbakern search``."""

import os
from pathlib import Path
from typing import Any

import click
import numpy as np

import numbakern.cli.inputs as inputs
import numbakern.cli.options as options
from numbakern.cli.output import write_table
from numbakern.graph.graphs import Graphs
from numbakern.matrix.matrix import KernelMatrix


@click.command()
@click.argument("path", metavar="INPUT", type=options.PATH)
@click.argument("query")
@click.option("-k", "--top", type=click.IntRange(1), default=10, show_default=True)
@options.table_option
@options.kernel_options
@options.cache_option
@options.memory_option
@options.reading_options
@options.json_option
def search(
    path: Path,
    query: str,
    top: int,
    output: Path | None,
    settings: dict[str, Any],
    cache: Path | None,
    memory: str,
    reading: dict[str, Any],
    as_json: bool,
) -> None:
    """List the graphs in INPUT that are nearest to QUERY, a file of graphs or one SMILES.

    \b
    Examples:
      numbakern search library.smi "CC(=O)Oc1ccccc1C(=O)O" -k 5
      numbakern search library.smi queries.sdf --cache gram-cache -o hits.csv
    """
    inputs.check_output(output, path, query)
    kernel, (graphs, _) = options.one_kernel(settings), inputs.read(path, reading, settings)
    queries = _read_queries(query, path, graphs, reading)
    queries.warn_if_unfamiliar(graphs.vocabulary())
    K = KernelMatrix(kernel, queries, graphs, cache, memory=memory)
    indices, values = K.top_k(min(top, len(graphs)))
    owners, ranks = np.indices(indices.shape).reshape(2, -1)
    columns = {
        "query": np.array(inputs.names_of(queries), object)[owners],
        "rank": ranks + 1,
        "name": np.array(inputs.names_of(graphs), object)[indices.ravel()],
        "similarity": values.ravel(),
    }
    write_table({name: column.tolist() for name, column in columns.items()}, output, as_json)


def _read_queries(query: str, path: Path, graphs: Graphs, reading: dict[str, Any]) -> Graphs:
    if os.path.exists(query):  # noqa: PTH110 - pathlib raises on a long SMILES
        return inputs.read_beside(Path(query), path, graphs, reading)
    try:
        return Graphs.from_rdkit([query], **graphs._molecule_options)
    except ValueError:
        raise ValueError(f"the query {query!r} is neither a file nor valid SMILES") from None
