import subprocess
import sys
from pathlib import Path

import numpy as np
from hypothesis import strategies as st

import numbakern as nk
from tests.naive import Plain

ROOT = Path(__file__).parents[1]
A, B, Z = ([(0, 1)], "ab"), ([(0, 1), (1, 2)], "aba"), ([(0, 1)], "az")


def graphs_of(*pairs, **options):
    return nk.Graphs.from_edges([e for e, _ in pairs], [v for _, v in pairs], **options)


def from_plain(graphs):
    return nk.Graphs.from_edges(
        [list(graph.arcs) for graph in graphs],
        [graph.labels for graph in graphs],
        [list(graph.arcs.values()) for graph in graphs],
        directed=any(g.arcs.get((v, u)) != own for g in graphs for (u, v), own in g.arcs.items()),
    )


def to_plain(graphs):
    plain = []
    for graph in graphs:
        arcs = dict(zip(graph.edges, graph.edge_labels or [""] * len(graph.edges), strict=True))
        back = {} if graph.directed else {(v, u): label for (u, v), label in arcs.items()}
        plain.append(Plain(graph.labels, arcs | back))
    return plain


@st.composite
def plain_graphs(draw):
    """A few small graphs, with loops, isolated vertices and empty graphs among them."""
    directed, graphs = draw(st.booleans()), []
    for _ in range(draw(st.integers(2, 4))):
        labels = draw(st.lists(st.sampled_from("ab"), max_size=7))
        vertex = st.integers(0, max(len(labels) - 1, 0))
        edges = st.lists(st.tuples(vertex, vertex, st.sampled_from("xy")), max_size=12)
        arcs = {}
        for u, v, label in draw(edges) if labels else []:
            arcs |= {(u, v): label} if directed else {(u, v): label, (v, u): label}
        graphs.append(Plain(labels, arcs))
    return graphs


feature_options = st.fixed_dictionaries(
    {
        "counts": st.sampled_from(["raw", "log", "binary"]),
        "similarity": st.sampled_from(["dot", "intersection", "minmax"]),
        "normalize": st.booleans(),
    }
)


def random_graphs(count, seed=0, largest=12, labels="abc"):
    """Random trees with a few more edges. A longer list starts with the shorter one."""
    random, edges, names = np.random.default_rng(seed), [], []
    for _ in range(count):
        size = random.integers(3, largest)
        tree = [(v, random.integers(v)) for v in range(1, size)]
        edges.append(tree + [tuple(pair) for pair in random.integers(size, size=(2, 2))])
        names.append(random.choice(list(labels), size))
    return nk.Graphs.from_edges(edges, names)


def labelled_graphs(count, seed=0):
    """The class is whether the label "a" outnumbers "b"."""
    graphs = random_graphs(count, seed)
    return graphs, np.array([g.labels.count("a") > g.labels.count("b") for g in graphs], int)


def sparse_graph(size, seed=0):
    random = np.random.default_rng(seed)
    edges = random.integers(size, size=(size, 2))
    return nk.Graphs.from_edges([edges], [random.integers(3, size=size)])


def renumbered(graphs, seed=0):
    random, plain = np.random.default_rng(seed), []
    for labels, arcs in to_plain(graphs):
        new = random.permutation(len(labels))
        moved = {(new[u], new[v]): label for (u, v), label in arcs.items()}
        plain.append(Plain([labels[old] for old in np.argsort(new)], moved))
    return from_plain(plain)


def python(code, *arguments, **options):
    """Start a fresh interpreter with `nk`, `np` and these helpers."""
    preamble = "import sys, numpy as np, numbakern as nk; from tests.helpers import *\n"
    command = [sys.executable, "-c", preamble + code, *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, cwd=ROOT, text=True, **pipes, **options)


def finish(process):
    try:
        out, err = process.communicate(timeout=300)
    finally:
        process.kill()
    assert process.returncode == 0, err
    return out


def close(actual, expected, rtol=1e-9, atol=1e-12):
    assert np.shape(actual) == np.shape(expected)
    np.testing.assert_allclose(actual, expected, rtol, atol, equal_nan=False)
