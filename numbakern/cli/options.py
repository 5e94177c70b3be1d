"""Options that several commands share, and the objects that they describe."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from numbakern.features.kernel import COUNTS, SIMILARITIES
from numbakern.graph.molecules import ATOM_LABELS
from numbakern.graph.readers import FORMATS
from numbakern.kernel import Kernel
from numbakern.learn.candidates import candidates
from numbakern.learn.nested import DEFAULT_C
from numbakern.learn.presets import GRAPH_KERNELS
from numbakern.matrix.operations import TASKS
from numbakern.matrix.source import DEFAULT_MEMORY

PATH = click.Path(path_type=Path)
Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


class Several(click.ParamType):  # type: ignore[type-arg]
    """Values that are separated by commas; the option may also be repeated."""

    def __init__(self, kind: Any) -> None:
        self._kind = click.types.convert_type(kind)
        choices = getattr(kind, "choices", None)
        self.name = f"[{'|'.join(choices)}]" if choices else self._kind.name.upper()

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        return self.name

    def convert(self, value: Any, param: Any, ctx: Any) -> list[Any]:
        return [self._kind.convert(part.strip(), param, ctx) for part in str(value).split(",")]


def several(*names: str, kind: Any, help: str) -> Decorator:
    def flatten(context: Any, parameter: Any, groups: Any) -> list[Any] | None:
        return list(dict.fromkeys(value for group in groups for value in group)) or None

    return click.option(*names, type=Several(kind), multiple=True, callback=flatten, help=help)


def _choice(values: Any) -> click.Choice[str]:
    return click.Choice(list(values), case_sensitive=False)


def gather(into: str, options: dict[str, Decorator]) -> Decorator:
    """Add options to a command, which gets those that were given as one dict."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(command)
        def gathered(**arguments: Any) -> Any:
            values = {name: arguments.pop(name) for name in options}
            given = {name: value for name, value in values.items() if value is not None}
            given |= {name: None for name in ("label", "edge_label") if given.get(name) == "none"}
            return command(**arguments, **{into: given})

        for option in reversed(options.values()):
            gathered = option(gathered)  # type: ignore[assignment]
        return gathered

    return decorate


reading_options = gather(
    "reading",
    {
        "target": click.option("--target", help="A column, a property, or a file of targets."),
        "format": click.option("--format", type=_choice(FORMATS), help="[default: by file name]"),
        "errors": click.option(
            "--errors", type=_choice(["raise", "skip"]), help="What to do at an unreadable record."
        ),
        "smiles_column": click.option("--smiles-column", help="[default: the one called SMILES]"),
        "name_column": click.option("--name-column", help="A column or property of names."),
        "hydrogens": click.option(
            "--hydrogens/--no-hydrogens", default=None, help="Make hydrogen atoms vertices."
        ),
        "atom_label": click.option("--atom-label", type=_choice(ATOM_LABELS)),
        "directed": click.option("--directed/--undirected", default=None),
        "label": click.option("--label", help="The vertex attribute in GraphML or GML, or none."),
        "edge_label": click.option("--edge-label", help="The edge attribute, likewise."),
        "encoding": click.option("--encoding", help="[default: utf-8]"),
    },
)

kernel_options = gather(
    "settings",
    {
        "kernel": several("--kernel", kind=_choice(GRAPH_KERNELS), help="[default: tck]"),
        "height": several("--height", kind=int, help="Of subtrees.  [default: 3; WL 5]"),
        "lam": several("--lam", kind=float, help="Above 1 favours large subtrees.  [default: 1]"),
        "radius": several("--radius", kind=int, help="Of NSPDK's subgraphs.  [default: 3]"),
        "distance": several("--distance", kind=int, help="Between them.  [default: 4]"),
        "counts": several("--counts", kind=_choice(COUNTS), help="[default: raw]"),
        "similarity": several("--similarity", kind=_choice(SIMILARITIES), help="[default: dot]"),
        "with_odd": click.option("--with-odd", is_flag=True, default=None, help="TCK and ODD."),
        "edge_labels": click.option(
            "--edge-labels/--no-edge-labels", default=None, help="Use edge labels, such as bonds."
        ),
        "normalize": click.option("--normalize/--no-normalize", default=None),
    },
)

cache_option = click.option("--cache", type=PATH, help="A folder in which work is kept for reuse.")
memory_option = click.option("--memory", default=DEFAULT_MEMORY, show_default=True)
table_option = click.option("-o", "--output", type=PATH, help="A file.  [default: print]")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")


def kernels_from(settings: dict[str, Any]) -> list[Kernel]:
    """Every combination of the given values, for each kernel that has those parameters."""
    grid = {name: values for name, values in settings.items() if name != "kernel"}
    names, kernels = settings.get("kernel", ["tck"]), []
    used: set[str] = set()
    for name in names:
        known = inspect.signature(GRAPH_KERNELS[name]).parameters
        own = {key: values for key, values in grid.items() if key in known}
        kernels += candidates(GRAPH_KERNELS[name](), own)[0]
        used |= own.keys()
    for key in grid.keys() - used:
        raise click.UsageError(f"--{key.replace('_', '-')} does not apply to {' or '.join(names)}")
    return kernels


def one_kernel(settings: dict[str, Any]) -> Kernel:
    kernel, *others = kernels_from(settings)
    if others:
        raise click.UsageError("this command takes one kernel, with one value per parameter")
    return kernel


learning_options = gather(
    "learning",
    {
        "C": several(
            "--C",
            "C",
            kind=float,
            help="The cost of errors.  [default: 1; 0.01 to 1000 with recommended kernels]",
        ),
        "task": click.option(
            "--task", type=click.Choice(TASKS), help="[default: whole numbers are classes]"
        ),
        "scoring": click.option("--scoring", help="A scikit-learn scorer, such as roc_auc."),
        "class_weight": click.option("--class-weight", type=click.Choice(["balanced"])),
        "random_state": click.option("--seed", "random_state", type=int, help="[default: 0]"),
    },
)


def costs(learning: dict[str, Any], settings: dict[str, Any]) -> list[float]:
    """Takes the values of C out of `learning`."""
    return list(
        learning.pop("C", DEFAULT_C if "recommended" in settings.get("kernel", []) else [1.0])
    )
