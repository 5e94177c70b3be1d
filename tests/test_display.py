import matplotlib.figure
import numpy as np
import pytest

import numbakern as nk
from tests.helpers import close, graphs_of, labelled_graphs

GRAPHS, Y = labelled_graphs(60)
HOSTILE = "<script>$\\bad{$&"


@pytest.fixture
def ax():
    figure = matplotlib.figure.Figure()
    yield figure.subplots()
    figure.draw_without_rendering()


def test_summaries_escape_text_and_compute_nothing():
    graphs = graphs_of(([(0, 1)], [HOSTILE, "a"]), edge_labels=[[HOSTILE]], names=[HOSTILE])
    K = nk.KernelMatrix(nk.ODDKernel(), graphs, name=HOSTILE)
    K.attrs[HOSTILE] = HOSTILE
    derived = K.centered().normalized()
    derived.attrs["name"] = HOSTILE
    for thing in graphs, K, derived, nk.KernelSet([K, derived], HOSTILE):
        assert "<script" not in thing._repr_html_()
        assert "&lt;script&gt;" in thing._repr_html_()
    assert K.cache_info() == (0, 0, 0, 0)


def test_the_heat_map_samples_a_huge_matrix_in_class_order(ax):
    y = np.array([HOSTILE, "a"])[np.arange(10**6) % 2]
    K = nk.KernelMatrix(nk.LinearKernel(), np.arange(10**6) % 2)
    image = nk.plot.gram(K, y, max_size=40, ax=ax).images[0].get_array()
    close(image, np.outer(*[np.arange(40) >= 20] * 2))
    assert K.cache_info().samples_prepared <= 80


def test_the_pca_map(ax):
    nk.plot.pca(nk.KernelMatrix(nk.ODDKernel(), GRAPHS), GRAPHS.n_vertices / 7, ax=ax)
    close(ax.collections[0].get_offsets().data, nk.KernelPCA(nk.ODDKernel()).fit_transform(GRAPHS))
    assert len(nk.plot.pca(nk.ODDKernel().gram(GRAPHS), Y, ax=ax).get_legend().texts) == 2


def test_the_score_surface(ax):
    model = nk.KernelMachineCV(nk.ODDKernel(), {"height": [0, 1, 2], "lam": [0.5, 2]}, [1, 10]).fit(
        GRAPHS, Y
    )
    surface = nk.plot.scores(model, ax=ax).images[0].get_array()
    close(surface.data, np.reshape(model.grid_table_["score"], (3, 2, 2)).max(axis=2))
    with pytest.raises(ValueError, match="varied"):
        nk.plot.scores(model, x="radius", ax=ax)


def test_the_coloured_graph(ax):
    graph = graphs_of(([(0, 1)], ["a", "b", HOSTILE]), names=[HOSTILE])[0]
    explained = nk.KernelMachine(nk.ODDKernel()).fit(GRAPHS, Y).explain(graph)
    close(
        nk.plot.explanation(explained, ax=ax).collections[-1].get_array().data,
        explained.vertex_scores,
    )
