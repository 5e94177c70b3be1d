import os
import signal

import numpy as np
import pytest
from click.testing import CliRunner
from distributed import Client, LocalCluster

import numbakern as nk
from numbakern.cli import main
from tests.helpers import close, random_graphs


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster) as client:
        yield client


def test_a_cluster_fills_the_cache(client, tmp_path, small_batches):
    graphs, kernel = random_graphs(100), nk.TreeContextKernel()
    for X, Y, tiles in (graphs, None, 10), (random_graphs(40, seed=1), graphs, 8):
        K = nk.KernelMatrix(kernel, X, Y, cache=tmp_path).compute(client)
        assert (K.cache_info().tiles_computed, K.cache_info().samples_prepared) == (tiles, len(X))
        again = nk.KernelMatrix(kernel, X, Y, cache=tmp_path).compute(client)
        close(again.full, kernel.gram(X, Y))
        assert again.cache_info().tiles_computed == 0
        close(again.to_dask().sum(axis=0).compute(), kernel.gram(X, Y).sum(axis=0))


def test_no_task_gets_the_whole_data_set(client, tmp_path, small_batches, monkeypatch):
    sent, submit = [], client.submit

    def watch(function, *arguments, **options):
        sent.extend(len(argument) for argument in arguments if isinstance(argument, nk.Graphs))
        return submit(function, *arguments, **options)

    monkeypatch.setattr(client, "submit", watch)
    nk.KernelMatrix(nk.ODDKernel(), random_graphs(100), cache=tmp_path).compute(client)
    assert sorted(sent) == [4, 32, 32, 32]


def test_a_worker_dies(client, tmp_path, small_batches):
    mark, parent = tmp_path / "died", os.getpid()

    def product(x, y):
        if (x, y) == (40, 70) and os.getpid() != parent and not mark.exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return x * y

    kernel = nk.KernelFromCallable(product, version=1)
    nk.KernelMatrix(kernel, range(150), cache=tmp_path / "cache").compute(client)
    K = nk.KernelMatrix(kernel, range(150), cache=tmp_path / "cache")
    assert mark.exists()
    assert np.array_equal(K.full, np.outer(range(150), range(150)))
    assert K.cache_info().tiles_computed == 0


def test_a_cluster_needs_a_cache(client):
    with pytest.raises(ValueError, match="cache="):
        nk.KernelMatrix(nk.LinearKernel(), [1, 2]).compute(client)


def test_the_command_uses_a_scheduler(client, tmp_path):
    (tmp_path / "two.smi").write_text("CCO\nCCN\n")
    arguments = f"gram {tmp_path}/two.smi -o {tmp_path}/g.h5 --cache {tmp_path}/c --scheduler"
    result = CliRunner().invoke(main, [*arguments.split(), client.scheduler.address])
    assert result.exit_code == 0, result.output
    expected = nk.TreeContextKernel().gram(nk.read_graphs(tmp_path / "two.smi")[0])
    close(nk.KernelMatrix.from_hdf5(tmp_path / "g.h5").full, expected)
