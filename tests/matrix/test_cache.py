"""What a cache reuses, and what it must not."""

import os
import pickle
import tracemalloc

import numpy as np
import pytest

import numbakern as nk
from tests.helpers import A, close, finish, graphs_of, python, random_graphs

GRAPHS = random_graphs(100)


def run(kernel, X, Y=None, **options):
    K = nk.KernelMatrix(kernel, X, Y, **options)
    close(K.full, kernel.gram(X, Y), rtol=1e-6 if "dtype" in options else 1e-12)
    return K.cache_info()[:3]  # tiles computed, tiles read, samples prepared


def test_reuse(tmp_path, small_batches):
    kernel = nk.TreeContextKernel()
    assert run(kernel, GRAPHS, cache=tmp_path) == (10, 0, 100)  # one triangle of 4 × 4
    assert run(nk.TreeContextKernel(np.int64(3), 1), GRAPHS, cache=tmp_path) == (0, 10, 0)
    for change in {"lam": 2}, {"normalize": False}, {"similarity": "minmax"}, {"counts": "log"}:
        assert run(nk.TreeContextKernel(**change), GRAPHS, cache=tmp_path) == (10, 0, 0)
    assert run(kernel, GRAPHS, cache=tmp_path, memory="1kB") == (0, 10, 0)
    assert run(kernel, GRAPHS, cache=tmp_path, dtype="float32") == (10, 0, 0)
    assert run(2 * kernel, GRAPHS, cache=tmp_path) == (10, 0, 0)
    assert run(kernel, random_graphs(5, seed=1), GRAPHS, cache=tmp_path) == (4, 0, 5)
    # Three full batches are kept; the partial one is redone, and one more begins.
    assert run(kernel, random_graphs(140), cache=tmp_path) == (9, 6, 44)


def test_any_change_misses(tmp_path, monkeypatch):
    kernel = nk.TreeContextKernel(edge_labels=True)
    changes = [
        (kernel, graphs_of(A)),
        (kernel, graphs_of(([(0, 1)], "ac"))),
        (kernel, graphs_of(([], "ab"))),
        (kernel, graphs_of(A, directed=True)),
        (kernel, graphs_of(A, edge_labels=["x"])),
        (nk.TreeContextKernel(2, edge_labels=True), graphs_of(A)),
        (nk.ODDKernel(edge_labels=True), graphs_of(A)),
    ]
    for own, graphs in changes:
        assert run(own, graphs, cache=tmp_path) == (1, 0, 1)
    monkeypatch.setattr(nk.TreeContextKernel, "version", 2)
    assert run(kernel, graphs_of(A), cache=tmp_path) == (1, 0, 1)


def test_hash_seeds_change_nothing(tmp_path):
    (tmp_path / "job").write_bytes(pickle.dumps((nk.ODDKernel(), GRAPHS)))
    code = """
import pickle
kernel, graphs = pickle.loads(open(sys.argv[1] + "/job", "rb").read())
for X in graphs, random_graphs(100):
    K = nk.KernelMatrix(kernel, X, cache=sys.argv[1] + "/cache")
    print(K.full.sum(), K.cache_info().tiles_computed)
"""
    runs = [finish(python(code, tmp_path, env=os.environ | {"PYTHONHASHSEED": s})) for s in "12"]
    words = "".join(runs).split()
    assert len(set(words[0::2])) == 1
    assert words[1::2] == ["1", "0", "0", "0"]


def test_float32_and_symmetry_shrink_the_store(tmp_path):
    X = np.random.default_rng(0).random((3072, 2))
    for dtype, itemsize in ("float64", 8), ("float32", 4):
        nk.KernelMatrix(nk.LinearKernel(), X, cache=tmp_path / dtype, dtype=dtype).compute()
        size = sum(path.stat().st_size for path in (tmp_path / dtype).rglob("*.h5"))
        assert size == pytest.approx(6 * 1024**2 * itemsize, rel=0.01)


@pytest.mark.parametrize("cached", [False, True])
def test_the_budget_holds(cached, tmp_path, monkeypatch):
    monkeypatch.setattr("numbakern.samples.BATCH", 128)
    graphs, kernel = random_graphs(3000, largest=40), nk.TreeContextKernel(4)
    kernel.gram(graphs[:300])  # loading compiled code is not the matrix's memory

    def peak(memory):
        K = nk.KernelMatrix(
            kernel, graphs, cache=tmp_path / memory if cached else None, memory=memory
        )
        tracemalloc.start()
        values = K.top_k(2)[1], K @ np.ones(3000)
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used, values

    tracemalloc.start()
    for start in range(0, 3000, 128):
        kernel.prepare(graphs[start : start + 128])
    one_batch = tracemalloc.get_traced_memory()[1]  # working space, which is beyond the budget
    tracemalloc.stop()
    (roomy, expected), (tight, values) = peak("1GB"), peak("10MB")
    assert roomy > 70e6
    assert tight < 10e6 + one_batch < roomy / 2
    for actual, wanted in zip(values, expected, strict=True):
        close(actual, wanted)


class Unversioned(nk.TreeContextKernel):
    pass


def test_a_subclass_does_not_inherit_the_version(tmp_path):
    with pytest.warns(nk.CacheWarning, match="version"):
        nk.KernelMatrix(Unversioned(), GRAPHS, cache=tmp_path).compute()
    assert not list(tmp_path.iterdir())


def test_a_memory_map_that_changes_cannot_poison_the_cache(tmp_path):
    X = np.memmap(tmp_path / "X", float, "w+", shape=(5, 2))
    K = nk.KernelMatrix(nk.LinearKernel(), X, cache=tmp_path / "cache")
    X += 1
    with pytest.raises(ValueError, match="samples changed"):
        K.compute()


def test_a_matrix_of_two_equal_sets_does_not_stand_in_for_a_symmetric_one(tmp_path):
    kernel = nk.TreeContextKernel(lam=1.3)
    nk.KernelMatrix(kernel, GRAPHS, GRAPHS[:], cache=tmp_path).compute()
    assert np.array_equal(nk.KernelMatrix(kernel, GRAPHS, cache=tmp_path).full, kernel.gram(GRAPHS))
