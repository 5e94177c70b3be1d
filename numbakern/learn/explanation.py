"""Splitting a decision value among a graph's features and vertices."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from numbakern.features.families import family_lengths, unfold
from numbakern.features.hashing import GOLDEN
from numbakern.features.table import Features
from numbakern.graph.graphs import Graphs
from numbakern.graph.subtrees import Occurrence, describe, occurrences, sightings
from numbakern.graph.view import Graph
from numbakern.matrix.reference import Reference
from numbakern.runtime.types import Array


class Contribution(NamedTuple):
    name: str
    contribution: float
    occurrences: list[Occurrence]


@dataclass(frozen=True, eq=False)
class Explanation:
    """``vertex_scores.sum() + intercept`` equals `decision`.

    Attributes
    ----------
    graph : Graph
    features : list of (name, contribution, occurrences)
        Those that move the decision most, either way.
    vertex_scores : array
        Each feature's contribution is shared among its occurrences, and each share goes to the
        root of the subtree.
    intercept, decision : float
    classes : (negative, positive), or None for regression
    """

    graph: Graph
    features: list[Contribution]
    vertex_scores: Array
    intercept: float
    decision: float
    classes: tuple[Any, Any] | None

    def __repr__(self) -> str:
        sides = f", where positive favours {self.classes[1]!r}" if self.classes else ""
        lines = [f"{own.contribution:+.4f}  {own.name}" for own in self.features]
        return "\n".join(
            [f"Decision {self.decision:+.4f}{sides}", *lines, f"{self.intercept:+.4f}  intercept"]
        )


def explain(
    support: Reference,
    coefficients: Array,
    intercept: float,
    graph: Graphs,
    top: int,
    classes: tuple[Any, Any] | None,
) -> Explanation:
    kernel: Any = support.kernel
    places = [(seen.key, seen.times, seen.subtree.vertex) for seen in sightings(kernel, graph)]
    if kernel.similarity != "dot":
        raise ValueError("only a dot product splits into features; this needs similarity='dot'")
    features, contributions = _contributions(support, coefficients, kernel.extract(graph))
    shares = dict(zip(features.keys.tolist(), contributions / features.counts, strict=True))
    scores = np.zeros(graph[0].n_vertices)
    for key, count, vertex in places:
        scores[vertex] += shares[key] * count

    largest = np.lexsort((features.keys, -np.abs(contributions)))[:top]
    keys = features.keys[largest]
    names, found = describe(kernel, graph, keys, 0 * largest), occurrences(kernel, graph, keys)
    listed = list(map(Contribution, names, contributions[largest].tolist(), found))
    decision = float(contributions.sum() + intercept)
    return Explanation(graph[0], listed, scores, intercept, decision, classes)


def _contributions(
    support: Reference, coefficients: Array, extracted: Features
) -> tuple[Features, Array]:
    """A graph's features, and what each adds to the decision."""
    kernel: Any = support.kernel
    columns, features = kernel._columns(extracted), unfold(extracted)
    weights = support.feature_weights(columns.keys * GOLDEN, coefficients)
    values = kernel._weigh(features, dot=True).values
    if kernel._folds:  # a member has the same share of its family's value in every graph
        lengths = family_lengths(extracted)
        whole = kernel._weigh(columns, dot=True).values.repeat(lengths)
        weights = weights.repeat(lengths) * values / np.where(whole > 0, whole, 1)
    return features, values * weights
