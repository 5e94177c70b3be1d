"""The features of a batch of samples, as extraction leaves them."""

from collections.abc import Hashable, Iterable, Mapping
from typing import NamedTuple, Self

import numpy as np

from numbakern.features.hashing import label_text, text_key
from numbakern.runtime.types import Array


class Features(NamedTuple):
    """Sample ``i`` has the entries ``starts[i]:starts[i + 1]``, whose keys are distinct.

    Counts and sizes are floats because those of unfolded trees can pass 2⁶³.

    If there are `members`, an entry of negative size is a family (see `families.py`), whose record
    starts at ``members[-1 - size]`` and ends at a 0. It lists each member's size, preceded by minus
    its multiplicity unless that is 1.
    """

    starts: Array  # int64
    keys: Array  # uint64
    counts: Array  # float64
    sizes: Array  # float64; a feature weighs lam ** (size / 2)
    members: Array = np.empty(0)  # float64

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
        """For storing: the floats in the narrowest type that holds them exactly."""
        floats = ("counts", "sizes", "members")
        return self._asdict() | {name: _narrow(getattr(self, name)) for name in floats}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], samples: int) -> Self:
        """The inverse of `to_arrays`. Compiled code will trust the result."""
        kinds = zip(cls._fields, (np.int64, np.uint64, float, float, float), strict=True)
        features = cls(*(np.asarray(arrays[name], kind) for name, kind in kinds))
        if len(features.starts) != samples + 1 or not features._well_formed():
            raise ValueError(f"these arrays are not the features of {samples} samples")
        return features

    def _well_formed(self) -> bool:
        starts, keys, counts, sizes, members = self
        if any(array.ndim != 1 for array in self) or starts[0] != 0 or (np.diff(starts) < 0).any():
            return False
        records_end = not len(members) or (
            members[-1] == 0 and -sizes.min(initial=0) <= len(members)
        )
        return bool(records_end and len(keys) == len(counts) == len(sizes) == starts[-1])


def _narrow(values: Array) -> Array:
    low, high = values.min(initial=0), values.max(initial=0)
    if -(2**31) <= low <= high < 2**31:
        narrow = values.astype(np.min_scalar_type(int(min(low, -1 - high) if low < 0 else high)))
        if np.array_equal(narrow, values):
            return narrow
    return values
