"""The conformance check that every kernel passes, ours and yours."""

import copy
import pickle
from typing import Any

import joblib
import numpy as np
import scipy.sparse
from sklearn.base import clone

from numbakern.custom import as_kernel
from numbakern.kernel import Kernel
from numbakern.matrix.matrix import KernelMatrix
from numbakern.runtime.types import Array

__all__ = ["check_kernel"]


def check_kernel(kernel: Any, X: Any, *, psd: bool | None = None, rtol: float = 1e-9) -> None:
    """Raise AssertionError, naming the property, unless the kernel is consistent on `X`.

    Checks symmetry; semidefiniteness; that pair calls, square and rectangular matrices and lazy
    entries agree; that no value depends on the other samples; that clones and pickles give the
    same values; and that neither `X` nor the kernel changes.

    Parameters
    ----------
    kernel : Kernel, or a function of two samples
    X : samples
        At least two; a few dozen varied ones are best.
    psd : bool, optional
        Whether to require semidefiniteness. By default, if the kernel claims it.
    rtol : float
        The error allowed, relative to the larger self-similarity of each pair.
    """
    kernel = as_kernel(kernel)
    samples, parameters = joblib.hash(copy.deepcopy(X)), repr(kernel)
    K = kernel.gram(X)
    count = len(K)
    if count < 2:
        raise ValueError("check_kernel needs at least two samples")
    own = np.abs(K.diagonal())
    allowed = rtol * (np.maximum.outer(own, own) + np.abs(K))
    everything = np.arange(count)

    def agree(what: str, values: Any, rows: Any = everything, columns: Any = everything) -> None:
        cells = np.ix_(rows, columns)
        _require(np.shape(values) == K[cells].shape, kernel, f"{what} has the wrong shape")
        for i, j in np.argwhere(~(np.abs(values - K[cells]) <= allowed[cells]))[:1]:
            found = f"{values[i][j]} for samples {rows[i]} and {columns[j]}"
            _require(False, kernel, f"{what} gives {found}, but gram(X) gives {K[cells][i, j]}")

    few = everything[:: count // 8 + 1]
    pairs = np.array([[kernel(_one(X, i), _one(X, j)) for j in few] for i in few])
    symmetric = np.abs(pairs - pairs.T) <= allowed[np.ix_(few, few)]
    _require(symmetric.all() and np.array_equal(K, K.T), kernel, "it is not symmetric")
    if kernel.positive_semidefinite if psd is None else psd:
        lowest = np.linalg.eigvalsh(K / (np.abs(K).max() or 1))[0]
        _require(lowest >= -rtol * count, kernel, "it is not positive semidefinite")

    shuffled = np.random.default_rng(0).permutation(count)
    some, others = shuffled[: count // 2], shuffled[count // 3 :]
    agree("a batch of other samples", kernel.gram(_take(X, some)), some, some)
    agree("a shuffled batch", kernel.gram(_take(X, shuffled)), shuffled, shuffled)
    agree("gram(X, Y)", kernel.gram(_take(X, some), _take(X, others)), some, others)
    agree("gram(X, a copy of X)", kernel.gram(X, _take(X, everything)))
    agree("k(x, y)", pairs, few, few)

    lazy = KernelMatrix(kernel, X)
    agree("a lazy entry", np.array([[lazy[i, j] for j in few] for i in few]), few, few)
    agree("the diagonal", K + np.diag(lazy.diagonal() - K.diagonal()))
    agree("K @ v", lazy @ np.eye(count)[:, few], everything, few)
    agree("KernelMatrix.full", lazy.full)
    agree("a clone", clone(kernel).gram(X))
    agree("a pickled copy", pickle.loads(pickle.dumps(kernel)).gram(X))
    _require(joblib.hash(copy.deepcopy(X)) == samples, kernel, "it changed the samples")
    _require(repr(kernel) == parameters, kernel, "it changed its own parameters")


def _require(condition: Any, kernel: Kernel, problem: str) -> None:
    if not condition:
        raise AssertionError(f"{kernel} fails check_kernel: {problem}")


def _take(X: Any, rows: Array) -> Any:
    if isinstance(X, dict):
        return {name: _take(column, rows) for name, column in X.items()}
    if scipy.sparse.issparse(X):
        return X.tocsr()[rows]
    return getattr(X, "iloc", X)[rows] if hasattr(X, "shape") else [X[row] for row in rows]


def _one(X: Any, row: int) -> Any:
    if isinstance(X, dict):
        return {name: _one(column, row) for name, column in X.items()}
    return X.tocsr()[[row]] if scipy.sparse.issparse(X) else getattr(X, "iloc", X)[row]
