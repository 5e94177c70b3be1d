"""Extraction from one large graph."""

from functools import partial

import numpy as np

import numbakern as nk
from benchmarks.measure import duration, race, row
from benchmarks.trees import sparse_graph

KERNELS = {
    "WL": nk.WeisfeilerLehmanKernel(),
    "TCK": nk.TreeContextKernel(),
    "ODD": nk.ODDKernel(),
    "NSPDK, radius and distance 2": nk.NSPDKernel(2, 2),
}


def main() -> None:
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
