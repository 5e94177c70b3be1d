"""What a search keeps in a cache, so that it can resume."""

import json
from collections.abc import Sequence
from typing import Any

from numbakern.kernel import plain
from numbakern.learn.folds import Problem
from numbakern.learn.grams import Grams
from numbakern.learn.judge import Judge
from numbakern.runtime.types import Array
from numbakern.samples import digest

_SOLVER_VERSION = 1  # raise it when the same problem would get other scores


class StoredScores:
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
