"""``K @ v`` as ``F @ (G.T @ v)``, where the kernel is a dot product of features."""

from typing import Any, Self

import numpy as np

from numbakern.kernel import Kernel, check_finite
from numbakern.matrix.preparing import Axis, Preparer
from numbakern.runtime.types import Array

_SHARE = 0.15  # of the prepared samples' budget: for the columns' keys, and for G.T @ v


class Factors:
    """One numbering of the feature columns of all batches, which themselves stream past."""

    def __init__(
        self, kernel: Kernel, preparer: Preparer, places: dict[Axis, list[Array]], width: int
    ) -> None:
        self._kernel, self._preparer, self._places, self._width = kernel, preparer, places, width

    @classmethod
    def of(cls, kernel: Kernel, preparer: Preparer, axes: tuple[Axis, Axis]) -> Self | None:
        """None if the kernel has no such features, or if their keys exceed the budget."""
        keys: dict[Axis, list[Array]] = {axis: [] for axis in axes}
        room = _SHARE * preparer.budget
        for axis, own in keys.items():
            for strip in axis.whole_strips():
                columns = kernel._feature_columns(preparer.get(strip))
                if columns is None or (room := room - columns[0].nbytes) < 0:
                    return None
                own.append(columns[0])
        if not all(keys.values()):
            return None
        merged = np.sort(np.concatenate([batch for own in keys.values() for batch in own]))
        merged = np.append(merged[:1], merged[1:][merged[1:] != merged[:-1]])
        places = {axis: [merged.searchsorted(batch) for batch in own] for axis, own in keys.items()}
        return cls(kernel, preparer, places, len(merged))

    def multiply(self, vectors: Array, source: Axis, target: Axis) -> Array:
        out = np.empty((len(target.samples), vectors.shape[1]))
        step = max(1, int(_SHARE * self._preparer.budget / (8 * self._width + 8)))
        for first in range(0, vectors.shape[1], step):
            chosen = slice(first, first + step)
            weights = np.zeros((self._width, vectors[:, chosen].shape[1]))
            for rows, places, features in self._batches(source):
                weights[places] += features.T @ vectors[rows, chosen]
            for rows, places, features in self._batches(target):
                out[rows, chosen] = features @ weights[places]
        return check_finite(out, self._kernel) if np.isfinite(vectors).all() else out

    def _batches(self, axis: Axis) -> Any:
        for strip, places in zip(axis.whole_strips(), self._places[axis], strict=True):
            columns = self._kernel._feature_columns(self._preparer.get(strip))
            assert columns is not None
            yield strip.place, places, columns[1]
