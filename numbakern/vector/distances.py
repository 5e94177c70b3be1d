"""Kernels that decay with a distance."""

import math
from typing import Any

import numpy as np

from numbakern.runtime.checks import check_choice
from numbakern.runtime.compiled import jit
from numbakern.runtime.types import Array
from numbakern.vector.decay import decay
from numbakern.vector.kernel import VectorKernel
from numbakern.vector.pairwise import (
    CoordinateSum,
    present_coordinates,
    shared_coordinates,
    squared_distances,
)
from numbakern.vector.vectors import Vectors


@jit
def _absolute(x: float, y: float) -> float:
    return abs(x - y)


@jit
def _absolute_if_present(x: float, y: float) -> float:
    return abs(x - y) if abs(x - y) > 0 else 0.0  # NaN fails the comparison


@jit
def _squared_if_present(x: float, y: float) -> float:
    return _absolute_if_present(x, y) ** 2


@jit
def _chi_squared(x: float, y: float) -> float:
    return (x - y) * (x - y) / (x + y if x + y > 0 else 1.0)


@jit
def _two_chi_squared(x0: float, y0: float, x1: float, y1: float) -> float:
    """Over a common denominator, because division takes most of the time. Off by 1e-100 at most."""
    first, second = x0 + y0 + 1e-100, x1 + y1 + 1e-100
    return ((x0 - y0) * (x0 - y0) * second + (x1 - y1) * (x1 - y1) * first) / (first * second)


_manhattan = CoordinateSum(_absolute)
_partial_manhattan = CoordinateSum(_absolute_if_present)
_partial_squares = CoordinateSum(_squared_if_present)
_chi_squares = CoordinateSum(_chi_squared)
_paired_chi_squares = CoordinateSum(_chi_squared, _two_chi_squared)


def _scaled_up(partial: CoordinateSum, a: Any, b: Any) -> Array:
    """A distance over the shared coordinates, times all / shared; infinite if none is shared."""
    shared = shared_coordinates(a, b)
    return np.where(shared > 0, partial(a, b) * (a.shape[1] / shared.clip(min=1)), np.inf)


def _decay(distances: Array, rate: float) -> Array:
    decay(distances, rate)
    return distances


class _OfDistance(VectorKernel):
    @property
    def _ignores_missing(self) -> bool:
        return getattr(self, "missing", "raise") == "ignore"

    @property
    def positive_semidefinite(self) -> bool:
        return not self._ignores_missing

    def diagonal(self, a: Any) -> Array:
        return np.sign(present_coordinates(a)) if self._ignores_missing else np.ones(a.shape[0])


class GaussianKernel(_OfDistance):
    """``exp(−‖x − y‖² / (2 sigma²))``.

    With ``missing="ignore"``, the distance is taken over the coordinates that neither sample
    lacks, and scaled up by all / shared. Samples that share none get 0. The Gram matrix may then
    fail to be positive semidefinite.

    Examples
    --------
    >>> round(GaussianKernel(sigma=1)([0, 0], [1, 1]), 4)
    0.3679
    """

    version = 1
    _positive = ("sigma",)

    def __init__(self, sigma: float = 2.0, missing: str = "raise") -> None:
        self.sigma = sigma
        self.missing = missing

    def block(self, a: Any, b: Any) -> Array:
        partial = self._ignores_missing
        squares = _scaled_up(_partial_squares, a, b) if partial else squared_distances(a, b)
        return _decay(squares, 0.5 / float(self.sigma) ** 2)


class LaplacianKernel(_OfDistance):
    """``exp(−gamma ‖x − y‖₁)``. See `GaussianKernel` for `missing`."""

    version = 1
    _positive = ("gamma",)

    def __init__(self, gamma: float = 1.0, missing: str = "raise") -> None:
        self.gamma = gamma
        self.missing = missing

    def block(self, a: Any, b: Any) -> Array:
        partial = self._ignores_missing
        distances = _scaled_up(_partial_manhattan, a, b) if partial else _manhattan(a, b)
        return _decay(distances, float(self.gamma))


class Chi2Kernel(_OfDistance):
    """``exp(−gamma Σ (x − y)² / (x + y))``, on data without negative values; 0/0 is 0."""

    version = 1
    _positive = ("gamma",)
    _non_negative = True

    def __init__(self, gamma: float = 1.0) -> None:
        self.gamma = gamma

    def block(self, a: Any, b: Any) -> Array:
        moderate = max(a.max(), b.max(), self.gamma) < 1e50  # no cube overflows, no 1e-100 counts
        distances = _paired_chi_squares(a, b) if moderate else _chi_squares(a, b)
        return _decay(distances, float(self.gamma))


class MaternKernel(_OfDistance):
    """The Matérn kernel, for a smoothness `nu` of 0.5, 1.5 or 2.5.

    With ``r = sqrt(2 nu) ‖x − y‖ / length_scale``, it is ``exp(−r)`` times 1, ``1 + r`` or
    ``1 + r + r² / 3``.
    """

    version = 1
    _positive = ("length_scale",)

    def __init__(self, length_scale: float = 1.0, nu: float = 1.5) -> None:
        self.length_scale = length_scale
        self.nu = nu

    def check(self, X: Any) -> Vectors:
        check_choice("nu", self.nu, (0.5, 1.5, 2.5))
        return super().check(X)

    def block(self, a: Any, b: Any) -> Array:
        r = np.sqrt(squared_distances(a, b)) * (math.sqrt(2 * self.nu) / self.length_scale)
        polynomial: Array = np.polyval([1 / 3, 1, 1][2 - int(self.nu) :], r)
        return polynomial * _decay(r, 1.0)
