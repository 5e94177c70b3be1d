"""``exp(−rate · distance)`` in one vectorised pass. Inside Numba, ``np.exp`` is scalar."""

import math

import numpy as np

from numbakern.runtime.compiled import jit_sums
from numbakern.runtime.simd import prefer_wide_vectors
from numbakern.runtime.types import Array

_LOG_2 = math.log(2)
_TAYLOR = np.array([1 / math.factorial(power) for power in range(11, -1, -1)])
_SMALLEST = -708.0  # below this the result is no normal number, and becomes 0


@jit_sums
def decay(distances: Array, rate: float) -> None:
    """In place, to 13 digits, for distances that are not negative. NaN stays NaN."""
    prefer_wide_vectors()
    for i in range(len(distances)):
        row = distances[i]
        for j in range(len(row)):
            exponent = -rate * row[j]
            clamped = exponent if exponent > _SMALLEST else _SMALLEST
            halvings = np.rint(clamped * (1 / _LOG_2))
            rest, value = clamped - halvings * _LOG_2, 0.0
            for power in range(len(_TAYLOR)):
                value = value * rest + _TAYLOR[power]
            value *= np.int64((np.int64(np.int32(halvings)) + 1023) << 52).view(np.float64)
            row[j] = value if exponent > _SMALLEST else 0.0 if exponent <= _SMALLEST else exponent
