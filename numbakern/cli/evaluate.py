"""``numbakern evaluate``."""

import time
from collections import Counter
from pathlib import Path
from typing import Any

import click

import numbakern.cli.inputs as inputs
import numbakern.cli.options as options
from numbakern.cli.output import describe_model, report, reuse, timings
from numbakern.graph.scaffolds import murcko_scaffolds
from numbakern.learn.judge import classifies
from numbakern.learn.nested import nested_cv


@click.command()
@click.argument("path", metavar="INPUT", type=options.PATH)
@options.kernel_options
@options.learning_options
@click.option("--folds", default=10, show_default=True)
@click.option("--inner-folds", default=3, show_default=True, help="To choose among values.")
@click.option("--repeats", default=1, show_default=True)
@click.option(
    "--split",
    type=click.Choice(["random", "scaffold"]),
    default="random",
    help="scaffold keeps molecules with one Murcko scaffold in one fold.",
)
@options.cache_option
@options.memory_option
@options.reading_options
@options.json_option
def evaluate(
    path: Path,
    settings: dict[str, Any],
    learning: dict[str, Any],
    folds: int,
    inner_folds: int,
    repeats: int,
    split: str,
    cache: Path | None,
    memory: str,
    reading: dict[str, Any],
    as_json: bool,
) -> None:
    """Cross-validate an SVM on the graphs in INPUT.

    Give an option several values, and each training set chooses among them on inner folds.

    \b
    Examples:
      numbakern evaluate NCI1.zip --height 4 --lam 1.4 --C 10 --cache gram-cache
      numbakern evaluate NCI1.zip --height 2,3,4 --lam 0.8,1.2 --C 1,10,100
      numbakern evaluate molecules.csv --target active --kernel recommended --split scaffold
    """
    start = time.perf_counter()
    kernels = options.kernels_from(settings)
    graphs, y = inputs.read_labelled(path, reading, settings)
    read = time.perf_counter() - start
    result = nested_cv(
        kernels,
        graphs,
        y,
        outer=folds,
        inner=inner_folds,
        repeats=repeats,
        cache=cache,
        memory=memory,
        C=options.costs(learning, settings),
        groups=murcko_scaffolds(graphs) if split == "scaffold" else None,
        **learning,
    )

    classify = classifies(y, learning.get("task", "auto"), learning.get("scoring"))
    metric = learning.get("scoring", "accuracy" if classify else "r2")
    seconds = {"reading": read, "Gram": result.seconds["gram"], "SVM": result.seconds["svm"]}
    choices = [describe_model(own["kernel"], own["C"]) for own in result.best_params]
    facts = {
        "graphs": len(graphs),
        "metric": metric,
        "mean": result.mean,
        "std": result.std,
        "scores": result.scores.tolist(),
        "chosen": choices,
        "seconds": {stage.lower(): value for stage, value in seconds.items()},
        "cache": result.cache_info._asdict() | {"kernels_resumed": result.resumed},
    }
    layout = ".2%" if "accuracy" in metric else ".4f"
    spread = f"± {result.std:{layout}} over {repeats} repeats of" if repeats > 1 else "over"
    choice, times = Counter(choices).most_common(1)[0]
    searched = bool(result.grid_table)
    lines = {
        "Data": f"{len(graphs):,} graphs from {path}",
        "Model": f"{choice}, chosen in {times} of {len(choices)} folds" if searched else choice,
        metric.capitalize(): f"{result.mean:{layout}} {spread} {folds} {split} folds",
        "Time": timings(seconds),
    }
    if cache is not None:
        resumed = f"scores of {result.resumed} of {len(kernels)} kernels reused"
        lines["Cache"] = resumed if len(kernels) > 1 or result.resumed else reuse(result.cache_info)
    report(facts, lines, as_json)
