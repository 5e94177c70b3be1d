"""Kernels that are functions of the dot product."""

from typing import Any

import numpy as np

from numbakern.runtime.checks import check_integer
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
        products *= self.gamma
        products += self.b
        power = products
        for bit in f"{self.degree:b}"[1:]:  # by squaring: NumPy's power is slow on negative bases
            power = power * power
            if bit == "1":
                power *= products
        return power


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
