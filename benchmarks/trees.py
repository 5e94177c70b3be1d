"""The Tree Context Kernel."""

import os
import signal
import tempfile
import threading
import time
from functools import partial

import numpy as np

import numbakern as nk
from benchmarks import measure
from benchmarks.measure import at_most, check, dataset, faster, fresh, race, timed, under
from benchmarks.peers import for_grakel, yardstick
from numbakern.kernel import fill_gram, prepare_batches


def gdd(lam: float) -> float:
    graphs, kernel = dataset("graphs/DD.zip")[0], nk.TreeContextKernel(10, lam)
    sample = kernel.gram(graphs[::200])
    seconds, K = timed(lambda: kernel.gram(graphs))
    check(K[::200, ::200], sample)
    assert np.isfinite(K).all()
    return seconds


def first_call() -> float:
    graphs = dataset("graphs/NCI1.zip")[0]
    return timed(lambda: nk.TreeContextKernel().gram(graphs))[0]


def interruption() -> float:
    graphs, delays = dataset("graphs/DD.zip")[0], []
    nk.TreeContextKernel().gram(graphs)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for wait in 0.5, 1.3, 2.1, 2.9:
        start = time.perf_counter()
        threading.Timer(wait, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            nk.TreeContextKernel(10).gram(graphs)
        except KeyboardInterrupt:
            delays.append(time.perf_counter() - start - wait)
    return max(delays)


def main() -> None:
    graphs, y = dataset("graphs/NCI1.zip")
    tck, deep, both = (nk.TreeContextKernel(*own) for own in [(3,), (10,), (3, 1.0, True)])
    for kernel in deep, both, tck:
        F = measure.scipy_features(kernel, graphs)
        check(kernel.gram(graphs), (F @ F.T).toarray())
    grams = [partial(kernel.gram, graphs) for kernel in (tck, deep, both)]
    W, low, high, joint = race(partial(yardstick, for_grakel(graphs)), *grams)
    faster("NCI1, height 3, graphs to Gram matrix", low, "W", W, 20, goal=50)
    faster("the same at height 10", high, "W", W, 7, goal=15)
    at_most("TCK+ODD, height 3", joint, "TCK", low, 1.6)

    def from_features() -> None:
        ready = iter(features)
        batches = prepare_batches(tck, graphs, lambda *_: next(ready))
        fill_gram(tck, batches, batches, np.empty((len(graphs),) * 2))

    features = [tck.extract(graphs[a:b]) for a, b, _ in prepare_batches(tck, graphs)]
    ours, peer = race(from_features, lambda: (F @ F.T).toarray())
    faster("features to Gram matrix, height 3", ours, "SciPy", peer, 6)

    model = nk.KernelMachine(tck).fit(graphs, y)
    model.predict(graphs[:1])
    entry, prediction = race(
        lambda: nk.KernelMatrix(tck, graphs)[17, 4000],
        lambda: model.predict(graphs[4000:4001]),
        repeats=101,
    )
    faster("one entry of a new lazy matrix", entry, "W", W, 2000)
    faster("predicting one graph with a model of NCI1", prediction, "W", W, 2000)

    for name, lam in [
        ("GDD, height 10, `lam` 1.8, graphs to Gram matrix", 1.8),
        ("the same with `lam` 1", 1.0),
    ]:
        seconds, peak = fresh(gdd, lam)
        at_most(name, seconds, "W", W, 4)
        under("its peak resident memory", peak, 2, "GB")

    mutag = f"nk.read_graphs({str(measure.DATA / 'graphs/MUTAG')!r})[0]"
    ours, peer = race(
        partial(measure.run, f"import numbakern as nk; nk.TreeContextKernel().gram({mutag})"),
        partial(measure.run, "import numba, sklearn.svm, h5py"),
    )
    at_most("a second process, from start to MUTAG's Gram matrix", ours, "imports", peer, 2)
    with tempfile.TemporaryDirectory() as empty:
        under("the first call ever, on NCI1", fresh(first_call, NUMBA_CACHE_DIR=empty)[0], 20, "s")
    under("the longest wait after Ctrl-C, GDD at height 10", fresh(interruption)[0], 1, "s")
