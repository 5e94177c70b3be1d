"""``numbakern fit`` and ``numbakern predict``."""

from pathlib import Path
from typing import Any

import click

import numbakern.cli.inputs as inputs
import numbakern.cli.options as options
from numbakern.cli.output import describe_model, report, write_table
from numbakern.graph.readers import read_graphs
from numbakern.learn.judge import classifies
from numbakern.learn.machine import KernelMachine, KernelMachineRegressor
from numbakern.learn.saving import load_model, save_model
from numbakern.learn.selecting import KernelMachineCV

# The options of `read_graphs` that shape a graph, and so must be the same for new graphs.
_REMEMBERED = ("hydrogens", "atom_label", "directed", "label", "edge_label")


@click.command()
@click.argument("path", metavar="INPUT", type=options.PATH)
@click.option("-o", "--output", type=options.PATH, required=True, help="The model file.")
@options.kernel_options
@options.learning_options
@click.option("--folds", default=5, show_default=True, help="To choose among values.")
@options.cache_option
@options.memory_option
@options.reading_options
@options.json_option
def fit(
    path: Path,
    output: Path,
    settings: dict[str, Any],
    learning: dict[str, Any],
    folds: int,
    cache: Path | None,
    memory: str,
    reading: dict[str, Any],
    as_json: bool,
) -> None:
    """Train an SVM on the graphs in INPUT, and save it for `predict`.

    Give an option several values, and cross-validation chooses among them.

    \b
    Examples:
      numbakern fit molecules.csv --target active --C 10 -o model.h5
      numbakern fit molecules.csv --target pIC50 --kernel recommended -o model.h5
    """
    inputs.check_output(output, path, reading.get("target"))
    kernels, Cs = options.kernels_from(settings), options.costs(learning, settings)
    graphs, y = inputs.read_labelled(path, reading, settings)
    classify = classifies(y, learning.get("task", "auto"), learning.get("scoring"))
    model: Any
    if len(kernels) * len(Cs) > 1:
        model = KernelMachineCV(kernels, C=Cs, cv=folds, **learning)
    elif classify:
        model = KernelMachine(kernels[0], Cs[0], class_weight=learning.get("class_weight"))
    else:
        model = KernelMachineRegressor(kernels[0], Cs[0])
    model.set_params(cache=cache, memory=memory).fit(graphs, y)
    model.reading_ = {name: reading[name] for name in _REMEMBERED if name in reading}
    save_model(model, output)

    machine = getattr(model, "best_estimator_", model)
    facts = {
        "output": output,
        "graphs": len(graphs),
        "model": describe_model(machine.kernel_, machine.C),
        "classes": machine.classes_.tolist() if classify else None,
        "support_graphs": len(machine.support_),
    }
    task = f"{len(machine.classes_)} classes" if classify else "regression"
    lines = {
        "Data": f"{len(graphs):,} graphs from {path}, {task}",
        "Model": f"{facts['model']}, with {len(machine.support_):,} support graphs",
        "Wrote": str(output),
    }
    report(facts, lines, as_json)


@click.command()
@click.argument("model_path", metavar="MODEL", type=options.PATH)
@click.argument("path", metavar="INPUT", type=options.PATH)
@options.table_option
@options.reading_options
@options.json_option
def predict(
    model_path: Path, path: Path, output: Path | None, reading: dict[str, Any], as_json: bool
) -> None:
    """Predict the graphs in INPUT, which are read as those of MODEL were.

    With two classes, a positive decision favours the later one.

    \b
    Examples:
      numbakern predict model.h5 new.smi
      numbakern predict model.h5 new.sdf -o predictions.csv
    """
    inputs.check_output(output, model_path, path)
    model = load_model(model_path)
    remembered = {name: own for name, own in model.reading_.items() if name in _REMEMBERED}
    for name in {"hydrogens", "atom_label"} & reading.keys() & remembered.keys():
        if reading[name] != remembered[name]:
            raise ValueError(f"{model_path} was trained with {name} set to {remembered[name]}")
    graphs, _ = read_graphs(path, **remembered | reading)
    columns = {"name": inputs.names_of(graphs), "prediction": model.predict(graphs).tolist()}
    if len(getattr(model, "classes_", ())) == 2:
        columns["decision"] = model.decision_function(graphs).tolist()
    write_table(columns, output, as_json)
