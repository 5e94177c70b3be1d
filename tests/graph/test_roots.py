"""However the roots are shared out among threads and rounds, the features are the same."""

import numba
import numpy as np
import pytest

import numbakern as nk
from numbakern.extending import RootCounter, add
from numbakern.graph import roots
from tests import naive
from tests.helpers import close, random_graphs, sparse_graph, to_plain


def components(graphs):
    """One graph that has each of these as a component."""
    edges, labels = [], []
    for graph in graphs:
        edges += [(u + len(labels), v + len(labels)) for u, v in graph.edges]
        labels += graph.labels
    return nk.Graphs.from_edges([edges], [labels])


@pytest.mark.parametrize("entries", [64, 3000, 2**21])
def test_a_graph_counted_in_pieces(entries, monkeypatch):
    monkeypatch.setattr(roots, "_ROUND_ENTRIES", entries)
    monkeypatch.setattr("numbakern.features.pieces._SHARE", 1000)
    small, empty = random_graphs(400), nk.Graphs.from_edges([[]])
    graphs = nk.Graphs.concatenate([empty, small[:3], components(small), empty, small[3:6], empty])
    own = [naive.tree_features(graph, 2) for graph in to_plain(small)]
    total = own[0].copy()
    for features in own[1:]:
        total.update(features)
    expected = naive.gram([{}, *own[:3], total, {}, *own[3:6], {}], normalize=False)
    close(nk.TreeContextKernel(2, normalize=False).gram(graphs), expected)


def test_thread_count_changes_nothing():
    graphs = nk.Graphs.concatenate([random_graphs(1200), sparse_graph(30_000)])
    kernel, before = nk.TreeContextKernel(3, 1.2), numba.get_num_threads()
    many = kernel.gram(graphs)
    numba.set_num_threads(1)
    try:
        close(kernel.gram(graphs), many, rtol=1e-12)
    finally:
        numba.set_num_threads(before)
    assert np.array_equal(many, many.T)


def test_work_beyond_memory_names_the_parameter(monkeypatch):
    monkeypatch.setattr("numbakern.runtime.memory.available_memory", lambda: 10**7)
    with pytest.raises(nk.TooLargeError, match="Lower the height, now 6"):
        nk.TreeContextKernel(6).gram(sparse_graph(100_000))


def test_a_users_key_may_be_signed_but_not_a_float():
    @numba.njit
    def signed(graph, root, tally, scratch):
        add(tally, -5, 1.0, 0.0)
        return 1

    @numba.njit
    def rounded(graph, root, tally, scratch):
        add(tally, graph.labels[root] * 1.0, 1.0, 0.0)
        return 1

    assert RootCounter(signed)(sparse_graph(10)).counts.tolist() == [10]
    with pytest.raises(numba.TypingError, match="float64"):
        RootCounter(rounded)(sparse_graph(10))
