"""Kernels that measure how much two rows have in common, coordinate by coordinate."""

import struct
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np
import scipy.sparse

from numbakern.features.hashing import label_text, text_key
from numbakern.kernel import Extractor, extract_afresh
from numbakern.runtime.checks import check_flag
from numbakern.runtime.compiled import jit
from numbakern.runtime.types import Array
from numbakern.samples import column_names
from numbakern.vector.kernel import VectorKernel
from numbakern.vector.pairwise import CoordinateSum, present_coordinates, shared_coordinates
from numbakern.vector.vectors import Vectors, as_table


@jit
def _minimum(x: float, y: float) -> float:
    return x if x < y else y


@jit
def _half_harmonic(x: float, y: float) -> float:
    return 0.5 * x * (y / (x + y if x + y > 0 else 1.0))


@jit
def _differs(x: float, y: float) -> float:
    return 1.0 if (x < y) | (x > y) else 0.0  # neither holds for NaN


_minima = CoordinateSum(_minimum)
_half_harmonics = CoordinateSum(_half_harmonic)
_mismatches = CoordinateSum(_differs)


class MinMaxKernel(VectorKernel):
    """``Σ min(x, y) / Σ max(x, y)``, on data without negative values: Tanimoto, on bits."""

    version = 1
    _non_negative = True

    def block(self, a: Any, b: Any) -> Array:
        minima: Array = _minima(a, b)
        maxima = a.sum(axis=1)[:, None] + b.sum(axis=1) - minima
        np.divide(minima, maxima, out=minima, where=maxima > 0)
        return minima

    def diagonal(self, a: Any) -> Array:
        return np.sign(a.sum(axis=1))  # type: ignore[no-any-return]


class HadamardKernel(VectorKernel):
    """``Σ a b / (2 (a + b))``, with ``a = abs(x) ** alpha`` and ``b = abs(y) ** alpha``."""

    version = 1
    _positive = ("alpha",)

    def __init__(self, alpha: float = 3) -> None:
        self.alpha = alpha

    def prepare(self, samples: Vectors, extractor: Extractor = extract_afresh) -> Any:
        return abs(samples.floats()) ** float(self.alpha)

    def block(self, a: Any, b: Any) -> Array:
        return _half_harmonics(a, b)

    def diagonal(self, a: Any) -> Array:
        return a.sum(axis=1) / 4  # type: ignore[no-any-return]


class MatchCountKernel(VectorKernel):
    """The number of positions with equal categories; their share, if `return_perc`.

    A sample is a row of strings or numbers. With ``missing="ignore"``, only positions at which
    neither sample has None or NaN count, and the Gram matrix may fail to be positive semidefinite.

    Examples
    --------
    >>> MatchCountKernel()(["red", "S", 1, 2], ["red", "L", 1, 2])
    0.75
    """

    version = 1

    def __init__(self, return_perc: bool = True, missing: str = "raise") -> None:
        self.return_perc = return_perc
        self.missing = missing

    @property
    def positive_semidefinite(self) -> bool:
        return self.missing != "ignore"

    def check(self, X: Any) -> Vectors:
        check_flag("return_perc", self.return_perc)
        first = X[0] if isinstance(X, list) and X else X
        if not isinstance(X, Vectors) and not scipy.sparse.issparse(first):
            X = _as_numbers(X)
        return super().check(X)

    def block(self, a: Any, b: Any) -> Array:
        shared = shared_coordinates(a, b) if self.missing == "ignore" else a.shape[1]
        matches = shared - _mismatches(a, b)
        return matches / np.maximum(shared, 1) if self.return_perc else matches

    def diagonal(self, a: Any) -> Array:
        present = present_coordinates(a)
        return np.sign(present) if self.return_perc else present


def _as_numbers(X: Any) -> Any:
    """A table in which equal numbers stand for equal categories."""
    # As objects, a DataFrame's large integers stay exact beside its floats.
    table = as_table(X.astype(object) if hasattr(X, "iloc") else X, "rows of categories")
    kind = table.dtype.kind
    exact = kind in "bfc" or (
        kind in "iu" and -(2**53) < int(table.min(initial=0)) <= int(table.max(initial=0)) < 2**53
    )
    if exact or table.ndim != 2 or not table.size:
        return table
    return Vectors(np.vectorize(_code, [float])(table.astype(object)), column_names(X))


def _code(category: Any) -> float:
    if category is None or str(category) in ("<NA>", "NaT") or category != category:
        return np.nan
    exact = isinstance(category, Real | np.bool_) and float(category) == category
    return float(category) if exact else _text_code(label_text(category))


@lru_cache(maxsize=2**16)
def _text_code(text: str) -> float:
    """The number that a text spells, or else 60 bits of its hash, as a float far from any data."""
    try:
        if np.isfinite(float(text)) and label_text(float(text)) == text:
            return float(text)
    except ValueError:
        pass
    return float(struct.unpack("<d", struct.pack("<Q", 6 << 60 | text_key(text) >> 4))[0])
