"""The compiled steps of the C-SVM solver.

The dual, with signed coefficients β = yα: maximise y·β − β·Kβ / 2, where Σβ = 0 and each β lies
in its box. A sample outside the training set has an empty box, so no submatrix is copied, and
its gradient y − Kβ gives its prediction.

Each round chooses a working set, and optimises it in the processor's cache by SMO with
second-order pair selection (Fan, Chen and Lin, 2005), in float32. The gradient of all samples is
then updated in float64, so rounding does not build up from round to round.
"""

from typing import Any, NamedTuple

import numpy as np

from numbakern.runtime.compiled import inlined, jit_sums
from numbakern.runtime.memory import aligned_zeros
from numbakern.runtime.types import Array

LARGEST_SET = 4096
_INDEX = np.int32(LARGEST_SET - 1)
_BLOCKED = np.float32(-1e30)
_FLAT = np.float32(1e-12)  # the curvature between duplicates, on a matrix scaled to about 1
_OUT, _KEPT, _NEW = range(3)
_PAD = 32  # loops run over whole vectors


class Dual(NamedTuple):
    """One entry per sample."""

    beta: Array
    gradient: Array
    low: Array
    high: Array


class Workspace(NamedTuple):
    """The working set, compactly."""

    members: Array
    beta: Array
    gradient: Array
    diagonal: Array
    rise: Array  # 0 where β can rise, and otherwise a penalty that rules it out
    fall: Array
    loaded: Array
    matrix: Array  # the members' rows, gathered when first used
    scores: Array  # by sample
    chosen: Array  # by sample


def new_workspace(samples: int, largest: int) -> Workspace:
    size = -(-min(samples, largest) // _PAD) * _PAD
    gradient, diagonal, rise, fall = aligned_zeros(4 * size, np.float32).reshape(4, size)
    return Workspace(
        np.empty(min(samples, largest), np.uint32),
        np.empty(size),
        gradient,
        diagonal,
        rise,
        fall,
        np.empty(size, bool),
        np.empty(size * size, np.float32),
        np.empty(samples, np.float32),
        np.zeros(samples, np.uint8),
    )


@jit_sums
def extremes(dual: Dual) -> tuple[float, float]:
    """The largest gradient that can rise and the smallest that can fall; equal at the optimum."""
    top, bottom = -np.inf, np.inf
    for i in range(len(dual.beta)):
        top = max(top, dual.gradient[i] if dual.beta[i] < dual.high[i] else -np.inf)
        bottom = min(bottom, dual.gradient[i] if dual.beta[i] > dual.low[i] else np.inf)
    return top, bottom


@jit_sums
def choose(dual: Dual, work: Workspace, top: float, bottom: float) -> int:
    """Fill `work.members` with the free samples and the worst violators, and return how many."""
    beta, chosen, scores, room = dual.beta, work.chosen, work.scores, len(work.members)
    free = 0
    for i in range(len(beta)):
        free += (dual.low[i] < beta[i]) & (beta[i] < dual.high[i])
    quota = min(32 + free // 20, max(room // 4, 1))
    crowded = free + 2 * quota > room and room < len(beta)
    if crowded:
        quota = room // 4
    for i in range(len(beta)):
        # Where the free ones do not fit, the last newcomers stay: all-new sets would zigzag.
        stays = chosen[i] == _NEW if crowded else (dual.low[i] < beta[i]) & (beta[i] < dual.high[i])
        chosen[i] = _KEPT if stays else _OUT
    for sign, bound, far in ((1.0, dual.high, bottom), (-1.0, dual.low, top)):
        scale = sign / (top - bottom)
        for i in range(len(beta)):
            movable = (beta[i] != bound[i]) & (chosen[i] == _OUT)
            scores[i] = (dual.gradient[i] - far) * scale if movable else _BLOCKED
        _mark_best(scores, quota, chosen)
    size = 0
    for i in range(len(beta)):
        if chosen[i] != _OUT:
            work.members[size] = i
            size += 1
    return size


@jit_sums
def _mark_best(scores: Array, quota: int, chosen: Array) -> None:
    """Mark up to `quota` of the highest scores, which are at most 1, by bisecting a threshold."""
    low, high, above = np.float32(-1), np.float32(1.001), 0
    for _ in range(14):
        middle, count = (low + high) / np.float32(2), np.int32(0)
        for i in range(len(scores)):
            count = np.int32(count + (scores[i] > middle))
        if count > quota:
            low = middle
        else:
            high, above = middle, int(count)
    for i in range(len(scores)):
        if scores[i] > low and (scores[i] > high or above < quota):
            above += scores[i] <= high
            chosen[i] = _NEW


@jit_sums
def optimise(
    rows: Array, slots: Array, dual: Dual, work: Workspace, size: int, gap: float, tol: float
) -> int:
    """Narrow the working set's gap to a part of the whole `gap`; return the number of steps.

    Member ``t`` has the kernel row ``rows[slots[t]]``.
    """
    target, limit = max(0.9 * tol, 0.15 * gap), 20 * size
    width = -(-size // _PAD) * _PAD
    members, gradient = work.members[:size], work.gradient[:width]
    offset = dual.gradient[members[0]]  # only differences matter, and small ones round less
    for t in range(width):
        work.loaded[t], work.rise[t], work.fall[t] = False, _BLOCKED, _BLOCKED
        gradient[t], work.diagonal[t] = 0, 1
    for t, sample in enumerate(members):
        gradient[t], work.diagonal[t] = dual.gradient[sample] - offset, rows[slots[t], sample]
        _set(work, dual, t, dual.beta[sample])

    i = _step_and_pick(
        gradient, work.diagonal, work.diagonal, np.float32(0), work.rise, gradient[0]
    )
    steps = 0
    while steps < limit and work.rise[i] == 0:
        row_i = work.matrix[i * width : (i + 1) * width]
        _load(work, i, rows[slots[i]], members, row_i)
        j, left = _pick_partner(gradient, row_i, work.diagonal, work.fall, i)
        if left <= 0 or (left < target and steps):
            break
        row_j = work.matrix[j * width : (j + 1) * width]
        _load(work, j, rows[slots[j]], members, row_j)
        curvature = max(np.float64(row_i[i]) + row_j[j] - 2.0 * row_i[j], _FLAT)
        high, low = dual.high[members[i]], dual.low[members[j]]
        room_i, room_j = high - work.beta[i], work.beta[j] - low
        step = min((gradient[i] - gradient[j]) / curvature, room_i, room_j)
        _set(work, dual, i, high if step == room_i else work.beta[i] + step)
        _set(work, dual, j, low if step == room_j else work.beta[j] - step)
        i = _step_and_pick(gradient, row_i, row_j, np.float32(step), work.rise, gradient[i])
        steps += 1

    for t, sample in enumerate(members):
        change, row = work.beta[t] - dual.beta[sample], rows[slots[t]]
        if change != 0:
            dual.beta[sample] = work.beta[t]
            for other in range(len(row)):
                dual.gradient[other] -= change * row[other]
    return steps


@inlined
def _set(work: Workspace, dual: Dual, t: int, beta: float) -> None:
    work.beta[t] = beta
    work.rise[t] = 0 if beta < dual.high[work.members[t]] else _BLOCKED
    work.fall[t] = 0 if beta > dual.low[work.members[t]] else _BLOCKED


@inlined
def _load(work: Workspace, t: int, row: Array, members: Array, compact: Array) -> None:
    if not work.loaded[t]:
        work.loaded[t] = True
        for other in range(len(members)):
            compact[other] = row[members[other]]
        for other in range(len(members), len(compact)):
            compact[other] = 0


@inlined
def _ranked(score: Any, position: int) -> Any:
    """An integer that orders like the score and ends in the position, so that argmax vectorises."""
    bits = np.float32(score).view(np.int32)
    ordered = np.int32(bits ^ (bits >> 31) & 0x7FFFFFFF)
    return np.int32(ordered & ~_INDEX | position)


@inlined
def _step_and_pick(
    gradient: Array, row_i: Array, row_j: Array, step: Any, rise: Array, near: Any
) -> int:
    """Apply a step, and return the member with the largest gradient that can rise."""
    best = np.int32(-(2**31))
    for t in range(len(gradient)):
        gradient[t] = moved = gradient[t] - step * (row_i[t] - row_j[t])
        best = max(best, _ranked(moved - near + rise[t], t))
    return best & _INDEX  # type: ignore[return-value]


@inlined
def _pick_partner(
    gradient: Array, row_i: Array, diagonal: Array, fall: Array, i: int
) -> tuple[int, float]:
    """The member whose fall, against the rise of `i`, gains most; and the gap."""
    top, own, zero = gradient[i], row_i[i], np.float32(0)
    best, widest = np.int32(-1), np.int32(0)
    for t in range(len(gradient)):
        slope = max(top - gradient[t] + fall[t], zero)
        curvature = max(own + diagonal[t] - (row_i[t] + row_i[t]), _FLAT)
        gain = np.float32(slope * slope / curvature).view(np.int32)
        best = max(best, np.int32(gain & ~_INDEX | t))
        widest = max(widest, np.float32(slope).view(np.int32))
    return best & _INDEX, np.int32(widest).view(np.float32) if best > _INDEX else zero  # type: ignore[return-value]


@jit_sums
def solve_in_memory(K: Array, dual: Dual, work: Workspace, tol: float) -> int:
    """Run rounds until the gap is below `tol`, or for about 0.1 s. Returns the number of steps."""
    steps = effort = 0
    while effort < 2**28:
        top, bottom = extremes(dual)
        if top - bottom < tol:
            break
        size = choose(dual, work, top, bottom)
        taken = optimise(K, work.members, dual, work, size, top - bottom, tol)
        steps += taken
        effort += size * (taken + len(K))
    return steps
