"""Matrices that are entrywise functions of others."""

import operator
from functools import cached_property, reduce

import numpy as np

from numbakern.kernel import check_finite, inverse_norms
from numbakern.matrix.source import Source
from numbakern.runtime.types import Array


class Derived(Source):
    def __init__(self, *parents: Source) -> None:
        for other in parents[1:]:
            if other.shape != parents[0].shape:
                raise ValueError(f"the shapes {parents[0].shape} and {other.shape} differ")
        self.parents = parents
        self.shape = parents[0].shape
        self.dtype = np.result_type(*(parent.dtype for parent in parents))
        self.symmetric = all(parent.symmetric for parent in parents)
        self.budget = min(parent.budget for parent in parents)

    def _finish(self, values: Array) -> Array:
        return check_finite(values.astype(self.dtype, copy=False), "this combination of matrices")


class WeightedSum(Derived):
    """``constant + Σ weight · matrix``."""

    def __init__(self, parents: list[Source], weights: list[float], constant: float = 0.0) -> None:
        super().__init__(*parents)
        self._weights, self._constant = weights, constant

    @property
    def description(self) -> str:  # type: ignore[override]
        terms = [f"{w:g} * {parent.description}" for w, parent in self._terms]
        return f"({' + '.join(terms + [f'{self._constant:g}'] * bool(self._constant))})"

    @property
    def _terms(self) -> list[tuple[float, Source]]:
        return list(zip(self._weights, self.parents, strict=True))

    def block(self, rows: Array, columns: Array) -> Array:
        total = np.full((len(rows), len(columns)), self._constant, self.dtype)
        for weight, parent in self._terms:
            if weight:
                block = parent.block(rows, columns).astype(self.dtype, copy=False)
                block *= weight
                total += block
        return self._finish(total)

    def diagonal(self) -> Array:
        diagonals = [parent.diagonal() for parent in self.parents]
        return self._finish(np.dot(self._weights, diagonals) + self._constant)

    def self_similarities(self, axis: int) -> Array:
        return np.add(sum(w * p.self_similarities(axis) for w, p in self._terms), self._constant)

    def among_columns(self) -> Source:
        return WeightedSum([p.among_columns() for p in self.parents], self._weights, self._constant)

    def multiply(self, vectors: Array, transposed: bool = False) -> Array:
        products = sum(w * parent.multiply(vectors, transposed) for w, parent in self._terms)
        return products + self._constant * vectors.sum(axis=0)  # type: ignore[no-any-return]


class EntrywiseProduct(Derived):
    @property
    def description(self) -> str:  # type: ignore[override]
        return " * ".join(parent.description for parent in self.parents)

    def block(self, rows: Array, columns: Array) -> Array:
        return self._finish(reduce(operator.mul, (p.block(rows, columns) for p in self.parents)))

    def diagonal(self) -> Array:
        return self._finish(reduce(operator.mul, (p.diagonal() for p in self.parents)))

    def self_similarities(self, axis: int) -> Array:
        return reduce(operator.mul, (p.self_similarities(axis) for p in self.parents))

    def among_columns(self) -> Source:
        return EntrywiseProduct(*(parent.among_columns() for parent in self.parents))


class Normalised(Derived):
    def __init__(self, parent: Source, given: tuple[Array, Array] | None = None) -> None:
        super().__init__(parent)
        self._given = given
        self.symmetric = parent.symmetric and (given is None or np.array_equal(*given))
        self.description = f"normalized({parent.description})"

    @cached_property
    def _factors(self) -> list[Array]:
        own = self._given or [self.parents[0].self_similarities(axis) for axis in (0, 1)]
        return [inverse_norms(values, self.parents[0].description) for values in own]

    def block(self, rows: Array, columns: Array) -> Array:
        block = self.parents[0].block(rows, columns)
        step = 2**18 // len(columns) + 1  # no second matrix for the factors
        for start in range(0, len(rows), step):
            part = slice(start, start + step)
            block[part] *= np.outer(self._factors[0][rows[part]], self._factors[1][columns])
        return block

    def diagonal(self) -> Array:
        size = min(self.shape)
        factors = self._factors[0][:size] * self._factors[1][:size]
        return self._finish(self.parents[0].diagonal() * factors)

    def self_similarities(self, axis: int) -> Array:
        return np.sign(self._factors[axis])

    def among_columns(self) -> Source:
        return self if self.symmetric else Normalised(self.parents[0].among_columns())

    def multiply(self, vectors: Array, transposed: bool = False) -> Array:
        inner, outer = self._factors[not transposed], self._factors[transposed]
        return outer[:, None] * self.parents[0].multiply(inner[:, None] * vectors, transposed)


class Centred(Derived):
    """The kernel after the mean of the training samples is subtracted in feature space."""

    def __init__(self, parent: Source, train: Source) -> None:
        super().__init__(parent)
        if train.shape != (parent.shape[1],) * 2:
            raise ValueError(
                f"the training matrix is {train.shape}, but this one has {parent.shape[1]} columns"
            )
        self._train = train
        self.symmetric = parent.symmetric and train is parent
        self.description = f"centered({parent.description})"

    @cached_property
    def _shifts(self) -> tuple[Array, Array]:
        """What to subtract from each row and from each column."""
        mean = np.full((self.shape[1], 1), 1 / max(self.shape[1], 1))
        by_row = self.parents[0].multiply(mean)[:, 0]
        by_column = by_row if self.symmetric else self._train.multiply(mean, transposed=True)[:, 0]
        half = by_column @ mean[:, 0] / 2
        return by_row - half, by_column - half

    def block(self, rows: Array, columns: Array) -> Array:
        by_row, by_column = self._shifts
        block = self.parents[0].block(rows, columns)
        step = 2**18 // len(columns) + 1
        for start in range(0, len(rows), step):
            part = slice(start, start + step)
            block[part] -= np.add.outer(by_row[rows[part]], by_column[columns])
        return block

    def diagonal(self) -> Array:
        size = min(self.shape)
        shifts = self._shifts[0][:size] + self._shifts[1][:size]
        return self._finish(self.parents[0].diagonal() - shifts)

    def self_similarities(self, axis: int) -> Array:
        own = (self.parents[0], self._train)[axis].self_similarities(0)
        centred = own - 2 * self._shifts[axis]
        at_the_mean = np.abs(centred) <= 16 * np.finfo(self.dtype).eps * np.abs(own)
        return np.where(at_the_mean, 0.0, centred)

    def among_columns(self) -> Source:
        return Centred(self._train, self._train)

    def multiply(self, vectors: Array, transposed: bool = False) -> Array:
        inner, outer = self._shifts[not transposed], self._shifts[transposed]
        product = self.parents[0].multiply(vectors, transposed)
        return product - np.outer(outer, vectors.sum(axis=0)) - inner @ vectors  # type: ignore[no-any-return]
