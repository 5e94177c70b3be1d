"""Kernels by name."""

from collections.abc import Callable
from functools import partial
from typing import Any

from numbakern.graph.tree import ODDKernel, TreeContextKernel

GRAPH_KERNELS: dict[str, Callable[..., Any]] = {
    "tck": TreeContextKernel,
    "odd": ODDKernel,
    "tck+odd": partial(TreeContextKernel, with_odd=True),
}
