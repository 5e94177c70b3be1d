"""Figure 1 of the Tree Context Kernel paper: ``python -m benchmarks.figure1``."""

from functools import partial

from matplotlib.figure import Figure

import numbakern as nk
from benchmarks.measure import ROOT, dataset, race

KERNELS = {
    "NSPDK (height is the radius; distance 4)": nk.NSPDKernel,
    "TCK+ODD": partial(nk.TreeContextKernel, with_odd=True),
    "TCK": nk.TreeContextKernel,
    "ODD": nk.ODDKernel,
    "WL": nk.WeisfeilerLehmanKernel,
}


def main() -> None:
    graphs, heights = dataset("graphs/CAS.gspan")[0], range(1, 11)
    figure = Figure((6.4, 4), layout="constrained")
    ax = figure.subplots()
    for (name, kind), marker in zip(KERNELS.items(), "^Dosv", strict=True):
        kind().gram(graphs)
        seconds = race(*(partial(kind(height).gram, graphs) for height in heights), repeats=3)
        ax.plot(heights, seconds, marker=marker, label=name)
    ax.set(xlabel="height", ylabel="seconds", xticks=heights, ylim=0)
    ax.set_title(f"From {len(graphs):,} graphs of CAS to their Gram matrix")
    ax.legend()
    figure.savefig(ROOT / "docs/gram-time.png", dpi=110)


if __name__ == "__main__":
    main()
