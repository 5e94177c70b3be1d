"""Files that a release wrote. Never regenerate them: every later version must read them."""

import shutil

import pytest

import numbakern as nk
from tests.helpers import ROOT, A, B, close, graphs_of

GRAPHS = graphs_of(A, B, edge_labels=["x", "xy"], names=["A", "B"])
KERNEL = nk.TreeContextKernel(1, normalize=False)


@pytest.fixture(params=["format-1"])
def folder(request, tmp_path):
    return shutil.copytree(ROOT / "tests/data" / request.param, tmp_path / "copy")


def test_cache(folder):
    K = nk.KernelMatrix(KERNEL, GRAPHS, cache=folder / "cache")
    close(K.full, [[6, 7], [7, 18]])
    assert K.cache_info() == (0, 1, 0, 0)
    # Stored keys must still meet fresh ones.
    K = nk.KernelMatrix(KERNEL, GRAPHS[::-1], GRAPHS, cache=folder / "cache")
    close(K.full, [[7, 18], [6, 7]])
    assert K.cache_info().samples_read == 2


def test_export(folder):
    K = nk.KernelMatrix.from_hdf5(folder / "gram.h5")
    close(K.full, [[6, 7], [7, 18]])
    assert K.attrs == {"name": "paths", "heights": [1]}


def test_graphs(folder):
    graphs, y = nk.read_graphs(folder / "graphs.h5")
    assert (graphs.digest(), list(graphs.names), list(y)) == (GRAPHS.digest(), ["A", "B"], [0, 1])


def test_model(folder):
    model = nk.load_model(folder / "model.h5")
    close(model.decision_function(GRAPHS), [-1, 1], 1e-6)
    assert list(model.predict(GRAPHS)) == ["edge", "path"]
