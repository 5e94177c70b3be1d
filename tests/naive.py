"""The definitions, written slowly and plainly. Nothing here comes from the package."""

from collections import Counter
from decimal import Decimal
from typing import NamedTuple

import numpy as np


class Plain(NamedTuple):
    labels: list
    arcs: dict  # (source, target): label


def distances(graph, root, within=None):
    found, frontier = {root: 0}, [root]
    for vertex in frontier:
        for source, target in graph.arcs:
            if source == vertex and target not in found and (within is None or target in within):
                found[target] = found[vertex] + 1
                frontier.append(target)
    return found


def unfold(graph, depth, vertex, cut, edge_labels):
    """A tree is (label, sorted ((arc label, subtree), ...))."""
    children = [
        (label if edge_labels else "", unfold(graph, depth, target, cut, edge_labels))
        for (source, target), label in graph.arcs.items()
        if source == vertex and depth[target] == depth[vertex] + 1 <= cut
    ]
    return graph.labels[vertex], tuple(sorted(children))


def size(tree):
    return 1 + sum(size(child) for _, child in tree[1])


def contexts(tree):
    for label, child in tree[1]:
        yield ("context", label, child, tree), size(child)
        yield from contexts(child)


def tree_features(graph, height, tck=True, odd=False, edge_labels=False):
    """Counts of (feature, size)."""
    found = Counter()
    for root in range(len(graph.labels)):
        depth = distances(graph, root)
        for cut in range(min(height, max(depth.values())) + 1):
            if tck:
                tree = unfold(graph, depth, root, cut, edge_labels)
                found[("root", tree), size(tree)] += 1
                found.update(contexts(tree))
            for vertex in depth if odd else []:
                if depth[vertex] <= cut:
                    tree = unfold(graph, depth, vertex, cut, edge_labels)
                    found[("odd", tree), size(tree)] += 1
    return found


def wl_features(graph, height, edge_labels=False):
    colours, found = list(graph.labels), Counter()
    arcs = [(u, v, label if edge_labels else "") for (u, v), label in graph.arcs.items()]
    for level in range(height + 1):
        found.update(((level, colour), 0) for colour in colours)
        colours = [
            (
                colours[vertex],
                tuple(sorted((label, colours[v]) for u, v, label in arcs if u == vertex)),
                tuple(sorted((label, colours[u]) for u, v, label in arcs if v == vertex)),
            )
            for vertex in range(len(colours))
        ]
    return found


def shortest_path_features(graph):
    return Counter(
        ((graph.labels[u], graph.labels[v], distance), 0)
        for u in range(len(graph.labels))
        for v, distance in distances(graph, u).items()
        if u != v
    )


def vertex_features(graph):
    return Counter((label, 0) for label in graph.labels)


def edge_features(graph):
    return Counter((label, 0) for label in graph.arcs.values())


def neighbourhood_code(graph, root, radius, edge_labels):
    inside = {v: d for v, d in distances(graph, root).items() if d <= radius}
    codes = {
        v: (
            inside[v],
            tuple(sorted((d, graph.labels[u]) for u, d in distances(graph, v, inside).items())),
        )
        for v in inside
    }
    arcs = [
        (codes[u], codes[v], label if edge_labels else "")
        for (u, v), label in graph.arcs.items()
        if u in inside and v in inside
    ]
    return codes[root], tuple(sorted(arcs))


def nspdk_features(graph, radius, distance, edge_labels=True):
    """Counts of (feature, block)."""
    found, vertices = Counter(), range(len(graph.labels))
    for r in range(radius + 1):
        codes = [neighbourhood_code(graph, v, r, edge_labels) for v in vertices]
        for u in vertices:
            for v, d in distances(graph, u).items():
                if d <= distance:
                    found[(codes[u], codes[v]), (r, d)] += 1
    return found


def spectrum_features(sequence, k):
    return Counter((tuple(sequence[i : i + k]), 0) for i in range(len(sequence) - k + 1))


def gram(features, lam=1.0, counts="raw", similarity="dot", normalize=True, unit_blocks=False):
    """In decimal arithmetic, which does not overflow."""
    amount = {"raw": Decimal, "log": lambda n: Decimal(n + 1).ln(), "binary": lambda n: Decimal(1)}
    vectors = [{key: amount[counts](n) for key, n in own.items()} for own in features]
    for vector in vectors:
        squares = Counter()
        for (_, block), value in vector.items():
            squares[block] += value**2
        for key in vector:
            vector[key] *= (
                1 / squares[key[1]].sqrt() if unit_blocks else Decimal(lam).sqrt() ** key[1]
            )

    def compare(x, y):
        pairs = [(x.get(key, 0), y.get(key, 0)) for key in x.keys() | y.keys()]
        if similarity == "dot":
            return Decimal(sum(a * b for a, b in pairs))
        minima = Decimal(sum(map(min, pairs)))
        return minima if similarity == "intersection" else minima / (sum(map(max, pairs)) or 1)

    norms = [(compare(x, x).sqrt() or 1) if normalize else 1 for x in vectors]
    both = list(zip(vectors, norms, strict=True))
    return np.array([[float(compare(x, y) / a / b) for y, b in both] for x, a in both])


def pairwise(function, X, Y):
    return np.array([[function(x, y) for y in Y] for x in X])


def centre(K):
    H = np.eye(len(K)) - 1 / len(K)
    return H @ K @ H
