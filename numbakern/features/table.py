"""The features of a batch of samples, as extraction leaves them."""

from collections.abc import Hashable, Iterable, Mapping
from typing import NamedTuple, Self

import numpy as np

from numbakern.features.hashing import label_text, text_key
from numbakern.runtime.types import Array


class Features(NamedTuple):
    """Sample ``i`` has the entries ``starts[i]:starts[i + 1]``, whose keys are distinct.

    Counts and sizes are floats because those of unfolded trees can pass 2⁶³.
    """

    starts: Array  # int64
    keys: Array  # uint64
    counts: Array  # float64
    sizes: Array  # float64; a feature weighs lam ** (size / 2)

    @classmethod
    def from_counts(cls, samples: Iterable[Mapping[Hashable, float]]) -> Self:
        """From one mapping per sample, of features (strings, numbers, tuples) to their counts."""
        starts = [0]
        keys: list[int] = []
        counts: list[float] = []
        for sample in samples:
            merged: dict[int, float] = {}
            for feature, count in sample.items():
                if not 0 <= count < np.inf:
                    raise ValueError(f"the feature {feature!r} has the count {count}")
                key = text_key(label_text(feature))
                merged[key] = merged.get(key, 0) + count
            keys += merged
            counts += merged.values()
            starts.append(len(keys))
        sizes = np.zeros(len(keys))
        return cls(np.array(starts), np.array(keys, np.uint64), np.array(counts, float), sizes)

    def owners(self) -> Array:
        """The sample of each entry."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    def to_arrays(self) -> dict[str, Array]:
        """For storing: counts and sizes in the narrowest type that holds them exactly."""
        return self._asdict() | {"counts": _narrow(self.counts), "sizes": _narrow(self.sizes)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], samples: int) -> Self:
        """The inverse of `to_arrays`. Compiled code will trust the result."""
        kinds = zip(cls._fields, (np.int64, np.uint64, float, float), strict=True)
        starts, *entries = (np.asarray(arrays[name], kind) for name, kind in kinds)
        ordered = starts.shape == (samples + 1,) and starts[0] == 0 and (np.diff(starts) >= 0).all()
        if not ordered or any(array.shape != (starts[-1],) for array in entries):
            raise ValueError(f"these arrays are not the features of {samples} samples")
        return cls(starts, *entries)


def _narrow(values: Array) -> Array:
    largest = values.max(initial=0)
    if largest < 2**32:
        narrow = values.astype(np.min_scalar_type(int(largest)))
        if np.array_equal(narrow, values):
            return narrow
    return values
