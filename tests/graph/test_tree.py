import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import numbakern as nk
from tests import naive
from tests.helpers import (
    ROOT,
    A,
    B,
    close,
    feature_options,
    from_plain,
    graphs_of,
    plain_graphs,
    to_plain,
)  # fmt: skip


def tree_kernel(name, **parameters):
    if name == "ODD":
        return nk.ODDKernel(**parameters)
    return nk.TreeContextKernel(with_odd=name == "TCK+ODD", **parameters)


def reference(name):
    content = json.loads((ROOT / f"tests/data/{name}.json").read_text())
    return graphs_of(*((g["edges"], g["labels"]) for g in content["graphs"])), content["cases"]


def check_cases(graphs, cases, normalize):
    assert cases
    for case in cases:
        settings = {"height": case["height"], "lam": case["lam"], "normalize": normalize}
        close(tree_kernel(case["kernel"], **settings).gram(graphs), case["gram"])


def test_small_reference():
    check_cases(*reference("small-graphs"), normalize=False)


def test_overflow_reference():
    check_cases(*reference("overflow"), normalize=True)


def test_mutag_reference(data, mutag):
    content = json.loads((data.parent / "reference/mutag-first-8.json").read_text())
    check_cases(mutag[0][content["rows"]], content["cases"], normalize=False)


@pytest.mark.parametrize("name", ["TCK", "ODD", "TCK+ODD"])
@given(
    plain_graphs(),
    st.integers(0, 4),
    st.sampled_from([0.3, 1, 1.7]),
    st.booleans(),
    feature_options,
)
def test_equals_brute_force(name, graphs, height, lam, edge_labels, options):
    features = [
        naive.tree_features(g, height, "TCK" in name, "ODD" in name, edge_labels) for g in graphs
    ]
    kernel = tree_kernel(name, height=height, lam=lam, edge_labels=edge_labels, **options)
    close(kernel.gram(from_plain(graphs)), naive.gram(features, lam, **options))


def test_worked_example():
    graphs = graphs_of(A, B)
    assert nk.TreeContextKernel(1, similarity="minmax")(*graphs) == pytest.approx(1 / 3)
    assert nk.TreeContextKernel(1, similarity="intersection", normalize=False)(*graphs) == 4


def star(leaves, *more):
    return [(0, leaf) for leaf in range(1, leaves + 1)], ["hub"] + ["leaf"] * leaves + list(more)


@pytest.mark.parametrize("similarity", ["dot", "intersection", "minmax"])
@pytest.mark.parametrize("lam", [1e-200, 1e60])
def test_extreme_weights_compare_on_a_common_scale(similarity, lam):
    edges, labels = star(12)
    twice = edges + [(u + 13, v + 13) for u, v in edges], labels * 2
    graphs = graphs_of(star(12), twice, star(12, "x"), star(11), star(13), A, ([], []))
    features = [naive.tree_features(graph, 2) for graph in to_plain(graphs)]
    expected = naive.gram(features, lam, similarity=similarity)
    kernel = nk.TreeContextKernel(2, lam, similarity=similarity)
    close(kernel.gram(graphs), expected)
    close(kernel.gram(graphs[:3], graphs[1:]), expected[:3, 1:])


def test_unnormalised_overflow_names_the_remedy():
    with pytest.raises(ValueError, match=r"beyond float64.*normalize=True"):
        nk.TreeContextKernel(2, 1.8, normalize=False).gram(graphs_of(star(1500)))


def diamonds(count):
    """2 ** count shortest paths lead from the first vertex to the last."""
    edges = [
        (3 * i + u, 3 * i + v) for i in range(count) for u, v in [(0, 1), (0, 2), (1, 3), (2, 3)]
    ]
    return nk.Graphs.from_edges([edges], [["a"] * 3 * count + ["end"]], directed=True)


def test_path_counts_do_not_wrap():
    features = nk.TreeContextKernel(140).extract(diamonds(70))
    assert features.sizes.max() == pytest.approx(2**72 - 3, rel=1e-12)
    assert features.counts.min() >= 1
    # The leaf "end" below an "a": once per path, from each joint and each middle vertex.
    ends = sum(2**i + 2 * 2 ** (i - 1) for i in range(1, 71))
    assert np.isclose(features.counts, float(ends), rtol=1e-12).any()
    assert math.isfinite(nk.TreeContextKernel(140, normalize=False).gram(diamonds(70))[0, 0])


def test_rounded_sizes_are_not_silent():
    with pytest.warns(RuntimeWarning, match="sizes are rounded"):
        assert nk.TreeContextKernel(140, 1.5).gram(diamonds(70)) == 1


@pytest.mark.parametrize(
    "parameters",
    [{"height": -1}, {"height": 2.5}, {"height": 10**9}, {"lam": 0}, {"lam": np.nan},
     {"counts": "sqrt"}, {"similarity": "cos"}, {"normalize": "no"}, {"with_odd": 2}],
)  # fmt: skip
def test_bad_parameters_are_named(parameters):
    with pytest.raises((ValueError, TypeError), match=next(iter(parameters))):
        nk.TreeContextKernel(**parameters).gram(graphs_of(A))
