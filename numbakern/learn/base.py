"""What estimators on raw samples share: checking samples and targets, as scikit-learn expects."""

import copy
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from numbakern.custom import as_kernel
from numbakern.kernel import Kernel
from numbakern.matrix.matrix import KernelMatrix
from numbakern.matrix.reference import Reference
from numbakern.runtime.types import Array, FilePath
from numbakern.samples import Samples


class KernelEstimator(BaseEstimator):
    """Fits on a Gram matrix, and then compares new samples with some of the training ones."""

    kernel: Any
    cache: FilePath | None
    memory: str | int

    def _check_training(self, X: Any, allow_empty: bool = False) -> Samples:
        self.kernel_: Kernel = copy.deepcopy(as_kernel(self.kernel))
        samples = check_samples(self, self.kernel_, X, reset=True)
        if not len(samples) and not allow_empty:
            raise ValueError("Found 0 sample(s) to fit on, while a minimum of 1 is required")
        self._familiar = samples.vocabulary()
        return samples

    def _check_new(self, X: Any) -> Samples:
        check_is_fitted(self, "_reference")
        samples = check_samples(self, self.kernel_, X, reset=False)
        samples.warn_if_unfamiliar(self._familiar)
        return samples

    def _matrix(self, samples: Samples, memory: str | int | None = None) -> KernelMatrix:
        return KernelMatrix(self.kernel_, samples, cache=self.cache, memory=memory or self.memory)

    def _keep(self, samples: Samples) -> None:
        self._reference = Reference(self.kernel_, samples, self.cache, self.memory)

    def __sklearn_tags__(self) -> Any:
        return describe_input(super().__sklearn_tags__(), self.kernel)


def describe_input(tags: Any, kernel: Any) -> Any:
    tags.input_tags.sparse = True
    tags.input_tags.allow_nan = getattr(kernel, "missing", None) == "ignore"
    tags.input_tags.positive_only = getattr(kernel, "_non_negative", False)
    return tags


def check_samples(estimator: Any, kernel: Kernel, X: Any, reset: bool) -> Samples:
    samples: Samples = kernel.check(X)
    if samples.is_table and not isinstance(X, Samples):
        if (X if hasattr(X, "ndim") else np.asarray(X)).ndim != 2:
            raise ValueError(
                "Expected a 2D array with one row per sample. Reshape your data with "
                "reshape(-1, 1) if it has one feature, or reshape(1, -1) if it is one sample."
            )
        validate_data(estimator, X, reset=reset, skip_check_array=True)
    return samples


def check_targets(y: Any, count: int, *, numeric: bool, columns: bool = False) -> Array:
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None")
    dtype = np.float64 if numeric else None
    y = check_array(y, ensure_2d=False, dtype=dtype, input_name="y", ensure_min_samples=0)
    if not columns:
        y = column_or_1d(y, warn=True)
    if len(y) != count:
        raise ValueError(f"there are {len(y)} targets for {count} samples")
    return y  # type: ignore[no-any-return]


def encode_classes(y: Array) -> tuple[Array, Array]:
    """The sorted classes, and each sample's position among them."""
    check_classification_targets(y)
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"a classifier needs two classes or more, but y has {len(classes)} class")
    return classes, codes


def check_weights(sample_weight: Any, count: int) -> Array:
    if sample_weight is None:
        return np.ones(count)
    weights = np.array(sample_weight, float)
    if weights.shape != (count,):
        raise ValueError(f"sample_weight has the shape {weights.shape} for {count} samples")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("sample_weight must be finite, and Negative values are not allowed")
    if not weights.any():
        raise ValueError("sample_weight must contain at least one non-zero number")
    return weights
