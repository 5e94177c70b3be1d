"""`KernelSet`: several Gram matrices of the same samples."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self, overload

import numpy as np

from numbakern.matrix.derived import EntrywiseProduct
from numbakern.matrix.matrix import KernelMatrix, KernelMatrixPrecomputed
from numbakern.matrix.operations import cosines, linear_combination
from numbakern.runtime.summary import html_table
from numbakern.runtime.types import Array
from numbakern.samples import rereadable


class KernelSet(Sequence[KernelMatrix]):
    """An ordered collection of lazy matrices of one shape.

    Parameters
    ----------
    members : iterable of kernels, functions, `KernelMatrix` objects or arrays
    name : str, optional
    **options
        `cache`, `dtype` and `memory` for each member that is given as a kernel or a function.

    Examples
    --------
    >>> from numbakern import LinearKernel, PolyKernel
    >>> KernelSet([LinearKernel(), PolyKernel(2)]).attach_to([[1], [2]]).sum().full
    array([[ 5., 11.],
           [11., 29.]])
    """

    def __init__(
        self, members: Iterable[Any] = (), name: str | None = None, **options: Any
    ) -> None:
        self.name, self._options = name, options
        self._members: list[KernelMatrix] = []
        self._samples: tuple[Any, Any] | None = None
        self.extend(members)

    def append(self, member: Any) -> None:
        """Add a member. A kernel is attached to the set's samples, if it has any."""
        if not isinstance(member, KernelMatrix):
            given = not callable(member)
            member = (
                KernelMatrixPrecomputed(member) if given else KernelMatrix(member, **self._options)
            )
        if member._attached is None and self._samples is not None:
            member = _attached(member, *self._samples)
        shapes = {K.shape for K in (*self._members, member) if K._attached is not None}
        if len(shapes) > 1:
            raise ValueError(f"{member!r} does not have the shape of the set's other matrices")
        self._members.append(member)

    def extend(self, members: Iterable[Any]) -> None:
        for member in list(members):
            self.append(member)

    def __len__(self) -> int:
        return len(self._members)

    def __iter__(self) -> Iterator[KernelMatrix]:
        return iter(self._members)

    @overload
    def __getitem__(self, key: int) -> KernelMatrix: ...
    @overload
    def __getitem__(self, key: slice) -> Self: ...
    def __getitem__(self, key: int | slice) -> KernelMatrix | Self:
        return self._members[key] if isinstance(key, int | np.integer) else self.take(key)

    def take(self, positions: Any) -> Self:
        """A set of the members at these positions."""
        subset = copy.copy(self)
        subset._members = [self._members[i] for i in np.atleast_1d(np.arange(len(self))[positions])]
        return subset

    def filter(self, **attrs: Any) -> Self:
        """The members whose `attrs` have these values; a function in place of one tests it."""

        def passes(value: Any, wanted: Any) -> bool:
            return bool(wanted(value) if callable(wanted) else np.array_equal(value, wanted))

        return self.take(
            [
                position
                for position, K in enumerate(self)
                if all(name in K.attrs and passes(K.attrs[name], attrs[name]) for name in attrs)
            ]
        )

    def attach_to(self, X: Any, Y: Any = None) -> Self:
        """Bind every member to these samples. Matrices that you passed in stay as they are."""
        X, Y = rereadable(X), rereadable(Y)
        self._members = [_attached(member, X, Y) for member in self]
        self._samples = X, Y
        return self

    def similarity(self, centered: bool = True) -> Array:
        """The alignment of every member with every other."""
        return cosines(self._nonempty(), centered)[0]

    def sum(self) -> KernelMatrix:
        return self._combine(np.ones(len(self)))

    def product(self) -> KernelMatrix:
        """Entry by entry."""
        return KernelMatrix._of(EntrywiseProduct(*(K._source for K in self._nonempty())))

    def average(self, weights: Any = None) -> KernelMatrix:
        """The mean, or the weighted mean: the weights are scaled to add up to 1."""
        weights = np.ones(len(self._nonempty())) if weights is None else np.asarray(weights, float)
        if (weights < 0).any() or not weights.any():
            raise ValueError("the weights of an average must not be negative, or all 0")
        return self._combine(weights / weights.sum())

    def _combine(self, weights: Array) -> KernelMatrix:
        return linear_combination(self._nonempty(), weights)  # type: ignore[no-any-return]

    def _nonempty(self) -> list[KernelMatrix]:
        if not self._members:
            raise ValueError("the set is empty")
        return self._members

    def __repr__(self) -> str:
        title = " ".join(filter(None, [type(self).__name__, self.name]))
        return "\n  ".join([f"<{title} of {len(self)}>", *map(repr, self)])

    def _repr_html_(self) -> str:
        title = " ".join(filter(None, [type(self).__name__, self.name]))
        return html_table(f"{title} of {len(self)}", enumerate(K.name for K in self))


def _attached(member: KernelMatrix, X: Any, Y: Any) -> KernelMatrix:
    own = copy.copy(member)
    own.attrs = dict(member.attrs)
    return own.attach_to(X, Y)
