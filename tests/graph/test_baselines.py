import numpy as np
import pytest
from grakel import kernels as grakel
from hypothesis import given
from hypothesis import strategies as st

import numbakern as nk
from numbakern.learn.presets import GRAPH_KERNELS
from numbakern.testing import check_kernel
from tests import naive
from tests.helpers import (
    A,
    B,
    Z,
    close,
    feature_options,
    from_plain,
    graphs_of,
    plain_graphs,
    random_graphs,
    renumbered,
    to_plain,
)

depth = st.integers(0, 3)


@given(plain_graphs(), depth, st.booleans(), feature_options)
def test_wl_equals_brute_force(graphs, height, edge_labels, options):
    expected = naive.gram([naive.wl_features(g, height, edge_labels) for g in graphs], **options)
    close(
        nk.WeisfeilerLehmanKernel(height, edge_labels, **options).gram(from_plain(graphs)), expected
    )


@given(plain_graphs(), depth, depth, st.booleans(), feature_options)
def test_nspdk_equals_brute_force(graphs, radius, distance, edge_labels, options):
    features = [naive.nspdk_features(graph, radius, distance, edge_labels) for graph in graphs]
    kernel = nk.NSPDKernel(radius, distance, edge_labels, **options)
    close(kernel.gram(from_plain(graphs)), naive.gram(features, unit_blocks=True, **options))


@pytest.mark.parametrize(
    "kind, twin",
    [
        (nk.ShortestPathKernel, naive.shortest_path_features),
        (nk.VertexHistogramKernel, naive.vertex_features),
        (nk.EdgeHistogramKernel, naive.edge_features),
    ],
)
@given(plain_graphs(), feature_options)
def test_others_equal_brute_force(kind, twin, graphs, options):
    close(kind(**options).gram(from_plain(graphs)), naive.gram(map(twin, graphs), **options))


@pytest.mark.parametrize("similarity", ["dot", "minmax"])
@pytest.mark.parametrize("name", sorted(GRAPH_KERNELS.keys() - {"recommended"}))
def test_conformance_and_vertex_order(name, similarity, tmp_path):
    kernel = GRAPH_KERNELS[name](similarity=similarity)
    odd = graphs_of(([], ""), ([], "a"), ([(0, 1), (1, 1)], "abc"), directed=True)
    check_kernel(kernel, nk.Graphs.concatenate([random_graphs(20), odd]))
    graphs = random_graphs(300)
    close(kernel.gram(graphs, renumbered(graphs)), kernel.gram(graphs))
    nk.KernelMatrix(kernel, graphs, cache=tmp_path).compute()
    K = nk.KernelMatrix(kernel.set_params(counts="log"), graphs, cache=tmp_path)
    close(K.full, kernel.gram(graphs))
    assert K.cache_info().samples_prepared == 0


def wl(*graphs, normalize=False, edge_labels=None, directed=False):
    kernel = nk.WeisfeilerLehmanKernel(1, edge_labels is not None, normalize=normalize)
    return kernel.gram(graphs_of(*graphs, edge_labels=edge_labels, directed=directed))


def test_cases_that_other_libraries_get_wrong():
    close(wl(A, B, Z), [[4, 5, 1], [5, 10, 2], [1, 2, 4]])
    close(wl(([], "a"), A), [[2, 1], [1, 4]])
    corner = 5 / 40**0.5
    close(wl(A, ([], ""), B, normalize=True), [[1, 0, corner], [0, 0, 0], [corner, 0, 1]])
    close(wl(([(0, 1)], "abc"), A)[0], [6, 4])
    close(wl(A, A, edge_labels=[["single"], ["double"]]), [[4, 2], [2, 4]])
    merging, parallel = ([(0, 2), (1, 2)], "aaaa"), ([(0, 2), (1, 3)], "aaaa")
    close(wl(merging, parallel, directed=True), [[22, 20], [20, 24]])
    plain = nk.WeisfeilerLehmanKernel(1, normalize=False)
    close(plain.gram(nk.Graphs.from_edges([A[0], B[0]])), [[8, 10], [10, 14]])
    close(nk.WeisfeilerLehmanKernel(1).gram(graphs_of(Z), graphs_of(A, B)), [[0.25, 0.1**0.5]])
    assert plain.set_params(height=0).gram(graphs_of(([], "a" * 50_000))) == 2.5e9
    across = 1 + 5 / 10**0.5
    close(nk.NSPDKernel(1, 1, normalize=False).gram(graphs_of(A, B)), [[4, across], [across, 4]])


def test_a_hub():
    star = nk.Graphs.from_edges([[(0, leaf) for leaf in range(1, 10**5 + 1)]])
    expected = (10**5 + 1) ** 2 + 5 * (10**10 + 1)
    assert nk.WeisfeilerLehmanKernel(normalize=False).gram(star) == expected
    with pytest.raises(nk.TooLargeError, match="Lower the radius"):
        nk.NSPDKernel().gram(star)


def test_shortest_paths_need_no_table_of_all_pairs():
    pairs = nk.Graphs.from_edges([np.arange(10**6).reshape(-1, 2)])
    assert nk.ShortestPathKernel(normalize=False).gram(pairs) == 1e12


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["mutag", "nci1"])
def test_equals_grakel(name, request):
    graphs = request.getfixturevalue(name)[0]
    graphs, inputs = graphs if name == "mutag" else graphs[::40], []
    for labels, arcs in to_plain(graphs):
        adjacency = np.zeros((len(labels),) * 2)
        adjacency[tuple(zip(*arcs, strict=True))] = 1
        inputs.append([adjacency, dict(enumerate(labels)), arcs])
    for ours, theirs in [
        ("wl", grakel.WeisfeilerLehman(n_iter=5)),
        ("wl-oa", grakel.WeisfeilerLehmanOptimalAssignment(n_iter=5)),
        ("sp", grakel.ShortestPath()),
        ("vertex-histogram", grakel.VertexHistogram()),
        ("edge-histogram", grakel.EdgeHistogram()),
    ]:
        close(GRAPH_KERNELS[ours](normalize=False).gram(graphs), theirs.fit_transform(inputs))
