"""Kernels that are functions of the dot product."""

from typing import Any

import numpy as np

from numbakern.runtime.checks import check_integer
from numbakern.runtime.compiled import jit
from numbakern.runtime.types import Array
from numbakern.vector.kernel import VectorKernel
from numbakern.vector.pairwise import dot_products, squared_norms
from numbakern.vector.vectors import Vectors


class _OfDotProduct(VectorKernel):
    def _finish(self, products: Array) -> Array:
        return products

    def block(self, a: Any, b: Any) -> Array:
        return self._finish(dot_products(a, b))

    def diagonal(self, a: Any) -> Array:
        return self._finish(squared_norms(a))


class LinearKernel(_OfDotProduct):
    """``x·y``.

    Examples
    --------
    >>> LinearKernel()([1, 2], [3, 4])
    11.0
    """

    version = 1

    def _feature_columns(self, a: Any) -> tuple[Array, Any]:
        if isinstance(a, np.ndarray):
            return np.arange(a.shape[1]), a
        used = np.unique(a.indices).astype(np.int64)
        return used, a[:, used]


class PolyKernel(_OfDotProduct):
    """``(b + gamma x·y) ** degree``, for a whole degree."""

    version = 1
    _positive, _real = ("gamma",), ("b",)

    def __init__(self, degree: int = 3, gamma: float = 1.0, b: float = 1.0) -> None:
        self.degree = degree
        self.gamma = gamma
        self.b = b

    @property
    def positive_semidefinite(self) -> bool:
        return self.b >= 0

    def check(self, X: Any) -> Vectors:
        check_integer("degree", self.degree, low=1)
        return super().check(X)

    def _finish(self, products: Array) -> Array:
        rows = np.atleast_2d(products)
        _raise(rows, float(self.gamma), float(self.b), int(self.degree), np.empty(rows.shape[1]))
        return products


@jit
def _raise(products: Array, gamma: float, b: float, degree: int, squares: Array) -> None:
    """By squaring, a row at a time: NumPy's power is slow on negative bases."""
    for i in range(len(products)):
        row, left = products[i], degree - 1
        for j in range(len(row)):
            row[j] = squares[j] = gamma * row[j] + b
        while left:
            for j in range(len(row)):
                row[j] *= squares[j] if left & 1 else 1.0
                squares[j] *= squares[j]
            left >>= 1


class SigmoidKernel(_OfDotProduct):
    """``tanh(offset + gamma x·y)``. It is not positive semidefinite."""

    version = 1
    _real = ("gamma", "offset")

    def __init__(self, gamma: float = 1.0, offset: float = 1.0) -> None:
        self.gamma = gamma
        self.offset = offset

    @property
    def positive_semidefinite(self) -> bool:
        return False

    def _finish(self, products: Array) -> Array:
        products *= self.gamma
        products += self.offset
        return np.tanh(products, out=products)
