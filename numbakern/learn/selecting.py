"""Estimators that first choose their kernel, and then fit a kernel machine with it."""

from typing import Any, Self

from sklearn.base import BaseEstimator
from sklearn.metrics import get_scorer
from sklearn.utils import ClassifierTags, RegressorTags, check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from numbakern.kernel import Kernel
from numbakern.learn.base import describe_input
from numbakern.learn.candidates import candidates
from numbakern.learn.folds import Problem, split
from numbakern.learn.grams import Grams
from numbakern.learn.judge import Judge, check_costs, classifies
from numbakern.learn.machine import KernelMachine, KernelMachineRegressor
from numbakern.learn.nested import DEFAULT_C, grid_table
from numbakern.learn.search import search
from numbakern.matrix.source import DEFAULT_MEMORY
from numbakern.runtime.types import Array, FilePath
from numbakern.samples import rereadable


class Selecting(BaseEstimator):
    """The fitted machine is `best_estimator_`."""

    def _fit_machine(self, kernel: Kernel, C: float, classify: bool, *data: Any) -> Self:
        kind = KernelMachine if classify else KernelMachineRegressor
        machine = kind(kernel, C)
        shared = machine.get_params(deep=False).keys() & vars(self).keys() - {"kernel", "C"}
        self.best_estimator_ = machine.set_params(**{name: getattr(self, name) for name in shared})
        machine.fit(*data)
        for name in "classes_", "n_features_in_", "feature_names_in_":
            self.__dict__.pop(name, None)
            if hasattr(machine, name):
                setattr(self, name, getattr(machine, name))
        self.kernel_ = kernel
        return self

    @property
    def _machine(self) -> Any:
        check_is_fitted(self, "best_estimator_")
        return self.best_estimator_

    def predict(self, X: Any) -> Array:
        return self._machine.predict(X)  # type: ignore[no-any-return]

    @available_if(lambda self: self.__sklearn_tags__().estimator_type == "classifier")  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Array:
        return self._machine.decision_function(X)  # type: ignore[no-any-return]

    @available_if(lambda self: getattr(self, "probability", False))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Array:
        return self._machine.predict_proba(X)  # type: ignore[no-any-return]

    def __sklearn_tags__(self) -> Any:
        return describe_input(super().__sklearn_tags__(), getattr(self, "kernel", None))


class KernelMachineCV(Selecting):
    """An SVM whose kernel parameters and C are chosen by cross-validation, then refitted.

    The parameters are those of `nested_cv`, with `cv` for its `inner`. It classifies or
    regresses as `task` says; set that before you hand it to a scikit-learn tool for regression.

    Attributes
    ----------
    best_params_ : dict
    best_score_ : float
        Optimistic, because it was chosen as the best. `nested_cv` gives a fair estimate.
    best_estimator_ : KernelMachine or KernelMachineRegressor
    grid_table_ : dict of lists
        The mean score of each kernel and C; pass it to ``pandas.DataFrame``.
    """

    def __init__(
        self,
        kernel: Any,
        grid: Any = None,
        C: Any = DEFAULT_C,
        cv: Any = 5,
        *,
        scoring: Any = None,
        task: str = "auto",
        class_weight: Any = None,
        probability: bool = False,
        epsilon: float = 0.1,
        tol: float = 1e-3,
        random_state: Any = 0,
        cache: FilePath | None = None,
        memory: str | int = DEFAULT_MEMORY,
    ) -> None:
        self.kernel = kernel
        self.grid = grid
        self.C = C
        self.cv = cv
        self.scoring = scoring
        self.task = task
        self.class_weight = class_weight
        self.probability = probability
        self.epsilon = epsilon
        self.tol = tol
        self.random_state = random_state
        self.cache = cache
        self.memory = memory

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        X = rereadable(X)
        kernels, parameters = candidates(self.kernel, self.grid)
        grams, Cs = Grams(kernels, X, self.cache, self.memory), check_costs(self.C)
        settings = {"class_weight": self.class_weight, "epsilon": self.epsilon, "tol": self.tol}
        judge = Judge.of(y, grams.count, self.task, self.scoring, sample_weight, **settings)
        seed = int(check_random_state(self.random_state).randint(2**31))
        problem = Problem(split(self.cv, judge.y, groups, seed, classes=judge.classify), None)
        outcome = search(grams, judge, [problem], Cs)
        del grams  # frees its matrix before the machine makes one
        best, C = int(outcome.kernels[0]), Cs[outcome.costs[0]]
        self.best_params_ = parameters[best] | {"C": C}
        self.best_score_ = float(outcome.inner.max())
        self.grid_table_ = grid_table(parameters, Cs, outcome.inner[:, 0])
        return self._fit_machine(kernels[best], C, judge.classify, X, judge.y, sample_weight)

    def score(self, X: Any, y: Any) -> float:
        """By `scoring`, or else accuracy or R²."""
        if self.scoring is None:
            return float(self._machine.score(X, y))
        return float(get_scorer(self.scoring)(self._machine, X, y))

    def explain(self, graph: Any, *arguments: Any, **options: Any) -> Any:
        """See `KernelMachine.explain`."""
        return self._machine.explain(graph, *arguments, **options)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        fitted = hasattr(self, "best_estimator_")
        if hasattr(self, "classes_") if fitted else classifies([0, 1], self.task, self.scoring):
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        else:
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        return tags
