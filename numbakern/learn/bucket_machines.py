"""Estimators that make their kernel from a bucket: the best one, or a learned sum."""

from abc import ABC, abstractmethod
from functools import reduce
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin, clone

from numbakern.kernel import Kernel, Sum
from numbakern.learn.base import check_samples, check_targets, encode_classes
from numbakern.learn.bucket import bucket_kernels, unusable
from numbakern.learn.mkl import AlignmentMKL, BaseMKL, EasyMKL
from numbakern.learn.ranking import rank_kernels
from numbakern.learn.selecting import Selecting
from numbakern.matrix.sets import KernelSet
from numbakern.matrix.source import DEFAULT_MEMORY
from numbakern.runtime.checks import check_choice
from numbakern.runtime.memory import parse_bytes
from numbakern.runtime.types import Array, FilePath
from numbakern.samples import rereadable


class _FromBucket(Selecting, ABC):
    """Makes one kernel out of several."""

    C: float
    normalize: bool
    cache: FilePath | None
    memory: str | int

    @property
    @abstractmethod
    def _given(self) -> Any: ...

    @abstractmethod
    def _choose(self, matrices: KernelSet, y: Array, task: str) -> Kernel: ...

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        classify, kernels = (
            isinstance(self, ClassifierMixin),
            bucket_kernels(self._given, self.normalize),
        )
        X = rereadable(X)
        count = len(check_samples(self, kernels[0], X, reset=True))
        y = check_targets(y, count, numeric=not classify)
        if classify:
            encode_classes(y)
        share = parse_bytes(self.memory) // len(kernels) + 1
        matrices = KernelSet(kernels, cache=self.cache, memory=share).attach_to(X)
        kernel = self._choose(matrices, y, "classification" if classify else "regression")
        return self._fit_machine(kernel, self.C, classify, X, y, sample_weight)


class _Optimal(_FromBucket):
    k_bucket: Any
    method: str
    cv: Any
    random_state: int

    @property
    def _given(self) -> Any:
        return self.k_bucket

    def _choose(self, matrices: KernelSet, y: Array, task: str) -> Kernel:
        cv = self.cv
        if cv is None:
            fewest = (
                np.unique(y, return_counts=True)[1].min()
                if task == "classification"
                else len(y) // 2
            )
            cv = int(np.clip(fewest, 2, 5))
        options = {"C": self.C, "cv": cv, "task": task, "random_state": self.random_state}
        ranking = rank_kernels(matrices, y, self.method, **options)
        self.ranking_ = [(entry.name, entry.score) for entry in ranking]
        return ranking[0].matrix.kernel  # type: ignore[return-value]


class OptimalKernelSVC(ClassifierMixin, _Optimal):
    """An SVM with the best kernel of a bucket.

    Parameters
    ----------
    k_bucket : "exhaustive", "light", a list of kernels, or a `KernelSet`
    method : {"cv", "alignment"}
        See `rank_kernels`.
    cv : int or splitter, optional
        Five folds by default, or as many as the smallest class allows.
    normalize : bool
        Normalise the kernels of a preset or a list. Those of a set are used as they are.
    C, class_weight, probability, tol, cache, memory
        As in `KernelMachine`.

    Attributes
    ----------
    kernel_ : Kernel
    ranking_ : list of (name, score), best first
    """

    def __init__(
        self,
        k_bucket: Any = "exhaustive",
        method: str = "cv",
        C: float = 1.0,
        *,
        cv: Any = None,
        normalize: bool = True,
        class_weight: Any = None,
        probability: bool = False,
        tol: float = 1e-3,
        random_state: int = 0,
        cache: FilePath | None = None,
        memory: str | int = DEFAULT_MEMORY,
    ) -> None:
        self.k_bucket = k_bucket
        self.method = method
        self.C = C
        self.cv = cv
        self.normalize = normalize
        self.class_weight = class_weight
        self.probability = probability
        self.tol = tol
        self.random_state = random_state
        self.cache = cache
        self.memory = memory


class OptimalKernelSVR(RegressorMixin, _Optimal):
    """Support vector regression with the best kernel of a bucket. See `OptimalKernelSVC`."""

    def __init__(
        self,
        k_bucket: Any = "exhaustive",
        method: str = "cv",
        C: float = 1.0,
        *,
        cv: Any = None,
        normalize: bool = True,
        epsilon: float = 0.1,
        tol: float = 1e-3,
        random_state: int = 0,
        cache: FilePath | None = None,
        memory: str | int = DEFAULT_MEMORY,
    ) -> None:
        self.k_bucket = k_bucket
        self.method = method
        self.C = C
        self.cv = cv
        self.normalize = normalize
        self.epsilon = epsilon
        self.tol = tol
        self.random_state = random_state
        self.cache = cache
        self.memory = memory


class _Combining(_FromBucket):
    kernels: Any
    method: str | BaseMKL

    @property
    def _given(self) -> Any:
        return self.kernels

    def _choose(self, matrices: KernelSet, y: Array, task: str) -> Kernel:
        if isinstance(self.method, BaseMKL):
            method = clone(self.method)
        else:
            check_choice("method", self.method, ("alignment", "easymkl"))
            method = AlignmentMKL() if self.method == "alignment" else EasyMKL()
        kept = sorted(set(range(len(matrices))) - set(unusable(matrices)))
        self.weights_ = np.zeros(len(matrices))
        self.weights_[kept] = method.fit(matrices.take(kept), y, task).weights_
        self.kernel_names_ = [K.name for K in matrices]
        terms: Any = zip(self.weights_.tolist(), matrices, strict=True)
        weighted: list[Kernel] = [weight * K.kernel for weight, K in terms if weight]
        return reduce(Sum, weighted)


class MKLClassifier(ClassifierMixin, _Combining):
    """An SVM on a learned sum of kernels.

    Parameters
    ----------
    kernels : "exhaustive", "light", a list of kernels, or a `KernelSet`
    method : "alignment", "easymkl" or a `BaseMKL`
    normalize, C, class_weight, probability, tol, cache, memory
        As in `OptimalKernelSVC`.

    Attributes
    ----------
    weights_, kernel_names_
        One per kernel, in the order given. The weights add up to 1.
    kernel_ : Kernel
        The weighted sum.
    """

    def __init__(
        self,
        kernels: Any = "light",
        method: str | BaseMKL = "alignment",
        C: float = 1.0,
        *,
        normalize: bool = True,
        class_weight: Any = None,
        probability: bool = False,
        tol: float = 1e-3,
        cache: FilePath | None = None,
        memory: str | int = DEFAULT_MEMORY,
    ) -> None:
        self.kernels = kernels
        self.method = method
        self.C = C
        self.normalize = normalize
        self.class_weight = class_weight
        self.probability = probability
        self.tol = tol
        self.cache = cache
        self.memory = memory


class MKLRegressor(RegressorMixin, _Combining):
    """Support vector regression on a learned sum of kernels. See `MKLClassifier`."""

    def __init__(
        self,
        kernels: Any = "light",
        method: str | BaseMKL = "alignment",
        C: float = 1.0,
        *,
        normalize: bool = True,
        epsilon: float = 0.1,
        tol: float = 1e-3,
        cache: FilePath | None = None,
        memory: str | int = DEFAULT_MEMORY,
    ) -> None:
        self.kernels = kernels
        self.method = method
        self.C = C
        self.normalize = normalize
        self.epsilon = epsilon
        self.tol = tol
        self.cache = cache
        self.memory = memory
