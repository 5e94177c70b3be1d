"""The kernel contract and its algebra."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable
from itertools import pairwise
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator

from numbakern.runtime.checks import check_integer, check_number
from numbakern.runtime.progress import progress
from numbakern.runtime.threads import thread_map
from numbakern.runtime.types import Array
from numbakern.samples import Samples, Zipped, batch_edges, rereadable
from numbakern.tiling import mirror_upper, place, require_dense, worth_threads

# Called as ``extractor(kernel, samples)`` for the costly, reusable part of preparing. Whoever
# has seen those samples before, such as a cache, answers without running it.
Extractor = Callable[[Any, Any], Any]


def extract_afresh(kernel: Any, samples: Samples) -> Any:
    return kernel.extract(samples)


class UndefinedValuesError(ValueError):
    """The kernel has no usable values on these samples."""


class Batch(NamedTuple):
    """The prepared samples at positions `start` to `stop` of a data set."""

    start: int
    stop: int
    prepared: Any


class Kernel(BaseEstimator, ABC):
    """A similarity between samples: parameters, and three steps that hold no data.

    `prepare` runs once per sample, `block` once per pair of prepared batches, and `diagonal` gives
    self-similarities. A prepared sample depends only on that sample and the parameters.
    """

    #: Part of every cache key. Change it whenever the same input would give other numbers.
    version: Any = None
    __array_ufunc__ = None  # so that ``np.float64(2) * kernel`` reaches `__rmul__`

    @abstractmethod
    def check(self, X: Any) -> Any:
        """Validate the parameters and a data set, and return it as `Samples`."""

    @abstractmethod
    def prepare(self, samples: Any, extractor: Extractor = extract_afresh) -> Any:
        """Turn one batch of samples into arrays, or tuples of them, for the other two steps."""

    @abstractmethod
    def block(self, a: Any, b: Any) -> Array:
        """A new float64 array of every sample in `a` against every sample in `b`."""

    @abstractmethod
    def diagonal(self, a: Any) -> Array:
        """Each sample in `a` against itself."""

    @property
    def positive_semidefinite(self) -> bool:
        """Whether every Gram matrix of this kernel is known to be."""
        return True

    @property
    def _releases_gil(self) -> bool:
        return True

    def _feature_columns(self, a: Any) -> tuple[Array, Any] | None:
        """For a dot product of features: sorted column keys, and the samples × columns matrix."""
        return None

    def __call__(self, x: Any, y: Any) -> float:
        """The kernel's value for two samples."""
        return float(self.gram([x], [y])[0, 0])

    def gram(self, X: Any, Y: Any = None) -> Array:
        """The dense ``len(X) × len(Y)`` matrix of values; `Y` defaults to `X`."""
        rows, columns = check_pair(self, X, Y)
        require_dense(len(rows), len(columns), np.dtype(np.float64))
        out = np.empty((len(rows), len(columns)))
        row_batches = prepare_batches(self, rows)
        column_batches = row_batches if columns is rows else prepare_batches(self, columns)
        return fill_gram(self, row_batches, column_batches, out)

    def __add__(self, other: Kernel) -> Kernel:
        return Sum(self, other) if isinstance(other, Kernel) else NotImplemented

    def __radd__(self, other: int) -> Kernel:
        return self if other == 0 else NotImplemented  # for ``sum(kernels)``

    def __mul__(self, other: Kernel | float) -> Kernel:
        if isinstance(other, Kernel):
            return Product(self, other)
        return Scaled(self, other) if isinstance(other, Real) else NotImplemented

    __rmul__ = __mul__

    def __pow__(self, exponent: int) -> Kernel:
        return Power(self, exponent)

    def __sklearn_clone__(self) -> Self:
        # A kernel has no fitted state to drop, and users' kernels may store parameters freely.
        return copy.deepcopy(self)

    def _identity(self) -> dict[str, Any] | None:
        """All that decides the values, as plain data; None if a change could go unnoticed."""
        kind = type(self)
        version = vars(self).get("version", vars(kind).get("version"))  # never inherited
        if version is None:
            return None
        parameters = {name: plain(value) for name, value in self._parameters().items()}
        if any(value is _UNKNOWN for value in parameters.values()):
            return None
        ours = kind.__module__.startswith("numbakern.")
        name = kind.__name__ if ours else f"{kind.__module__}.{kind.__qualname__}"
        return {"kernel": name, "version": str(version), "parameters": parameters}

    def _parameters(self) -> dict[str, Any]:
        return dict(self.get_params(deep=False))


_UNKNOWN = object()


def plain(value: Any) -> Any:
    """A parameter as JSON data, in which 1, 1.0 and ``np.int64(1)`` are the same."""
    if isinstance(value, Kernel):
        return value._identity() or _UNKNOWN
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return plain(sorted(value.items(), key=repr))
    if isinstance(value, slice):
        return {"slice": plain([value.start, value.stop, value.step])}
    if isinstance(value, list | tuple | range):
        items = [plain(item) for item in value]
        return _UNKNOWN if any(item is _UNKNOWN for item in items) else items
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    return value if value is None or isinstance(value, str | int | float) else _UNKNOWN


def check_pair(kernel: Kernel, X: Any, Y: Any) -> tuple[Samples, Samples]:
    """The samples of the rows and of the columns: one object if the matrix is symmetric."""
    rows = kernel.check(X)
    if Y is None or Y is X:
        return rows, rows
    columns = kernel.check(Y)
    rows.check_comparable(columns)
    return rows, columns


def prepare_batches(
    kernel: Kernel, samples: Samples, extractor: Extractor = extract_afresh
) -> list[Batch]:
    batches = []
    with progress("Preparing samples", len(samples)) as advance:
        for start, stop in pairwise(batch_edges(samples)):
            prepared = kernel.prepare(samples.take(slice(start, stop)), extractor)
            batches.append(Batch(start, stop, prepared))
            advance(stop - start)
    return batches


def compute_tile(kernel: Kernel, a: Any, b: Any) -> Array:
    """A block that is exactly symmetric if both batches are one. It may not be finite."""
    with np.errstate(over="ignore", invalid="ignore"):
        tile = np.ascontiguousarray(kernel.block(a, b), np.float64)
        if a is b:
            mirror_upper(tile)
            np.fill_diagonal(tile, kernel.diagonal(a))
    return tile


def check_finite(values: Array, source: object) -> Array:
    if not np.isfinite(values).all():
        raise UndefinedValuesError(
            f"{source} gives values that are undefined or beyond {values.dtype}. "
            "Normalise the kernel, scale the data or lower the kernel's parameters."
        )
    return values


def fill_gram(kernel: Kernel, rows: list[Batch], columns: list[Batch], out: Array) -> Array:
    """Write all tiles into `out`, computing one triangle if both lists are one."""
    symmetric = rows is columns

    def fill(pair: tuple[Batch, Batch]) -> None:
        a, b = pair
        tile = compute_tile(kernel, a.prepared, b.prepared)
        if not place(tile, out, a.start, b.start, symmetric and a is not b):
            check_finite(out[a.start : a.stop, b.start : b.stop], kernel)

    pairs = [(a, b) for a in rows for b in columns if not symmetric or a.start <= b.start]
    # Neighbours in this order write to different rows, so threads do not fault on the same pages.
    pairs.sort(key=lambda pair: pair[1].start - pair[0].start)
    threaded = kernel._releases_gil and worth_threads(*out.shape)
    with progress("Computing tiles", len(pairs)) as advance:
        thread_map(fill, pairs, threaded=threaded, done=advance)
    return out


def inverse_norms(self_similarities: Array, source: object) -> Array:
    """The factors that normalise; a sample with no self-similarity gets a row of zeros."""
    if (self_similarities < 0).any():
        raise UndefinedValuesError(
            f"{source} cannot be normalised: a sample has the negative self-similarity "
            f"{self_similarities.min():.3g}"
        )
    roots = np.sqrt(check_finite(self_similarities, source), dtype=np.float64)
    return np.divide(1.0, roots, out=np.zeros_like(roots), where=roots > 0)


class Combination(Kernel):
    """A function of other kernels' values, entry by entry."""

    @property
    @abstractmethod
    def _parts(self) -> list[Kernel]: ...

    @abstractmethod
    def _combine(self, *values: Array) -> Array: ...

    @property
    def positive_semidefinite(self) -> bool:
        return all(part.positive_semidefinite for part in self._parts)

    @property
    def _releases_gil(self) -> bool:
        return all(part._releases_gil for part in self._parts)

    def __deepcopy__(self, memo: Any) -> Self:
        # One kernel in two places becomes two, so that setting a parameter changes only one.
        twin = copy.copy(self)
        twin.__dict__.update({name: copy.deepcopy(value) for name, value in vars(self).items()})
        return twin

    def check(self, X: Any) -> Zipped:
        for part in self._parts:
            if not isinstance(part, Kernel):
                raise TypeError(f"{type(self).__name__} combines kernels, not {part!r}")
        own = X.parts if isinstance(X, Zipped) else [self._select(X)] * len(self._parts)
        return Zipped([part.check(x) for part, x in zip(self._parts, own, strict=True)])

    def _select(self, X: Any) -> Any:
        """What the parts are given of a data set."""
        return rereadable(X)

    def prepare(self, samples: Zipped, extractor: Extractor = extract_afresh) -> Any:
        parts = zip(self._parts, samples.parts, strict=True)
        return tuple(part.prepare(own, extractor) for part, own in parts)

    def block(self, a: Any, b: Any) -> Array:
        return self._combine(*(k.block(x, y) for k, x, y in zip(self._parts, a, b, strict=True)))

    def diagonal(self, a: Any) -> Array:
        return self._combine(*(k.diagonal(x) for k, x in zip(self._parts, a, strict=True)))


class _Binary(Combination):
    def __init__(self, k1: Kernel, k2: Kernel) -> None:
        self.k1 = k1
        self.k2 = k2

    @property
    def _parts(self) -> list[Kernel]:
        return [self.k1, self.k2]


class Sum(_Binary):
    """``k1 + k2``."""

    version = 1

    def _combine(self, *values: Array) -> Array:
        return np.add(values[0], values[1])


class Product(_Binary):
    """``k1 * k2``."""

    version = 1

    def _combine(self, *values: Array) -> Array:
        return np.multiply(values[0], values[1])


class Wrapper(Combination):
    """A function of one kernel."""

    kernel: Kernel

    @property
    def _parts(self) -> list[Kernel]:
        return [self.kernel]

    def _combine(self, *values: Array) -> Array:
        return values[0]


class Scaled(Wrapper):
    """``factor * kernel``."""

    version = 1

    def __init__(self, kernel: Kernel, factor: float) -> None:
        self.kernel = kernel
        self.factor = factor

    @property
    def positive_semidefinite(self) -> bool:
        return self.factor >= 0 and self.kernel.positive_semidefinite

    def check(self, X: Any) -> Zipped:
        check_number("factor", self.factor)
        return super().check(X)

    def _combine(self, *values: Array) -> Array:
        return values[0] * float(self.factor)


class Power(Wrapper):
    """``kernel ** exponent``, for a whole exponent: others need not give a kernel."""

    version = 1

    def __init__(self, kernel: Kernel, exponent: int) -> None:
        self.kernel = kernel
        self.exponent = exponent

    def check(self, X: Any) -> Zipped:
        check_integer("exponent", self.exponent, low=1)
        return super().check(X)

    def _combine(self, *values: Array) -> Array:
        return values[0] ** int(self.exponent)


class Normalized(Wrapper):
    """``k(x, y) / sqrt(k(x, x) k(y, y))``, and 0 for a sample whose self-similarity is 0."""

    version = 1

    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel

    def prepare(self, samples: Zipped, extractor: Extractor = extract_afresh) -> Any:
        (inner,) = super().prepare(samples, extractor)
        return inner, inverse_norms(self.kernel.diagonal(inner), self.kernel)

    def block(self, a: Any, b: Any) -> Array:
        tile = self.kernel.block(a[0], b[0])
        tile *= a[1][:, None]
        tile *= b[1]
        return tile

    def diagonal(self, a: Any) -> Array:
        return np.where(a[1] > 0, 1.0, 0.0)
