"""``numbakern evaluate``."""

import time
from collections import Counter
from pathlib import Path
from typing import Any

import click

import numbakern.cli.options as options
from numbakern.cli.output import report, reuse, timings
from numbakern.graph.graphs import Graphs
from numbakern.graph.readers import read_graphs
from numbakern.learn.judge import classifies
from numbakern.learn.nested import nested_cv
from numbakern.matrix.operations import TASKS
from numbakern.runtime.types import Array

learning_options = options.gather(
    "learning",
    {
        "C": options.several("--C", "C", kind=float, help="The cost of errors.  [default: 1]"),
        "task": click.option(
            "--task", type=click.Choice(TASKS), help="[default: whole numbers are classes]"
        ),
        "scoring": click.option("--scoring", help="A scikit-learn scorer, such as roc_auc."),
        "class_weight": click.option("--class-weight", type=click.Choice(["balanced"])),
        "random_state": click.option("--seed", "random_state", type=int, help="[default: 0]"),
    },
)


def read_labelled(path: Path, reading: dict[str, Any]) -> tuple[Graphs, Array]:
    graphs, y = read_graphs(path, **options.reader_arguments(reading))
    if y is None:
        raise ValueError(
            f"{path} has no targets; name a column, a property or a file with --target"
        )
    return graphs, y


@click.command()
@click.argument("path", metavar="INPUT", type=options.PATH)
@options.kernel_options
@learning_options
@click.option("--folds", default=10, show_default=True)
@click.option("--inner-folds", default=3, show_default=True, help="To choose among values.")
@click.option("--repeats", default=1, show_default=True)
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
    """
    start = time.perf_counter()
    kernels = options.kernels_from(settings)
    graphs, y = read_labelled(path, reading)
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
        C=learning.pop("C", 1.0),
        **learning,
    )

    classify = classifies(y, learning.get("task", "auto"), learning.get("scoring"))
    metric = learning.get("scoring", "accuracy" if classify else "r2")
    seconds = {"reading": read, "Gram": result.seconds["gram"], "SVM": result.seconds["svm"]}
    choices = [
        f"{' '.join(str(own['kernel']).split())}, C={own['C']:g}" for own in result.best_params
    ]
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
        metric.capitalize(): f"{result.mean:{layout}} {spread} {result.scores.shape[1]} folds",
        "Time": timings(seconds),
    }
    if cache is not None:
        resumed = f"scores of {result.resumed} of {len(kernels)} kernels reused"
        lines["Cache"] = resumed if len(kernels) > 1 or result.resumed else reuse(result.cache_info)
    report(facts, lines, as_json)
