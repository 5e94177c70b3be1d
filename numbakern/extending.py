"""What you need to write a kernel that counts features of graphs. See docs/extending.md."""

from numbakern.features.hashing import combine
from numbakern.features.kernel import FeatureKernel
from numbakern.features.table import Features
from numbakern.features.tally import add
from numbakern.graph.kernel import GraphKernel
from numbakern.graph.roots import RootCounter, arc_label
from numbakern.graph.search import new_search, reach
from numbakern.runtime.compiled import jit, jit_allocating

__all__ = [
    "FeatureKernel",
    "Features",
    "GraphKernel",
    "RootCounter",
    "add",
    "arc_label",
    "combine",
    "jit",
    "jit_allocating",
    "new_search",
    "reach",
]
