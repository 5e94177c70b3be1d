"""Fast, exact kernel methods on graphs and other data."""

from numbakern.custom import BaseKernelFunction, KernelFromCallable
from numbakern.fields import OnColumns
from numbakern.graph.graphs import Graph, Graphs
from numbakern.graph.readers import read_graphs
from numbakern.graph.readers.records import SkippedRecordsWarning
from numbakern.graph.tree import ODDKernel, TreeContextKernel
from numbakern.kernel import Kernel, Normalized
from numbakern.learn.machine import KernelMachine, KernelMachineRegressor
from numbakern.learn.nested import NestedResult, nested_cv
from numbakern.learn.spectral import KernelPCA, KernelRidge
from numbakern.learn.vectorizer import FeatureVectorizer
from numbakern.matrix.matrix import ConstantKernelMatrix, KernelMatrix, KernelMatrixPrecomputed
from numbakern.runtime.memory import TooLargeError
from numbakern.storage.cache import CacheWarning
from numbakern.vector.distances import Chi2Kernel, GaussianKernel, LaplacianKernel, MaternKernel
from numbakern.vector.overlaps import HadamardKernel, MatchCountKernel, MinMaxKernel
from numbakern.vector.products import LinearKernel, PolyKernel, SigmoidKernel
from numbakern.vector.spectrum import SpectrumKernel

__version__ = "0.1.0"

__all__ = [
    "BaseKernelFunction",
    "CacheWarning",
    "Chi2Kernel",
    "ConstantKernelMatrix",
    "FeatureVectorizer",
    "GaussianKernel",
    "Graph",
    "Graphs",
    "HadamardKernel",
    "Kernel",
    "KernelFromCallable",
    "KernelMachine",
    "KernelMachineRegressor",
    "KernelMatrix",
    "KernelMatrixPrecomputed",
    "KernelPCA",
    "KernelRidge",
    "LaplacianKernel",
    "LinearKernel",
    "MatchCountKernel",
    "MaternKernel",
    "MinMaxKernel",
    "NestedResult",
    "Normalized",
    "ODDKernel",
    "OnColumns",
    "PolyKernel",
    "SigmoidKernel",
    "SkippedRecordsWarning",
    "SpectrumKernel",
    "TooLargeError",
    "TreeContextKernel",
    "nested_cv",
    "read_graphs",
]
