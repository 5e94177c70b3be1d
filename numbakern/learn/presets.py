"""Kernels by name, and lists of kernels that are known to work well."""

from collections.abc import Callable
from functools import partial
from typing import Any

from numbakern.graph.histograms import EdgeHistogramKernel, VertexHistogramKernel
from numbakern.graph.nspdk import NSPDKernel
from numbakern.graph.shortest_path import ShortestPathKernel
from numbakern.graph.tree import ODDKernel, TreeContextKernel
from numbakern.graph.weisfeiler_lehman import WeisfeilerLehmanKernel
from numbakern.kernel import Kernel
from numbakern.runtime.checks import check_choice
from numbakern.vector.distances import GaussianKernel, LaplacianKernel
from numbakern.vector.products import LinearKernel, PolyKernel, SigmoidKernel


def recommended_kernels() -> list[Kernel]:
    """Thirty graph kernels for cross-validation to choose from, if you have no other idea.

    Pass them to `KernelMachineCV` or `nested_cv` in place of a kernel.
    """
    trees = partial(TreeContextKernel, with_odd=True, edge_labels=True)
    overlap = partial(trees, similarity="minmax")
    partners = ShortestPathKernel(similarity="minmax"), NSPDKernel(2, 4, counts="log")
    return [
        *(
            overlap(height, lam, edge_labels=edge_labels)
            for height in (1, 2, 3, 4)
            for edge_labels in (False, True)
            for lam in (0.7, 1.0)
        ),
        *(trees(height, counts="log") for height in (2, 3, 4, 6)),
        *(WeisfeilerLehmanKernel(height, similarity="minmax") for height in (3, 6)),
        *((overlap(height) + partner) * 0.5 for partner in partners for height in (1, 2, 3, 4)),
    ]


# What ``--kernel`` accepts: each makes a kernel, or a list of them.
GRAPH_KERNELS: dict[str, Callable[..., Any]] = {
    "tck": TreeContextKernel,
    "odd": ODDKernel,
    "tck+odd": partial(TreeContextKernel, with_odd=True),
    "wl": WeisfeilerLehmanKernel,
    "wl-oa": partial(WeisfeilerLehmanKernel, similarity="intersection"),
    "nspdk": NSPDKernel,
    "sp": ShortestPathKernel,
    "vertex-histogram": VertexHistogramKernel,
    "edge-histogram": EdgeHistogramKernel,
    "recommended": recommended_kernels,
}

# Polynomial degrees; log₂ of the Gaussian and Laplacian widths, and of the sigmoid's slopes;
# sigmoid offsets.
_BUCKETS = {
    "exhaustive": ((2, 3, 4), range(-5, 6, 2), range(-5, 6, 2), (-2.0, 1.0, 2.0)),
    "light": ((2, 3), range(-3, 2, 2), range(-3, 6, 2), (1.0,)),
}


def bucket_preset(name: str) -> list[Kernel]:
    """The buckets of kernelmethods, which vary one parameter at a time from its default."""
    check_choice("the bucket", name.lower(), _BUCKETS)
    degrees, widths, slopes, offsets = _BUCKETS[name.lower()]
    return [
        LinearKernel(),
        *(PolyKernel(degree) for degree in degrees),
        *(GaussianKernel(2.0**power) for power in widths),
        *(LaplacianKernel(2.0**power) for power in widths),
        *(SigmoidKernel(2.0**power) for power in slopes),
        *(SigmoidKernel(offset=offset) for offset in offsets),
    ]
