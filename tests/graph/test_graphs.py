import pickle

import networkx as nx
import numpy as np
import pytest

import numbakern as nk
from tests.helpers import A, B, Z, close, graphs_of, random_graphs, to_plain

TCK = nk.TreeContextKernel(normalize=False)


def path(labels, kind=nx.Graph, attribute="label"):
    graph = nx.path_graph([f"v{i}" for i in range(len(labels))], kind)
    nx.set_node_attributes(graph, dict(zip(graph, labels, strict=True)), attribute)
    return graph


@pytest.mark.parametrize(
    "key",
    [slice(2, 7), slice(7, 2), slice(None, None, -2), [4, 0, 4, -1], [], np.arange(9) % 2 == 0],
)
def test_indexing_follows_numpy(key):
    graphs = random_graphs(9)
    assert to_plain(graphs[key]) == [to_plain(graphs)[row] for row in np.arange(9)[key]]


def test_single_graphs():
    graphs = graphs_of(A, B, names=["first", "second"])
    assert (graphs.shape, graphs[-1].name, graphs[np.int64(1)].labels) == (
        (2,),
        "second",
        list("aba"),
    )
    assert graphs.n_edges.tolist() == [1, 2]
    close(TCK.gram([graphs[1], graphs_of(Z)[0], path("ab")]), TCK.gram(graphs_of(B, Z, A)))
    with pytest.raises(IndexError, match="out of range for 2 graphs"):
        graphs[2]


def test_graphs_are_immutable_after_pickling():
    graphs = pickle.loads(pickle.dumps(graphs_of(A, B), protocol=4))
    assert to_plain(graphs) == to_plain(graphs_of(A, B))
    with pytest.raises(ValueError, match="read-only"):
        graphs._neighbors[0] = 99


def test_a_label_is_its_text():
    same = graphs_of(*(([], [label]) for label in [6, 6.0, np.int64(6), np.float32(6), "6"]))
    assert (TCK.gram(same) == 1).all()
    distinct = [6, 6.5, ("a", "b"), ("a, b",), (("a",), "b"), True, 1]
    close(TCK.gram(graphs_of(*(([], [label]) for label in distinct))), np.eye(7))
    assert TCK(*graphs_of(([], [(1, "a")]), ([], [(1.0, "a")]))) == 1


def test_repeated_edges_count_once():
    close(TCK.gram(graphs_of(([(0, 1), (1, 0), (0, 1)], "ab"))), TCK.gram(graphs_of(A)))
    with pytest.raises(ValueError, match=r"graph 0, edge 1.*conflicting labels"):
        graphs_of(([(0, 1), (1, 0)], "ab"), edge_labels=[["x", "y"]])


@pytest.mark.parametrize(
    "edges, labels, message",
    [
        ([[], [(0, 5)]], ["a", "abc"], "graph 1, edge 0: there is no vertex 5"),
        ([[(0, -1)]], ["ab"], "no vertex -1"),
        ([[(0, 1.5)]], ["ab"], "graph 0.*1.5"),
        ([(0, 1), (1, 2)], None, "one such list per graph"),
        ([[(0, 10**12)]], None, "graph 0 would have 1,000,000,000,001 vertices"),
        ([[(0, 1)]], ["ab", "c"], "2 entries for 1 graphs"),
        ([[(0, 1)]], [["a", None]], "graph 0, vertex 1: the label is missing"),
        ([[(0, 1)]], [["a", object()]], "cannot be a label"),
    ],
)
def test_bad_edge_lists_name_the_graph(edges, labels, message):
    with pytest.raises(ValueError, match=message):
        nk.Graphs.from_edges(edges, labels)


def test_networkx_keeps_direction_and_isolated_vertices():
    lonely = path("ab")
    lonely.add_node(7, label="c")
    expected = graphs_of(([(0, 1)], "ab"), ([(0, 1), (1, 0)], "abc"), directed=True)
    assert to_plain(nk.Graphs.from_networkx([path("ab", nx.DiGraph), lonely])) == to_plain(expected)
    close(TCK.gram([nx.path_graph(3)]), TCK.gram(nk.Graphs.from_edges([B[0]])))


def test_misspelt_attribute():
    with pytest.raises(ValueError, match=r"graph 0, vertex 'v0' has no attribute 'lable'.*'label'"):
        nk.Graphs.from_networkx([path("ab")], label="lable")
    with pytest.raises(ValueError, match=r"graph 1, vertex 'v0'.*'element'"):
        TCK.gram([path("ab"), path("ab", attribute="element")])


def test_wrong_kind_of_input():
    for single in path("ab"), graphs_of(A)[0]:
        with pytest.raises(TypeError, match="expected a sequence of graphs"):
            TCK.gram(single)
    with pytest.raises(TypeError, match="needs graphs"):
        TCK.gram(np.ones((3, 2)))
    with pytest.raises(TypeError, match="needs vectors"):
        nk.GaussianKernel().gram(graphs_of(A, B))
