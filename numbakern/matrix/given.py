"""Matrices whose entries are given: by an array, a file or a formula."""

from typing import Any

import numpy as np
import scipy.sparse

from numbakern.matrix.source import Source
from numbakern.runtime.types import Array
from numbakern.storage.export import StoredMatrix


class InArray(Source):
    description = "precomputed"

    def __init__(self, matrix: Any) -> None:
        self._array = array = np.asarray(matrix)
        if array.ndim != 2 or array.dtype.kind not in "biuf":
            raise ValueError(
                "a Gram matrix has two dimensions and real numbers, but this one "
                f"has the shape {array.shape} and the type {array.dtype}"
            )
        self.shape = array.shape
        self.dtype = _float_type(array.dtype)

    def block(self, rows: Array, columns: Array) -> Array:
        spans = [slice(indices[0], indices[-1] + 1) for indices in (rows, columns)]
        block = self._array[tuple(spans)]
        if block.shape != (len(rows), len(columns)):
            block = self._array[np.ix_(rows, columns)]
        return _checked(np.array(block, self.dtype, order="C"), rows, columns, self)

    def diagonal(self) -> Array:
        diagonal = self._array.diagonal().astype(self.dtype)
        return diagonal if np.isfinite(diagonal).all() else super().diagonal()  # names the place


class InFile(Source):
    def __init__(self, stored: StoredMatrix, budget: int) -> None:
        self._stored, self.budget = stored, budget
        self.shape, self.symmetric = stored.shape, stored.symmetric
        self.dtype = _float_type(stored.dtype)
        self.description = stored.description

    def block(self, rows: Array, columns: Array) -> Array:
        block = self._stored.read(rows, columns).astype(self.dtype, copy=False)
        return _checked(block, rows, columns, self)


class Constant(Source):
    def __init__(self, size: int, value: float, dtype: np.dtype[Any]) -> None:
        self._value, self.shape, self.dtype = value, (size, size), dtype
        self.symmetric = True
        self.description = f"constant({value:g})"

    def block(self, rows: Array, columns: Array) -> Array:
        return np.full((len(rows), len(columns)), self._value, self.dtype)

    def diagonal(self) -> Array:
        return np.full(self.shape[0], self._value, self.dtype)

    def multiply(self, vectors: Array, transposed: bool = False) -> Array:
        return np.tile(self._value * vectors.sum(axis=0), (self.shape[0], 1))


def _float_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype(np.float32 if dtype.kind == "f" and dtype.itemsize <= 4 else np.float64)


def _checked(block: Array, rows: Array, columns: Array, source: Source) -> Array:
    if not np.isfinite(block).all():
        i, j = np.argwhere(~np.isfinite(block))[0]
        raise ValueError(
            f"the matrix ({source.description}) has {block[i, j]} at row {rows[i]}, "
            f"column {columns[j]}"
        )
    return block


class Identity(Source):
    description, symmetric, dtype = "identity", True, np.dtype(np.float64)

    def __init__(self, size: int) -> None:
        self.shape = size, size

    def block(self, rows: Array, columns: Array) -> Array:
        return np.equal.outer(rows, columns).astype(float)


class LowRank(Source):
    """``U @ V.T + V @ U.T``, for tall factors that are dense or sparse."""

    symmetric, dtype = True, np.dtype(np.float64)

    def __init__(self, U: Any, V: Any, description: str) -> None:
        self._U, self._V, self.description = U, V, description
        self.shape = U.shape[0], U.shape[0]

    def block(self, rows: Array, columns: Array) -> Array:
        both = self._U[rows] @ self._V[columns].T + (self._U[columns] @ self._V[rows].T).T
        return np.ascontiguousarray(both.toarray() if scipy.sparse.issparse(both) else both)

    def diagonal(self) -> Array:
        return 2 * (self._U * self._V).sum(axis=1)  # type: ignore[no-any-return]

    def multiply(self, vectors: Array, transposed: bool = False) -> Array:
        return self._U @ (self._V.T @ vectors) + self._V @ (self._U.T @ vectors)  # type: ignore[no-any-return]
