"""Operations on Gram matrices. Arrays give arrays; lazy matrices stay lazy, and go tile by tile."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.linalg
import scipy.sparse
from scipy.sparse.linalg import lobpcg
from sklearn.utils.multiclass import type_of_target

from numbakern.custom import as_kernel
from numbakern.matrix.derived import Normalised, WeightedSum
from numbakern.matrix.given import LowRank
from numbakern.matrix.matrix import KernelMatrix, as_source
from numbakern.matrix.source import Source
from numbakern.runtime.checks import check_choice, check_number
from numbakern.runtime.progress import progress
from numbakern.runtime.types import Array

TASKS = ("auto", "classification", "regression")


def _lazy(K: Any) -> KernelMatrix:
    return KernelMatrix._of(as_source(K))


def _like(inputs: Sequence[Any], result: KernelMatrix) -> Any:
    return result if any(isinstance(K, KernelMatrix) for K in inputs) else result.full


def center(K: Any, train: Any = None) -> Any:
    """Subtract the training samples' mean in feature space.

    If `K` holds test samples against training samples, `train` is the training set's own matrix.
    """
    return _like([K], _lazy(K).centered(train))


def normalize(K: Any, row_diagonal: Any = None, column_diagonal: Any = None) -> Any:
    """``k(x, y) / sqrt(k(x, x) k(y, y))``, and 0 for a sample whose self-similarity is 0.

    An array of test against training samples needs both sets' self-similarities.
    """
    source, given = as_source(K), None
    if row_diagonal is not None or column_diagonal is not None:
        given = np.asarray(row_diagonal, float), np.asarray(column_diagonal, float)
        if given[0].shape + given[1].shape != source.shape or given[0].ndim != 1:
            raise ValueError(
                f"a {source.shape} matrix needs one self-similarity per row and one per column, "
                f"but they have the shapes {given[0].shape} and {given[1].shape}"
            )
    return _like([K], KernelMatrix._of(Normalised(source, given)))


def linear_combination(matrices: Any, weights: Any) -> Any:
    """``Σ weights[i] * matrices[i]``."""
    matrices, weights = list(matrices), list(weights)
    if len(weights) != len(matrices) or not matrices:
        raise ValueError(f"there are {len(weights)} weights for {len(matrices)} matrices")
    for weight in weights:
        check_number("a weight", weight)
    total = WeightedSum(list(map(as_source, matrices)), list(map(float, weights)))
    return _like(matrices, KernelMatrix._of(total))


def inner_products(sources: Sequence[Source]) -> tuple[Array, Array]:
    """The Frobenius products of all pairs, in one pass: ``products[i, j] * scales[i] * scales[j]``.

    The scales keep the squares of very large or small matrices within range.
    """
    joint = WeightedSum(list(sources), [1.0] * len(sources))  # checks the shapes, shares the tiling
    joint.budget //= len(sources) // 4 + 1
    products, scales = np.zeros((len(sources),) * 2), np.full(len(sources), np.finfo(float).tiny)
    spans = joint.spans()
    with progress("Comparing matrices", len(spans)) as advance:
        for rows, columns in spans:
            indices = [np.arange(span.start, span.stop) for span in (rows, columns)]
            flat = np.empty((len(sources), len(indices[0]) * len(indices[1])))
            for own, source in zip(flat, sources, strict=True):
                own[:] = source.block(*indices).ravel()
            larger = np.maximum(scales, np.maximum(flat.max(axis=1), -flat.min(axis=1)))
            flat /= larger[:, None]
            products *= np.outer(scales / larger, scales / larger)
            products += flat @ flat.T * (2 if joint.symmetric and rows != columns else 1)
            scales = larger
            advance()
    return products, scales


def cosines(matrices: Sequence[Any], centered: bool) -> tuple[Array, Array]:
    """The alignment of all pairs, and each matrix's norm. A zero matrix aligns with nothing."""
    lazy = [_lazy(K) for K in matrices]
    products, scales = inner_products([(K.centered() if centered else K)._source for K in lazy])
    if centered:  # all that centring leaves of a constant matrix is rounding
        noise = [32 * np.finfo(K.dtype).eps * np.abs(K.diagonal()).max(initial=0) for K in lazy]
        products *= np.outer(scales > noise, scales > noise)
    norms = np.sqrt(products.diagonal())
    safe = np.where(norms > 0, norms, 1)
    return products / np.outer(safe, safe), norms * scales


def frobenius_product(A: Any, B: Any) -> float:
    """``Σ A[i, j] * B[i, j]``."""
    products, scales = inner_products([as_source(A), as_source(B)])
    return float(products[0, 1] * scales[0] * scales[1])


def frobenius_norm(K: Any) -> float:
    return _lazy(K).frob_norm


def alignment(A: Any, B: Any) -> float:
    """The cosine of two matrices under the Frobenius product."""
    return float(cosines([A, B], centered=False)[0][0, 1])


def centered_alignment(A: Any, B: Any) -> float:
    """The alignment of the centred matrices (Cortes, Mohri and Rostamizadeh, 2012)."""
    return float(cosines([A, B], centered=True)[0][0, 1])


def correlation(A: Any, B: Any) -> float:
    """Pearson's correlation between the entries of two matrices; 0 if one is constant."""
    shifted = []
    for K in map(_lazy, (A, B)):
        K = K - float(K[0, 0])  # exact for a constant matrix, whose mean would round
        total = sum(panel.sum(dtype=float) for _, _, panel in K._source.panels("Summing"))
        shifted.append(K - float(total) / (K.shape[0] * K.shape[1]))
    return alignment(*shifted)


def is_classification(y: Any, task: str = "auto") -> bool:
    """By default, targets are classes unless a fraction is among them."""
    check_choice("task", task, TASKS)
    if task != "auto":
        return task == "classification"
    return not type_of_target(y, input_name="y").startswith("continuous")


def ideal_kernel(y: Any, task: str = "auto") -> KernelMatrix:
    """The lazy matrix that a perfect kernel would give for these targets.

    It is 1 within a class and ``-1 / (classes - 1)`` between classes, whatever their names. For
    regression it is ``y[i] * y[j]``. Whole numbers are classes unless `task` is "regression".
    """
    y = np.asarray(y)
    if y.ndim != 1:
        raise ValueError(f"y must have one target per sample, not the shape {y.shape}")
    if not is_classification(y, task):
        column = y.astype(float)[:, None]
        return KernelMatrix._of(LowRank(column, column / 2, "ideal"))
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(
            f"an ideal kernel needs two classes or more, but y has {len(classes)} class"
        )
    members = scipy.sparse.csr_array((np.ones(len(y)), (np.arange(len(y)), codes)))
    same = KernelMatrix._of(LowRank(members, members / 2, "same class"))
    return (len(classes) * same - 1) / (len(classes) - 1)


def remove_covariates(K: Any, covariates: Any) -> Any:
    """``R K R`` with ``R = I − Z Z⁺``, where Z holds the covariates and a column of ones."""
    lazy, Z = _lazy(K), np.asarray(covariates, float)
    Z = Z[:, None] if Z.ndim == 1 else Z
    if Z.ndim != 2 or lazy.shape != (len(Z), len(Z)) or not np.isfinite(Z).all():
        raise ValueError(
            f"a square matrix needs one row of finite covariates per sample, but the shapes are "
            f"{lazy.shape} and {Z.shape}"
        )
    Z = Z - Z.mean(axis=0)  # standardised, so that the rank does not depend on units
    Q = scipy.linalg.orth(
        np.column_stack([np.ones(len(Z)), Z / np.where(Z.any(0), np.abs(Z).max(0), 1)])
    )
    KQ = lazy @ Q
    explained = KernelMatrix._of(LowRank(Q, KQ - Q @ (Q.T @ KQ) / 2, "covariates"))
    return _like([K], lazy - explained)


def is_psd(K: Any, X: Any = None, *, rtol: float | None = None) -> bool:
    """Whether a matrix, or a kernel on the samples `X`, is symmetric and positive semidefinite.

    An eigenvalue counts as negative below ``-rtol`` times the largest in size; `rtol` is 1e-10 by
    default, and 1e-6 for float32. A lazy matrix beyond its memory budget is searched for one
    iteratively, so there False is certain and True is strong evidence.
    """
    if X is not None:
        # Against a copy, so that both triangles are computed: a function may not be symmetric.
        samples = as_kernel(K).check(X)
        K = KernelMatrix(K, samples, samples.take(slice(None)))
    elif callable(K) and not isinstance(K, KernelMatrix):
        raise TypeError("to test a kernel, pass samples too: is_psd(kernel, X)")
    lazy = _lazy(K)
    rtol = (1e-6 if lazy.dtype == np.float32 else 1e-10) if rtol is None else rtol
    if lazy.shape[0] != lazy.shape[1]:
        return False
    if isinstance(K, KernelMatrix) and len(K) > 500 and 24 * len(K) ** 2 > K._source.budget:
        return _seems_psd(K, rtol)
    dense = np.asarray(lazy, float)
    if np.abs(dense - dense.T).max(initial=0) > rtol * np.abs(dense).max(initial=0):
        return False
    values = np.linalg.eigvalsh(dense)
    return bool(values.min(initial=0) >= -rtol * np.abs(values).max(initial=0))


def _seems_psd(K: KernelMatrix, rtol: float) -> bool:
    start = probe = np.random.default_rng(0).normal(size=(len(K), 8))
    forward = K @ start
    if np.abs(forward - (start.T @ K).T).max() > max(rtol, 1e-12) * np.abs(forward).max():
        return False
    for _ in range(5):  # power iteration, for the size of the largest eigenvalue
        probe = K @ (probe / (scipy.linalg.norm(probe, axis=0).max() or 1))
    largest = scipy.linalg.norm(probe, axis=0).max()
    if largest == 0:
        return True
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # any negative estimate is proof enough
        values, _ = lobpcg(
            K.as_linear_operator() / largest, start, largest=False, tol=rtol, maxiter=60
        )
    return bool(values.min() >= -rtol)
