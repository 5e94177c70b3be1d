"""Matrices larger than memory."""

import shutil
import statistics
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import numbakern as nk
from benchmarks import measure
from benchmarks.measure import at_most, check, dataset, faster, fresh, race, timed, under

TCK = nk.TreeContextKernel(3)
ZINC = "molecules/ZINC250k.smi.gz"


def hiv(cache: str, count: int | None = None) -> nk.KernelMatrix:
    graphs = dataset("molecules/HIV.csv")[0]
    if count is not None:
        graphs = graphs[np.random.default_rng(0).permutation(len(graphs))[:count]]
    return nk.KernelMatrix(TCK, graphs, cache=cache, dtype="float32", memory="1GB")


def fill(cache: str, count: int | None = None) -> float:
    shutil.rmtree(cache, ignore_errors=True)
    dataset("molecules/HIV.csv")
    return timed(lambda: hiv(cache, count).compute())[0]


def fill_warmed(cache: str) -> float:
    fill(cache, 2000)
    return fill(cache)


def row_and_whole(cache: str) -> tuple[float, float]:
    K, graphs = hiv(cache), dataset("molecules/HIV.csv")[0]
    seconds, row = timed(lambda: K[20_000])
    check(row, TCK.gram(graphs[20_000:20_001], graphs)[0], 1e-6)
    _ = K[:2048, :2048]  # loads the compiled code that places tiles
    whole = timed(lambda: K.full)[0]
    assert K.cache_info().tiles_computed == 0
    return seconds, whole


def scipy_triangle(F: Any, side: int = 2048) -> None:
    for left in range(0, F.shape[0], side):
        columns = F[left : left + side].T.tocsr()
        for top in range(0, left + 1, side):
            (F[top : top + side] @ columns).toarray()


def nearest() -> tuple[float, list[list[float]]]:
    graphs = dataset(ZINC)[0]
    nk.KernelMatrix(TCK, graphs[:2000], graphs[:3000]).top_k(10)
    runs = [timed(lambda: nk.KernelMatrix(TCK, graphs[:1000], graphs).top_k(10)) for _ in range(3)]
    return statistics.median(seconds for seconds, _ in runs), runs[0][1][1].tolist()


def scipy_nearest(F: Any) -> np.ndarray:
    columns, best = F.T.tocsr(), []
    for top in range(0, 1000, 100):
        rows = (F[top : top + 100] @ columns).toarray()
        best.append(np.take_along_axis(rows, np.argpartition(rows, -10)[:, -10:], 1))
    return -np.sort(-np.vstack(best))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        cache = str(Path(folder) / "hiv")
        small = statistics.median(fill(cache, 4000) for _ in range(7)) / 4000**2
        large = fill(cache, 40_000) / 40_000**2
        at_most("time per 10⁹ entries, 40,000 HIV graphs", large * 1e9, "4,000:", small * 1e9, 1.3)

        ours, peak = fresh(fill_warmed, cache)
        F = measure.scipy_features(TCK, dataset("molecules/HIV.csv")[0]).astype(np.float32)
        peer = timed(partial(scipy_triangle, F))[0]
        faster(
            "HIV, height 3, float32, graphs to the cache", ours, "SciPy tiles", peer, 2.5, goal=5
        )
        under('its peak resident memory, with `memory="1GB"`', peak, 1.6, "GB")
        (one, whole), _ = fresh(row_and_whole, cache)
        faster("one row of that cache, in a new process", one, "the whole", whole, 30)

        graphs, deep = dataset("graphs/NCI1.zip")[0], nk.TreeContextKernel(10)
        nk.KernelMatrix(deep, graphs, cache=folder).compute()
        K = nk.KernelMatrix(deep, graphs, cache=folder)
        check(K.full, deep.gram(graphs))
        assert K.cache_info().samples_prepared == 0
        warm, cold = race(
            lambda: nk.KernelMatrix(deep, graphs, cache=folder).full, lambda: deep.gram(graphs)
        )
        faster("NCI1, height 10, `full` from a warm cache", warm, "computing", cold, 3)

    (ours, values), peak = fresh(nearest)
    peer, expected = timed(partial(scipy_nearest, measure.scipy_features(TCK, dataset(ZINC)[0])))
    check(values, expected)
    faster("ZINC250k, `top_k(10)` for 1,000 graphs", ours, "SciPy, from features,", peer, 3)
    under("its peak resident memory, reading included", peak, 2, "GB")
