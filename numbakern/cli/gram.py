"""``numbakern gram``."""

import time
from pathlib import Path
from typing import Any

import click

import numbakern.cli.options as options
from numbakern.cli.output import report, reuse, timings
from numbakern.graph.readers import read_graphs
from numbakern.matrix.matrix import KernelMatrix
from numbakern.runtime.checks import import_extra


@click.command()
@click.argument("path", metavar="INPUT", type=options.PATH)
@click.option("-o", "--output", type=options.PATH, required=True, help="An .h5 file.")
@options.kernel_options
@click.option("--dtype", type=click.Choice(["float64", "float32"]), default="float64")
@click.option("--scheduler", metavar="ADDRESS", help="Of a Dask cluster that shares --cache.")
@options.cache_option
@options.memory_option
@options.reading_options
@options.json_option
def gram(
    path: Path,
    output: Path,
    settings: dict[str, Any],
    dtype: str,
    scheduler: str | None,
    cache: Path | None,
    memory: str,
    reading: dict[str, Any],
    as_json: bool,
) -> None:
    """Write the Gram matrix of the graphs in INPUT, which need not fit in memory.

    \b
    Examples:
      numbakern gram NCI1.zip -o gram.h5 --height 4
      numbakern gram HIV.csv -o gram.h5 --dtype float32 --cache gram-cache
    """
    start = time.perf_counter()
    kernel = options.one_kernel(settings)
    if scheduler is not None and cache is None:
        raise click.UsageError("--scheduler needs --cache, a folder that all workers share")
    graphs, _ = read_graphs(path, **options.reader_arguments(reading))
    read = time.perf_counter() - start
    K = KernelMatrix(kernel, graphs, cache=cache, dtype=dtype, memory=memory)
    if scheduler is not None:
        with import_extra("distributed", "dask").Client(scheduler) as client:
            K.compute(client)
    K.to_hdf5(output)

    seconds = {"reading": read, "Gram": time.perf_counter() - start - read}
    facts = {
        "output": output,
        "shape": K.shape,
        "kernel": K.name,
        "seconds": {stage.lower(): value for stage, value in seconds.items()},
        "cache": K.cache_info()._asdict(),
    }
    lines = {
        "Wrote": f"{output}, {K.shape[0]:,} × {K.shape[1]:,} {dtype}",
        "Kernel": K.name,
        "Time": timings(seconds),
    }
    report(facts, lines | ({"Cache": reuse(K.cache_info())} if cache else {}), as_json)
