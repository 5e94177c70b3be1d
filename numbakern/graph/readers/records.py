"""What all readers share: options, and keeping each graph with its name and its target."""

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from numbakern.graph.graphs import Graphs
from numbakern.runtime.types import Array


@dataclass(frozen=True)
class Options:
    """See `read_graphs`."""

    target: str | None  # a column or a property; a file of targets is applied afterwards
    own_targets: bool  # False if that file replaces any that the data brings
    errors: str
    directed: bool | None
    label: str | None
    edge_label: str | None
    smiles_column: str | None
    name_column: str | None
    hydrogens: bool
    atom_label: str
    encoding: str


class SkippedRecordsWarning(UserWarning):
    """Records were left out. `problems` says, for each, where it is and what is wrong."""

    def __init__(self, problems: list[str]) -> None:
        super().__init__(problems)
        self.problems = problems

    def __str__(self) -> str:
        rest = [f"and {len(self.problems) - 20} more"] * (len(self.problems) > 20)
        heading = f"skipped {len(self.problems)} unreadable records, with their targets:"
        return "\n  ".join([heading, *self.problems[:20], *rest])


@dataclass
class Records:
    """Every record of a file, readable or not, so that targets can be matched by position."""

    errors: str
    places: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    targets: list[str] = field(default_factory=list)  # as written; empty if the file has none
    problems: dict[int, str] = field(default_factory=dict)  # by record

    def start(self, place: str, name: str = "", target: str | None = None) -> None:
        self.places.append(place)
        self.names.append(name)
        if target is not None:
            self.targets.append(target)

    def reject(self, problem: object, place: str | None = None, record: int | None = None) -> None:
        """Raise, or note that a record (the latest by default) is to be skipped."""
        record = len(self.places) - 1 if record is None else record
        message = f"{place or self.places[record]}: {problem}"
        if self.errors == "raise":
            raise ValueError(f"{message}. To leave such records out, pass errors='skip'.") from None
        self.problems.setdefault(record, message)

    def readable(self) -> Array:
        mask = np.ones(len(self.places), bool)
        mask[list(self.problems)] = False
        return mask

    def kept_names(self) -> list[str]:
        """A record without a name gets its number in the file, so that skipping shifts none."""
        return [self.names[i] or str(i) for i in np.flatnonzero(self.readable())]

    def report(self) -> None:
        if self.problems:
            problems = [problem for _, problem in sorted(self.problems.items())]
            warnings.warn(SkippedRecordsWarning(problems), stacklevel=3)


Result = tuple[Graphs, Records]  # the graphs of the readable records


def shorten(value: Any) -> str:
    text = repr(value)
    return text if len(text) <= 80 else f"{text[:77]}..."
