"""Extraction, by cores and by size."""

from functools import partial

import numba
import numpy as np

import numbakern as nk
from benchmarks.measure import Work, dataset, duration, faster, race, row

KERNELS = {
    "WL": nk.WeisfeilerLehmanKernel(),
    "TCK": nk.TreeContextKernel(),
    "ODD": nk.ODDKernel(),
    "NSPDK, radius and distance 2": nk.NSPDKernel(2, 2),
}


def sparse_graph(size: int, local: bool = False) -> nk.Graphs:
    """Three labels, and a mean degree of three. If `local`, neighbours have nearby numbers."""
    random = np.random.default_rng(0)
    edges = random.integers(size, size=(size * 3 // 2, 2))
    if local:
        edges[:, 1] = (edges[:, 0] + edges[:, 1] % 1000) % size
    return nk.Graphs.from_edges([edges], [random.integers(3, size=size)])


def on_threads(count: int, calls: int, work: Work) -> None:
    before = numba.get_num_threads()
    numba.set_num_threads(count)
    for _ in range(calls):
        work()
    numba.set_num_threads(before)


def main() -> None:
    graphs, tck = dataset("graphs/NCI1.zip")[0], KERNELS["TCK"]
    for threads in 1, 2:
        on_threads(threads, 1, partial(tck.extract, sparse_graph(10**5)))
    # A short call is repeated: waking an idle virtual core can take as long as the call itself.
    for name, own, calls in (
        ("NCI1", graphs, 20),
        ("one graph of 10⁶ vertices", sparse_graph(10**6), 1),
    ):
        works = [partial(on_threads, n, calls, partial(tck.extract, own)) for n in (2, 1)]
        two, one = race(*works, repeats=3)
        faster(f"extraction on two cores, {name}", two / calls, "one core", one / calls, 1.5)

    for local, numbering in (True, "nearby"), (False, "random"):
        small, large = sparse_graph(10**5, local), sparse_graph(10**6, local)
        for name, kernel in KERNELS.items():
            kernel.extract(small)
            tenth, whole = race(
                partial(kernel.extract, small), partial(kernel.extract, large), repeats=3
            )
            work, peer = f"{name}, 10⁶ vertices, {numbering} neighbours", f"10⁵: {duration(tenth)}"
            row(work, duration(whole), peer, f"{whole / tenth:.0f} ×", "linear: 10 ×", None)
    star = nk.Graphs.from_edges([np.column_stack([np.zeros(10**5), np.arange(1, 10**5 + 1)])])
    seconds = race(partial(nk.WeisfeilerLehmanKernel().gram, star))[0]
    row("WL on a hub of degree 10⁵", duration(seconds), "", "", "", None)
