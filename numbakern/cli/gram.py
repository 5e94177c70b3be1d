"""``numbakern gram``."""

import time
from pathlib import Path
from typing import Any

import click

import numbakern.cli.inputs as inputs
import numbakern.cli.options as options
from numbakern.cli.formats import write_libsvm, write_npy
from numbakern.cli.output import report, reuse, timings, write_table
from numbakern.matrix.matrix import KernelMatrix
from numbakern.runtime.checks import import_extra

_FORMATS = {
    ".h5": "hdf5",
    ".hdf5": "hdf5",
    ".npy": "npy",
    ".libsvm": "libsvm",
    ".svm": "libsvm",
    ".txt": "libsvm",
}


@click.command()
@click.argument("path", metavar="INPUT", type=options.PATH)
@click.option(
    "-o", "--output", type=options.PATH, required=True, help="An .h5, .npy or .libsvm file."
)
@click.option("--against", type=options.PATH, help="The columns' graphs.  [default: INPUT]")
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
    against: Path | None,
    settings: dict[str, Any],
    dtype: str,
    scheduler: str | None,
    cache: Path | None,
    memory: str,
    reading: dict[str, Any],
    as_json: bool,
) -> None:
    """Write the Gram matrix of the graphs in INPUT, which need not fit in memory.

    An HDF5 file holds the rows' names. The other formats get them in OUTPUT.rows.csv.

    \b
    Examples:
      numbakern gram NCI1.zip -o gram.h5 --height 4
      numbakern gram HIV.csv -o gram.h5 --dtype float32 --cache gram-cache
      numbakern gram test.gspan --against train.gspan -o test.libsvm
    """
    start = time.perf_counter()
    kernel = options.one_kernel(settings)
    if scheduler is not None and cache is None:
        raise click.UsageError("--scheduler needs --cache, a folder that all workers share")
    kind = _FORMATS.get(output.suffix.lower())
    if kind is None:
        raise click.UsageError(f"the output's name must end in one of {', '.join(_FORMATS)}")
    inputs.check_output(output, path, against, reading.get("target"))
    graphs, y = inputs.read(path, reading, settings)
    columns = None if against is None else inputs.read_beside(against, path, graphs, reading)
    read = time.perf_counter() - start
    K = KernelMatrix(kernel, graphs, columns, cache=cache, dtype=dtype, memory=memory)
    if scheduler is not None:
        with import_extra("distributed", "dask").Client(scheduler) as client:
            K.compute(client)
    if kind == "hdf5":
        K.to_hdf5(output)
    else:
        if kind == "npy":
            write_npy(K, output)
        else:
            write_libsvm(K, y, output)
        table = {"name": inputs.names_of(graphs)} | ({} if y is None else {"target": y.tolist()})
        write_table(table, output.with_name(f"{output.name}.rows.csv"), as_json=False)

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
