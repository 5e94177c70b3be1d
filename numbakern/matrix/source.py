"""Where a lazy matrix gets its numbers. Every accessor goes through `Source.block`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from numbakern.runtime.progress import progress
from numbakern.runtime.types import Array
from numbakern.samples import BATCH

DEFAULT_MEMORY = "1GB"
_PANEL_SHARE = 0.08  # of the budget; arithmetic on a panel makes a few copies of it
_PAIRS = 64


class Source(ABC):
    shape: tuple[int, int]
    dtype: np.dtype[Any]
    description: str
    symmetric = False  # known to be, exactly
    budget = 10**9
    parents: Sequence["Source"] = ()

    @abstractmethod
    def block(self, rows: Array, columns: Array) -> Array:
        """A new array of the entries at ascending, distinct, valid rows and columns."""

    def edges(self, axis: int) -> list[int]:
        """Where the tiles start and end."""
        if self.parents:
            return self.parents[0].edges(axis)
        return [*range(0, self.shape[axis], BATCH), self.shape[axis]]

    def diagonal(self) -> Array:
        along = np.arange(min(self.shape))
        return self.entries(along, along)

    def self_similarities(self, axis: int) -> Array:
        """k(x, x) for the samples of the rows, or of the columns."""
        if not self._is_of_one_set:
            raise ValueError(
                "a matrix that is not symmetric does not hold its samples' self-similarities; "
                "pass them to `normalize`, or normalise the kernel"
            )
        return self.diagonal()

    def among_columns(self) -> "Source":
        """The square matrix of the columns' samples."""
        if not self._is_of_one_set:
            raise ValueError(
                "the matrix is not symmetric; to centre test rows, pass the training one as `train`"
            )
        return self

    @cached_property
    def _is_of_one_set(self) -> bool:
        """Test rows can make a square by chance, but then a sample of it is not symmetric."""
        if self.symmetric or self.shape[0] != self.shape[1] or not self.shape[0]:
            return self.shape[0] == self.shape[1]
        probed = np.unique(np.linspace(0, self.shape[0] - 1, 64).astype(np.int64))
        block = self.block(probed, probed)
        return bool(np.abs(block - block.T).max() <= 1e-5 * np.abs(block).max())

    def entries(self, rows: Array, columns: Array) -> Array:
        """The entries at any pairs of a row and a column."""
        out = np.empty(len(rows), self.dtype)
        order = np.lexsort((rows, columns // BATCH, rows // BATCH))
        # Scattered pairs go a few at a time, since a block holds every row with every column.
        area = len(np.unique(rows)) * len(np.unique(columns))
        step = max(len(rows), 1) if area <= 16 * len(rows) else _PAIRS
        for start in range(0, len(rows), step):
            chosen = order[start : start + step]
            own_rows, i = np.unique(rows[chosen], return_inverse=True)
            own_columns, j = np.unique(columns[chosen], return_inverse=True)
            out[chosen] = self.block(own_rows, own_columns)[i, j]
        return out

    def spans(self) -> list[tuple[slice, slice]]:
        """Groups of whole tiles, within the budget, that cover the matrix or its upper triangle."""
        area = _PANEL_SHARE * self.budget / 8
        side = math.sqrt(area)
        rows = _group(self.edges(0), side)
        width = area / min(side, max(self.shape[0], 1))
        columns = rows if self.symmetric else _group(self.edges(1), width)
        return [(r, c) for r in rows for c in columns if not self.symmetric or r.start <= c.start]

    def panels(self, label: str) -> Iterator[tuple[slice, slice, Array]]:
        """The whole matrix, a piece at a time. A symmetric one computes each piece once."""
        spans = self.spans()
        with progress(label, len(spans)) as advance:
            for rows, columns in spans:
                panel = self.block(*(np.arange(s.start, s.stop) for s in (rows, columns)))
                yield rows, columns, panel
                if self.symmetric and rows != columns:
                    yield columns, rows, panel.T
                advance()

    def multiply(self, vectors: Array, transposed: bool = False) -> Array:
        """``K @ vectors``, or ``K.T @ vectors``, in float64; `vectors` has two dimensions."""
        out = np.zeros((self.shape[transposed], vectors.shape[1]))
        for rows, columns, panel in self.panels("Multiplying"):
            if transposed:
                out[columns] += panel.T @ vectors[rows]
            else:
                out[rows] += panel @ vectors[columns]
        return out


def _group(edges: list[int], size: float) -> list[slice]:
    cuts = [0]
    for start, stop in pairwise(edges):
        if stop - cuts[-1] > size and start > cuts[-1]:
            cuts.append(start)
    return [slice(a, b) for a, b in pairwise([*cuts, edges[-1]]) if a < b]
