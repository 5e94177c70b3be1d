"""An exact C-SVM on a Gram matrix in memory, or on a lazy one through a bounded row cache."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

import numbakern.learn.smo as smo
from numbakern.kernel import check_finite
from numbakern.matrix.matrix import KernelMatrix
from numbakern.runtime.memory import parse_bytes
from numbakern.runtime.threads import stop_if_cancelled
from numbakern.runtime.types import Array
from numbakern.tiling import place, require_dense

MAX_STEPS = 30_000_000  # for one value of C; a few seconds where few samples are free


def scale_of(diagonal: Array) -> float:
    """The power of two that brings typical entries to about 1, and all into float32's range."""
    sizes = np.abs(diagonal[np.abs(diagonal) > 1e-300], dtype=float)
    return (
        float(2.0 ** -np.round(np.log2(max(np.median(sizes), sizes.max() / 1e30))))
        if len(sizes)
        else 1.0
    )


class DenseRows:
    """A whole Gram matrix, as the solver reads it. Threads can share one."""

    def __init__(self, rows: Array, scale: float) -> None:
        """`rows` is the matrix times `scale`, in float32."""
        self._rows, self.scale = rows, scale
        self.largest_set = smo.LARGEST_SET

    @classmethod
    def of(cls, K: KernelMatrix) -> Self:
        require_dense(*K.shape, np.dtype(np.float32))
        rows, scale, symmetric = np.empty(K.shape, np.float32), 0.0, K._source.symmetric
        for down, across, panel in K._source.panels("Gram matrix"):
            if symmetric and down.start > across.start:
                continue  # `place` has mirrored it, much faster than NumPy transposes
            # From the first panel: asking for the diagonal would prepare samples of a warm cache.
            scale = scale or scale_of(panel.diagonal())
            with np.errstate(over="ignore"):
                scaled = panel if scale == 1 else panel * np.float64(scale)
            place(scaled, rows, down.start, across.start, symmetric and down != across)
        check_finite(rows.diagonal(), K.name)
        return cls(rows, scale)

    def advance(self, dual: smo.Dual, work: smo.Workspace, tol: float) -> int:
        return smo.solve_in_memory(self._rows, dual, work, tol)


class CachedRows:
    """The most recently used rows of a lazy matrix, within `budget` bytes."""

    def __init__(self, K: KernelMatrix, budget: float) -> None:
        self._K = K
        self.scale = scale_of(K.diagonal())
        count = int(np.clip(budget // (4 * len(K)), 8, max(len(K), 8)))
        self.largest_set = min(count, smo.LARGEST_SET)
        self._rows = np.empty((count, len(K)), np.float32)
        self._sample_in = np.full(count, len(K))  # by slot; len(K) stands for none
        self._slot_of = np.full(len(K) + 1, -1)
        self._last_use = np.zeros(count, np.int64)
        self._step = count // 16 + 1  # rows that are fetched together, in float64

    def advance(self, dual: smo.Dual, work: smo.Workspace, tol: float) -> int:
        top, bottom = smo.extremes(dual)
        size = smo.choose(dual, work, top, bottom)
        slots = self._fetch(work.members[:size])
        return smo.optimise(self._rows, slots, dual, work, size, top - bottom, tol)

    def _fetch(self, samples: Array) -> Array:
        now = self._last_use.max() + 1
        held = self._slot_of[samples] >= 0
        self._last_use[self._slot_of[samples[held]]] = now
        missing = samples[~held]
        slots = np.argsort(self._last_use)[: len(missing)]
        self._slot_of[self._sample_in[slots]] = -1
        for start in range(0, len(missing), self._step):
            part = slice(start, start + self._step)
            rows = self._K[missing[part]]
            rows *= self.scale
            self._rows[slots[part]] = rows
        self._sample_in[slots], self._slot_of[missing], self._last_use[slots] = missing, slots, now
        return self._slot_of[samples].astype(np.uint32)


Rows = DenseRows | CachedRows


def solve_path(
    rows: Rows, signs: Array, weights: Array, Cs: Sequence[float], tol: float
) -> Iterator[tuple[Array, float, Array]]:
    """Train for each of the ascending `Cs`, starting from the solution before.

    Samples of weight 0 are held out. Yields each sample's coefficient, the intercept, and each
    sample's decision value.
    """
    count = len(signs)
    dual = smo.Dual(np.zeros(count), signs.astype(float), np.zeros(count), np.zeros(count))
    work = smo.new_workspace(count, rows.largest_set)
    for position, C in enumerate(Cs):
        _widen_boxes(dual, signs, weights * (C / rows.scale), C / Cs[max(position - 1, 0)])
        steps = 0
        while (gap := np.subtract(*smo.extremes(dual))) >= tol:
            stop_if_cancelled()
            taken = rows.advance(dual, work, tol)
            steps += taken
            if not taken or steps > MAX_STEPS or not np.isfinite(gap):
                if np.subtract(*smo.extremes(dual)) >= tol:
                    _warn_unconverged(C, steps)
                break
        intercept = _intercept(dual)
        yield dual.beta * rows.scale, intercept, signs - dual.gradient + intercept


def _warn_unconverged(C: float, steps: int) -> None:
    warnings.warn(
        f"the SVM with C={C:g} did not converge in {steps:,} steps. Normalise the kernel, lower C "
        "or raise tol.",
        ConvergenceWarning,
        stacklevel=3,
    )


def _widen_boxes(dual: smo.Dual, signs: Array, bounds: Array, growth: float) -> None:
    """Move to a larger C, and let the solution grow with it if that is the better start."""
    beta, gradient = dual.beta, dual.gradient
    linear, quadratic = (signs * beta).sum(), (beta * (signs - gradient)).sum()
    if linear > quadratic * (growth + 1) / 2:
        # In float64 this is safe; in float32 it would amplify rounding from one C to the next.
        gradient[:] = signs - growth * (signs - gradient)
        bounded = np.abs(beta) == dual.high - dual.low
        beta[:] = np.where(bounded, signs * bounds, np.clip(growth * beta, -bounds, bounds))
    dual.high[:], dual.low[:] = bounds * (signs > 0), -bounds * (signs < 0)


def _intercept(dual: smo.Dual) -> float:
    free = (dual.low < dual.beta) & (dual.beta < dual.high)
    values: Any = dual.gradient[free] if free.any() else np.array(smo.extremes(dual))
    return float(values.mean())


def fits_densely(samples: int, memory: str | int) -> bool:
    return 4 * samples**2 <= 0.7 * parse_bytes(memory)


def open_rows(matrix: Callable[[int], KernelMatrix], samples: int, memory: str | int) -> Rows:
    """Share `memory` between the solver's rows and ``matrix(budget)``, which computes them."""
    budget = parse_bytes(memory)
    if fits_densely(samples, budget):
        return DenseRows.of(matrix(budget - 4 * samples**2))
    return CachedRows(matrix(int(0.4 * budget) + 1), 0.6 * budget)
