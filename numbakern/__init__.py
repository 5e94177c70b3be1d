"""Fast, exact kernel methods on graphs and other data."""

from numbakern import plot, testing
from numbakern.custom import BaseKernelFunction, KernelFromCallable
from numbakern.fields import OnColumns
from numbakern.graph.datasets import example_molecules, fetch_tu
from numbakern.graph.graphs import Graphs
from numbakern.graph.histograms import EdgeHistogramKernel, VertexHistogramKernel
from numbakern.graph.nspdk import NSPDKernel
from numbakern.graph.readers import read_graphs
from numbakern.graph.readers.records import SkippedRecordsWarning
from numbakern.graph.scaffolds import murcko_scaffolds
from numbakern.graph.shortest_path import ShortestPathKernel
from numbakern.graph.tree import ODDKernel, TreeContextKernel
from numbakern.graph.view import Graph
from numbakern.graph.weisfeiler_lehman import WeisfeilerLehmanKernel
from numbakern.kernel import Kernel, Normalized
from numbakern.learn.bucket import KernelBucket, LeftOutWarning
from numbakern.learn.bucket_machines import (
    MKLClassifier,
    MKLRegressor,
    OptimalKernelSVC,
    OptimalKernelSVR,
)
from numbakern.learn.explanation import Explanation
from numbakern.learn.machine import KernelMachine, KernelMachineRegressor
from numbakern.learn.mkl import AlignmentMKL, BaseMKL, EasyMKL
from numbakern.learn.nested import NestedResult, nested_cv
from numbakern.learn.presets import recommended_kernels
from numbakern.learn.ranking import rank_kernels
from numbakern.learn.saving import load_model, save_model
from numbakern.learn.selecting import KernelMachineCV
from numbakern.learn.spectral import KernelPCA, KernelRidge
from numbakern.learn.transformers import KernelTransformer, Nystroem
from numbakern.learn.vectorizer import FeatureVectorizer
from numbakern.matrix.matrix import ConstantKernelMatrix, KernelMatrix, KernelMatrixPrecomputed
from numbakern.matrix.operations import (
    alignment,
    center,
    centered_alignment,
    correlation,
    frobenius_norm,
    frobenius_product,
    ideal_kernel,
    is_psd,
    linear_combination,
    normalize,
    remove_covariates,
)
from numbakern.matrix.sets import KernelSet
from numbakern.runtime.memory import TooLargeError
from numbakern.storage.cache import CacheWarning
from numbakern.vector.distances import Chi2Kernel, GaussianKernel, LaplacianKernel, MaternKernel
from numbakern.vector.overlaps import HadamardKernel, MatchCountKernel, MinMaxKernel
from numbakern.vector.products import LinearKernel, PolyKernel, SigmoidKernel
from numbakern.vector.spectrum import SpectrumKernel

__version__ = "0.1.0"

__all__ = [
    "AlignmentMKL",
    "BaseKernelFunction",
    "BaseMKL",
    "CacheWarning",
    "Chi2Kernel",
    "ConstantKernelMatrix",
    "EasyMKL",
    "EdgeHistogramKernel",
    "Explanation",
    "FeatureVectorizer",
    "GaussianKernel",
    "Graph",
    "Graphs",
    "HadamardKernel",
    "Kernel",
    "KernelBucket",
    "KernelFromCallable",
    "KernelMachine",
    "KernelMachineCV",
    "KernelMachineRegressor",
    "KernelMatrix",
    "KernelMatrixPrecomputed",
    "KernelPCA",
    "KernelRidge",
    "KernelSet",
    "KernelTransformer",
    "LaplacianKernel",
    "LeftOutWarning",
    "LinearKernel",
    "MKLClassifier",
    "MKLRegressor",
    "MatchCountKernel",
    "MaternKernel",
    "MinMaxKernel",
    "NSPDKernel",
    "NestedResult",
    "Normalized",
    "Nystroem",
    "ODDKernel",
    "OnColumns",
    "OptimalKernelSVC",
    "OptimalKernelSVR",
    "PolyKernel",
    "ShortestPathKernel",
    "SigmoidKernel",
    "SkippedRecordsWarning",
    "SpectrumKernel",
    "TooLargeError",
    "TreeContextKernel",
    "VertexHistogramKernel",
    "WeisfeilerLehmanKernel",
    "alignment",
    "center",
    "centered_alignment",
    "correlation",
    "example_molecules",
    "fetch_tu",
    "frobenius_norm",
    "frobenius_product",
    "ideal_kernel",
    "is_psd",
    "linear_combination",
    "load_model",
    "murcko_scaffolds",
    "nested_cv",
    "normalize",
    "plot",
    "rank_kernels",
    "read_graphs",
    "recommended_kernels",
    "remove_covariates",
    "save_model",
    "testing",
]
