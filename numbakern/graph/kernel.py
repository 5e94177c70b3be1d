"""The base of kernels that count features of graphs."""

from typing import Any

from numbakern.features.kernel import FeatureKernel
from numbakern.graph.convert import as_graphs
from numbakern.graph.graphs import Graphs
from numbakern.runtime.checks import check_flag

MAX_DEPTH = 10_000  # of any height, radius or distance


class GraphKernel(FeatureKernel):
    """A feature kernel on `Graphs`. A subclass writes `extract`."""

    edge_labels = False

    def __init__(
        self, counts: str = "raw", similarity: str = "dot", normalize: bool = True
    ) -> None:
        self.counts = counts
        self.similarity = similarity
        self.normalize = normalize

    def check(self, X: Any) -> Graphs:
        self._check_options()
        check_flag("edge_labels", self.edge_labels)
        return as_graphs(X)
