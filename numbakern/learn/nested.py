"""Nested cross-validation: an estimate of accuracy that includes choosing the parameters."""

import time
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from numbakern.learn.candidates import candidates
from numbakern.learn.folds import Problem, is_random, reseeded, split
from numbakern.learn.grams import Grams
from numbakern.learn.judge import Judge, check_costs
from numbakern.learn.search import search
from numbakern.matrix.matrix import CacheInfo
from numbakern.matrix.source import DEFAULT_MEMORY
from numbakern.runtime.checks import check_integer
from numbakern.runtime.types import Array, FilePath

DEFAULT_C = (0.01, 0.1, 1.0, 10.0, 100.0, 1000.0)


@dataclass(frozen=True, eq=False)
class NestedResult:
    """What `nested_cv` found.

    Attributes
    ----------
    scores : array, repeats × outer folds
    best_params : list of dict
        What each outer fold's inner folds chose, C included, in the order of ``scores.ravel()``.
    table : dict of lists
        One row per outer fold; pass it to ``pandas.DataFrame``.
    grid_table : dict of lists
        One row per kernel and C, with its mean inner score. Choosing made the best of these
        optimistic, so report `mean`.
    seconds : dict
        The time spent on Gram matrices and on SVMs.
    resumed : int
        How many kernels' scores came from the cache.
    cache_info : CacheInfo
        Of the Gram matrix, if there was one kernel.
    """

    scores: Array
    best_params: list[dict[str, Any]]
    table: dict[str, list[Any]]
    grid_table: dict[str, list[Any]]
    seconds: dict[str, float]
    resumed: int
    cache_info: CacheInfo

    @property
    def mean(self) -> float:
        return float(self.scores.mean())

    @property
    def std(self) -> float:
        """The standard deviation of the repeats' means, and so 0 for one repeat."""
        return float(self.scores.mean(axis=1).std())

    def __repr__(self) -> str:
        repeats, folds = self.scores.shape
        return f"<NestedResult {self.mean:.4f} ± {self.std:.4f}, {repeats} × {folds} folds>"


def nested_cv(
    kernel: Any,
    X: Any,
    y: Any,
    grid: Any = None,
    C: Any = DEFAULT_C,
    outer: Any = 10,
    inner: Any = 10,
    repeats: int | None = None,
    random_state: Any = 0,
    cache: FilePath | None = None,
    *,
    scoring: Any = None,
    groups: Any = None,
    task: str = "auto",
    class_weight: Any = None,
    epsilon: float = 0.1,
    tol: float = 1e-3,
    memory: str | int = DEFAULT_MEMORY,
) -> NestedResult:
    """Score an SVM whose kernel parameters and C are chosen within each training set.

    Parameters
    ----------
    kernel : Kernel, or a list of kernels to choose from
    X, y : samples and targets
    grid : dict or list of dicts, optional
        The values to try for parameters of the kernel.
    C : float or list of floats
    outer, inner : int or scikit-learn splitter
        A number gives shuffled folds, which are stratified for classes and keep `groups` whole.
        With only one kernel and one C, there is nothing for inner folds to do.
    repeats : int, optional
        Of the whole procedure, on new folds. By default 10, or 1 if `outer` is a splitter.
    random_state : int, optional
    cache : path, optional
        Keeps features and each kernel's scores, so that an interrupted run resumes.
    scoring : str or scikit-learn scorer, optional
        Accuracy for classes and R² for regression by default.
    groups : array, optional
    task : {"auto", "classification", "regression"}
        "auto" takes whole numbers for classes, unless `scoring` names a regression metric.
    class_weight, epsilon, tol, memory
        As in `KernelMachine` and `KernelMachineRegressor`.
    """
    start = time.perf_counter()
    kernels, parameters = candidates(kernel, grid)
    grams, Cs = Grams(kernels, X, cache, memory), check_costs(C)
    settings = {"class_weight": class_weight, "epsilon": epsilon, "tol": tol}
    judge = Judge.of(y, grams.count, task, scoring, None, **settings)
    if repeats is None:
        repeats = 10 if isinstance(outer, Integral) else 1
    check_integer("repeats", repeats, low=1)
    choosing = len(kernels) * len(Cs) > 1
    problems = _problems(judge, groups, outer, inner if choosing else None, repeats, random_state)
    outcome = search(grams, judge, problems, Cs)

    scores = outcome.outer.reshape(repeats, -1)
    choices = list(zip(outcome.kernels, outcome.costs, strict=True))
    best = [parameters[k] | {"C": Cs[c]} for k, c in choices]
    rows = [
        {"repeat": repeat, "fold": fold, "score": float(score)} | own
        for ((repeat, fold), score), own in zip(np.ndenumerate(scores), best, strict=True)
    ]
    seconds = {"gram": grams.seconds, "svm": time.perf_counter() - start - grams.seconds}
    by_grid = grid_table(parameters, Cs, outcome.inner.mean(axis=1)) if choosing else {}
    return NestedResult(scores, best, _columns(rows), by_grid, seconds, outcome.resumed, grams.info)


def _problems(
    judge: Judge, groups: Any, outer: Any, inner: Any, repeats: int, random_state: Any
) -> list[Problem]:
    y, random = judge.y, check_random_state(random_state)
    groups = None if groups is None else np.asarray(groups)
    if groups is not None and groups.shape != y.shape:
        raise ValueError(f"groups has the shape {groups.shape} for {len(y)} samples")
    problems = []
    for repeat in range(repeats):
        seed = int(random.randint(2**31))
        splitter = reseeded(outer, seed) if repeat and is_random(outer) else outer
        for train, test in split(splitter, y, groups, seed, classes=judge.classify):
            own_groups = None if groups is None else groups[train]
            folds = (
                []
                if inner is None
                else split(inner, y[train], own_groups, seed, classes=judge.classify)
            )
            problems.append(Problem([(train[a], train[b]) for a, b in folds], (train, test)))
    return problems


def grid_table(
    parameters: list[dict[str, Any]], Cs: list[float], scores: Array
) -> dict[str, list[Any]]:
    cells = np.ndenumerate(scores)
    return _columns(
        [parameters[k] | {"C": Cs[c], "score": float(score)} for (k, c), score in cells]
    )


def _columns(rows: list[dict[str, Any]]) -> dict[str, list[Any]]:
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name) for row in rows] for name in names}
