"""From a feature's key back to its subtree: what it looks like, and where it occurs.

Extraction keeps none of this. It is worked out on demand, one graph at a time.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from numbakern.graph.graphs import Graphs
from numbakern.runtime.progress import progress
from numbakern.runtime.types import Array

LONGEST_NAME = 2000  # unfolded trees grow exponentially
_BONDS = {"": "", "single": "-", "double": "=", "triple": "#", "aromatic": ":"}


class Subtree:
    """A vertex and its branches: pairs of the text of an arc, and the subtree that it leads to."""

    def __init__(
        self, vertex: int, label: str, branches: Iterable[tuple[str, "Subtree"]] = ()
    ) -> None:
        self.vertex, self.label, self.branches = vertex, label, list(branches)

    @cached_property
    def text(self) -> str:
        """As in ``C(N, 2×O)``. The order of the branches does not depend on vertex numbers."""
        texts = Counter(arc + child.text for arc, child in self.branches)
        inner = [text if n == 1 else f"{n}×{text}" for text, n in sorted(texts.items())]
        text = f"{self.label}({', '.join(inner)})" if inner else self.label
        return text if len(text) <= LONGEST_NAME else text[:LONGEST_NAME] + "…"

    def vertices(self) -> list[int]:
        seen, pending = {self}, [self]
        while pending:
            children = {child for _, child in pending.pop().branches} - seen
            seen |= children
            pending += children
        return sorted({tree.vertex for tree in seen})


class Sighting(NamedTuple):
    """A feature at one place, as a kernel's ``_sightings`` reports it."""

    key: int
    times: float
    subtree: Subtree
    context: Subtree | None = None
    remark: str = ""  # the text of the arc from the context, or else what follows the name

    def name(self) -> str:
        if self.context is None:
            return self.subtree.text + self.remark
        return f"{self.remark}{self.subtree.text} in {self.context.text}"


class Occurrence(NamedTuple):
    """Where a feature occurs in a graph."""

    root: int  # of its subtree
    vertices: list[int]  # of its subtree
    context: list[int]  # the vertices of the parent's subtree, for a TCK feature that has one
    times: float  # what this place adds to the feature's count


def spell(label: str) -> str:
    """Quoted where it could be taken for the punctuation of a name."""
    return label if re.fullmatch(r"[\w.+]+|\[[\w+-]+\]", label) else repr(label) if label else "*"


def spell_arc(label: str) -> str:
    return _BONDS.get(label, f"{{{spell(label)}}}")


def sightings(kernel: Any, graph: Graphs) -> Iterator[Sighting]:
    if not hasattr(kernel, "_sightings"):
        raise TypeError(
            f"only the features of TCK, ODD and WL can be traced, not those of {kernel}"
        )
    return kernel._sightings(graph)  # type: ignore[no-any-return]


def describe(kernel: Any, graphs: Any, keys: Array, witnesses: Array) -> Array:
    """Name each key, given for each the position of a graph that has it."""
    names = np.array([f"{key:016x}" for key in keys.tolist()], object)
    if not hasattr(kernel, "_sightings"):
        return names
    wanted: dict[int, dict[int, str]] = {}
    for key, row in zip(keys.tolist(), witnesses.tolist(), strict=True):
        wanted.setdefault(row, {})[key] = ""
    with progress("Naming features", len(wanted)) as advance:
        for row, own in wanted.items():
            left = set(own)
            for sighting in sightings(kernel, graphs[row : row + 1]):
                if sighting.key in left:
                    own[sighting.key] = sighting.name()
                    left.remove(sighting.key)
                if not left:
                    break
            advance()
    for position, (key, row) in enumerate(zip(keys.tolist(), witnesses.tolist(), strict=True)):
        name = wanted[row][key]
        names[position] = f"{name} {names[position]}" if "…" in name else name  # still unique
    return names


def occurrences(kernel: Any, graph: Graphs, keys: Array) -> list[list[Occurrence]]:
    """For each key, its places in one graph."""
    found: dict[int, Counter[Any]] = {key: Counter() for key in keys.tolist()}
    for key, count, subtree, context, _ in sightings(kernel, graph):
        if key in found:
            around = tuple(context.vertices()) if context else ()
            found[key][subtree.vertex, tuple(subtree.vertices()), around] += count  # type: ignore[assignment]
    return [
        [
            Occurrence(root, list(own), list(around), float(n))
            for (root, own, around), n in sorted(found[key].items())
        ]
        for key in keys.tolist()
    ]
