"""Choosing a kernel and C by cross-validation, for several training sets at once."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from numbakern.learn.folds import Problem
from numbakern.learn.grams import GivenGrams, Grams
from numbakern.learn.judge import Judge
from numbakern.learn.resuming import StoredScores
from numbakern.runtime.progress import progress
from numbakern.runtime.types import Array


class Outcome(NamedTuple):
    inner: Array  # kernels × problems × Cs: the mean score over the inner folds
    kernels: Array  # by problem: the chosen kernel
    costs: Array  # by problem: the position of the chosen C
    outer: Array  # by problem: the score of that choice on the outer fold
    resumed: int  # kernels whose scores came from the cache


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
    ends = np.cumsum([len(problem.inner) for problem in problems])
    store = StoredScores(grams, judge, problems, Cs) if jobs and isinstance(grams, Grams) else None
    resumed, steps = 0, len(jobs) or len(problems)
    with progress("Cross-validating", len(order) * steps) as advance:
        for position in order:
            K, own_outer = None, np.full(len(problems), np.nan)
            if known := store and store.read(position):
                inner[position], own_outer = known
                resumed += 1
                advance(steps)
            elif jobs:
                K = grams.get(position, judge.classify)
                scores = np.split(np.array(judge.run(K, jobs, advance)), ends[:-1])
                # Rounded, so that the order of a sum breaks no tie.
                inner[position] = np.round([own.mean(axis=0) for own in scores], 12)

            best, best_cost = inner[position].max(axis=1), inner[position].argmax(axis=1)
            leads = (best > leading) | ((best == leading) & (position < chosen))
            if untested := np.flatnonzero(leads & tested & np.isnan(own_outer)).tolist():
                K = grams.get(position, judge.classify) if K is None else K
                refits: Any = [(problems[p].outer, [Cs[best_cost[p]]]) for p in untested]
                own_outer[untested] = np.ravel(judge.run(K, refits, None if jobs else advance))
            if store and K is not None:
                store.write(position, inner[position], own_outer)
            leading[leads], chosen[leads], outer[leads] = best[leads], position, own_outer[leads]
    costs = inner[chosen, np.arange(len(problems))].argmax(axis=1)
    return Outcome(inner, chosen, costs, outer, resumed)
