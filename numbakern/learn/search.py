"""Choosing a kernel and C by cross-validation, for several training sets at once."""

import copy
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import ParameterGrid

from numbakern.custom import as_kernel
from numbakern.kernel import Kernel, plain
from numbakern.learn.folds import Fold
from numbakern.learn.grams import GivenGrams, Grams
from numbakern.learn.judge import Judge
from numbakern.matrix.matrix import KernelMatrix
from numbakern.runtime.progress import progress
from numbakern.runtime.types import Array
from numbakern.samples import digest

_SOLVER_VERSION = 1  # part of the name of stored scores


class Problem(NamedTuple):
    """One training set: the folds within it that choose, and the fold that tests the choice."""

    inner: list[Fold]
    outer: Fold | None


class Outcome(NamedTuple):
    inner: Array  # kernels × problems × Cs: the mean score over the inner folds
    kernels: Array  # by problem: the chosen kernel
    costs: Array  # by problem: the position of the chosen C
    outer: Array  # by problem: the score of that choice on the outer fold
    resumed: int  # kernels whose scores came from the cache


def candidates(kernel: Any, grid: Any) -> tuple[list[Kernel], list[dict[str, Any]]]:
    """Every kernel to try, and the parameters that set it apart."""
    several = isinstance(kernel, Iterable) and not isinstance(kernel, str)
    bases = [_kernel_of(member) for member in (kernel if several else [kernel])]
    grids = [grid or {}] if grid is None or isinstance(grid, Mapping) else list(grid)
    if any("C" in own for own in grids):
        raise ValueError("the grid holds the kernel's parameters; pass the values of C as C=")
    listed = [{name: _as_list(values) for name, values in own.items()} for own in grids]
    kernels, parameters = [], []
    for base in bases:
        for setting in ParameterGrid(listed):
            kernels.append(copy.deepcopy(base).set_params(**copy.deepcopy(setting)))
            parameters.append({"kernel": kernels[-1]} if several else setting)
    if not kernels:
        raise ValueError("there is no kernel to try")
    return kernels, parameters


def _kernel_of(member: Any) -> Kernel:
    if isinstance(member, KernelMatrix) and member.kernel is None:
        raise TypeError(f"{member!r} has no kernel with which to compare new samples")
    return as_kernel(member.kernel if isinstance(member, KernelMatrix) else member)


def _as_list(values: Any) -> list[Any]:
    return list(values) if np.iterable(values) and not isinstance(values, str) else [values]


def search(
    grams: Grams | GivenGrams, judge: Judge, problems: Sequence[Problem], Cs: Sequence[float]
) -> Outcome:
    """Compute each Gram matrix once, and let every problem try it while it is in memory.

    Only inner scores choose. A problem's outer fold is scored whenever a kernel takes the lead
    there, because the matrix is gone by the time the winner is known. Ties go to the earlier
    kernel and the smaller C.
    """
    order = grams.order()
    inner = np.zeros((len(order), len(problems), len(Cs)))
    chosen, outer = np.zeros(len(problems), int), np.full(len(problems), np.nan)
    leading = np.full(len(problems), -np.inf)
    tested = np.array([problem.outer is not None for problem in problems])
    jobs = [(fold, Cs) for problem in problems for fold in problem.inner]
    owners = np.repeat(range(len(problems)), [len(problem.inner) for problem in problems])
    store = _ScoreStore(grams, judge, problems, Cs) if jobs and isinstance(grams, Grams) else None
    resumed = 0
    share = len(jobs) or len(problems)
    with progress("Cross-validating", len(order) * share) as advance:
        for position in order:
            K, known = None, store.read(position) if store else None
            if known is not None:
                inner[position], own_outer = known
                resumed += 1
                advance(share)
            else:
                own_outer = np.full(len(problems), np.nan)
                if jobs:
                    K = grams.get(position, judge.classify)
                    scores = np.array(judge.run(K, jobs, advance))
                    inner[position] = [
                        scores[owners == p].mean(axis=0) for p in range(len(problems))
                    ]
            inner[position] = inner[position].round(12)  # so that rounding breaks no tie
            best = inner[position].max(axis=1)
            leads = (best > leading) | ((best == leading) & (position < chosen))
            untested = np.flatnonzero(leads & tested & np.isnan(own_outer)).tolist()
            if untested:
                K = grams.get(position, judge.classify) if K is None else K
                refits: Any = [
                    (problems[p].outer, [Cs[inner[position, p].argmax()]]) for p in untested
                ]
                done: Callable[[], object] = (lambda: None) if jobs else advance
                own_outer[untested] = np.ravel(judge.run(K, refits, done))
            if store and K is not None:
                store.write(position, inner[position], own_outer)
            leading[leads], chosen[leads], outer[leads] = best[leads], position, own_outer[leads]
    costs = inner[chosen, np.arange(len(problems))].argmax(axis=1)
    return Outcome(inner, chosen, costs, outer, resumed)


class _ScoreStore:
    """Each kernel's scores in the cache, under a name for all that they depend on."""

    def __init__(
        self, grams: Grams, judge: Judge, problems: Sequence[Problem], Cs: Sequence[float]
    ) -> None:
        self._grams, self._setting = grams, None
        named = judge.scoring is None or isinstance(judge.scoring, str)  # code can change unseen
        if grams.cache is not None and named:
            settings = [judge.classify, judge.scoring, judge.class_weight, judge.tol, judge.epsilon]
            shape = [(len(problem.inner), problem.outer is None) for problem in problems]
            text = json.dumps([_SOLVER_VERSION, plain(settings), list(Cs), shape])
            folds = [part for p in problems for fold in (*p.inner, p.outer or ()) for part in fold]
            self._setting = digest(text, judge.y.astype(str), judge.weights, *folds)

    def _place(self, position: int) -> tuple[Any, str] | None:
        cache, identity = self._grams.cache, self._grams.kernels[position]._identity()
        if cache is None or identity is None or self._setting is None:
            return None
        return cache.shelf("scores", identity), digest(
            self._setting, self._grams.samples(position).digest()
        )

    def read(self, position: int) -> tuple[Array, Array] | None:
        place = self._place(position)
        return place and place[0].read(place[1], lambda s: (s.read("inner"), s.read("outer")))

    def write(self, position: int, inner: Array, outer: Array) -> None:
        if place := self._place(position):
            place[0].write(place[1], {"inner": inner, "outer": outer})
