"""Fast, exact kernel methods on graphs and other data."""

from numbakern.custom import BaseKernelFunction, KernelFromCallable
from numbakern.graph.graphs import Graph, Graphs
from numbakern.graph.readers import read_graphs
from numbakern.graph.readers.records import SkippedRecordsWarning
from numbakern.graph.tree import ODDKernel, TreeContextKernel
from numbakern.kernel import Kernel, Normalized
from numbakern.learn.machine import KernelMachine, KernelMachineRegressor
from numbakern.learn.nested import NestedResult, nested_cv
from numbakern.learn.spectral import KernelPCA, KernelRidge
from numbakern.matrix.matrix import ConstantKernelMatrix, KernelMatrix, KernelMatrixPrecomputed
from numbakern.runtime.memory import TooLargeError
from numbakern.storage.cache import CacheWarning

__version__ = "0.1.0"

__all__ = [
    "BaseKernelFunction",
    "CacheWarning",
    "ConstantKernelMatrix",
    "Graph",
    "Graphs",
    "Kernel",
    "KernelFromCallable",
    "KernelMachine",
    "KernelMachineRegressor",
    "KernelMatrix",
    "KernelMatrixPrecomputed",
    "KernelPCA",
    "KernelRidge",
    "NestedResult",
    "Normalized",
    "ODDKernel",
    "SkippedRecordsWarning",
    "TooLargeError",
    "TreeContextKernel",
    "nested_cv",
    "read_graphs",
]
