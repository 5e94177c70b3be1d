"""From counts to values: count × lam ** (size / 2), also far outside float64's range."""

import math
from typing import NamedTuple

import numpy as np

from numbakern.features.table import Features
from numbakern.runtime.compiled import Parallel, inlined, jit
from numbakern.runtime.threads import thread_count
from numbakern.runtime.types import Array

_PLAIN_RANGE = 200.0  # the log of the largest weight that is used as it is
_VANISHES = -745.0  # exp is 0 below this, and slow to find that out
POWERS = np.arange(512) / 2  # the exponents whose powers are looked up


class Weighted(NamedTuple):
    """A feature's true value is its entry in `values` times ``lam ** (shift / 2)``."""

    values: Array  # per entry
    shifts: Array  # per sample; 0 unless the sample's weights are extreme
    totals: Array  # per sample: the sum of its values, or of their squares


def weigh(features: Features, amounts: Array, lam: float, dot: bool, normalize: bool) -> Weighted:
    """Weigh `amounts`. With `dot` and `normalize`, each sample's values get unit length."""
    samples = len(features.starts) - 1
    out = Weighted(np.empty(len(amounts)), np.zeros(samples), np.empty(samples))
    with np.errstate(over="ignore"):
        powers = lam**POWERS
    edges = lane_edges(features.starts)
    _weigh(len(edges) - 1, edges, features, amounts, lam, powers, dot, normalize, out)
    return out


def lane_edges(starts: Array) -> Array:
    """Split samples into one range per thread, with about as many entries in each."""
    lanes = min(thread_count(), starts[-1] // 2**15 + 1)
    edges: Array = np.searchsorted(starts, np.arange(lanes + 1) * starts[-1] // lanes)
    edges[-1] = len(starts) - 1
    return edges


@Parallel
@jit
def _weigh(
    lane: int,
    edges: Array,
    features: Features,
    amounts: Array,
    lam: float,
    powers: Array,
    dot: bool,
    normalize: bool,
    out: Weighted,
) -> None:
    for sample in range(edges[lane], edges[lane + 1]):
        start, stop = features.starts[sample], features.starts[sample + 1]
        sizes, counts, values = (
            features.sizes[start:stop],
            amounts[start:stop],
            out.values[start:stop],
        )
        shift = _shift(sizes, lam) if normalize else 0.0
        total, peak = 0.0, 0.0
        for i in range(len(values)):
            # Subtracting sizes is exact, where subtracting their log weights is not.
            value = counts[i] if lam == 1 else counts[i] * power(lam, powers, sizes[i] - shift)
            values[i] = value
            total += value * value if dot else value
            peak = max(peak, value)
        if dot and normalize and peak > 0:
            _to_unit_length(values, peak)
            total = 1.0 if peak < np.inf else peak
        out.shifts[sample], out.totals[sample] = shift, total


@inlined
def power(lam: float, powers: Array, size: float) -> float:
    """``lam ** (size / 2)``, given ``lam ** POWERS``."""
    if 0 <= size < len(powers) and size == np.int64(size):
        return powers[np.uint64(size)]  # type: ignore[no-any-return]
    exponent = size * math.log(lam) / 2
    return math.exp(exponent) if exponent > _VANISHES else 0.0


@inlined
def _shift(sizes: Array, lam: float) -> float:
    """The size of the heaviest feature, if its weight is extreme."""
    if lam == 1 or len(sizes) == 0:
        return 0.0
    heaviest = sizes[0]
    for size in sizes:
        heaviest = max(heaviest, size) if lam > 1 else min(heaviest, size)
    return heaviest if abs(heaviest * math.log(lam) / 2) > _PLAIN_RANGE else 0.0


@inlined
def _to_unit_length(values: Array, peak: float) -> None:
    squares, shrink = 0.0, 1 / peak  # the squares themselves might overflow
    for value in values:
        squares += (value * shrink) ** 2
    factor = shrink / math.sqrt(squares)
    for i in range(len(values)):
        values[i] *= factor
