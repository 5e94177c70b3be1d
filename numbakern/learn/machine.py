"""Support vector machines, and other learners, on raw samples."""

from typing import Any, Self

import numpy as np
import scipy.sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import cross_val_predict
from sklearn.svm import SVR
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

import numbakern.learn.svm as svm
from numbakern.graph.convert import one_graph
from numbakern.learn.base import KernelEstimator, check_targets, check_weights, encode_classes
from numbakern.learn.explanation import Explanation, explain
from numbakern.learn.folds import split
from numbakern.learn.solver import DenseRows, Rows, open_rows
from numbakern.matrix.source import DEFAULT_MEMORY
from numbakern.runtime.checks import check_flag, check_integer, check_number
from numbakern.runtime.types import Array, FilePath
from numbakern.samples import Samples

_CALIBRATION_FOLDS = 5


class _Machine(KernelEstimator):
    """Holds either `_machines`, a weighted sum over support samples, or a fitted `learner_`."""

    learner: Any
    C: float
    tol: float
    reading_: dict[str, Any]  # of a model from a file

    def _check_training(self, X: Any, allow_empty: bool = False) -> Samples:
        check_number("C", self.C, positive=True)
        check_number("tol", self.tol, positive=True)
        return super()._check_training(X, allow_empty)

    def _adopt(self, machines: svm.Machines, support: Samples) -> None:
        self._machines, self.learner_ = machines, None
        self.support_, self.intercept_ = machines.support, machines.intercepts
        self._keep(support)

    @property
    def dual_coef_(self) -> Array:
        """The weight of each support sample, with one row per pair of classes."""
        if self.learner_ is not None:
            return self.learner_.dual_coef_
        return self._machines.coefficients.toarray()  # type: ignore[no-any-return]

    def _explain(self, graph: Any, top: int, row: int, sign: int, classes: Any) -> Explanation:
        check_integer("top", top)
        samples: Any = self._check_new([graph])
        if self.learner_ is not None:
            raise ValueError("only the built-in SVM can be explained, not another learner")
        coefficients = sign * self._machines.coefficients[[row]].toarray()[0]
        intercept = sign * float(self.intercept_[row])
        return explain(self._reference, coefficients, intercept, samples, top, classes)

    def _new_learner(self, **defaults: Any) -> Any:
        """The user's learner, with those of our own settings that were changed."""
        learner = clone(self.learner)
        settings = {
            n: getattr(self, n) for n, value in defaults.items() if getattr(self, n) != value
        }
        for name in {"kernel"} & set(learner.get_params(deep=False)):
            settings[name] = "precomputed"
        return learner.set_params(**settings)

    def _fit_learner(self, learner: Any, samples: Samples, y: Array, weights: Array) -> Array:
        """Returns the Gram matrix."""
        K, used = self._matrix(samples).full, np.flatnonzero(weights)
        # libsvm misreads a precomputed kernel if a weight is 0, so those samples are left out.
        own = K if len(used) == len(K) else K[np.ix_(used, used)]
        options = {} if (weights[used] == 1).all() else {"sample_weight": weights[used]}
        self.learner_ = learner.fit(own, y[used], **options)
        self._columns = np.sort(getattr(learner, "support_", np.arange(len(used))))
        self._width, self.support_ = len(used), used[self._columns]
        self._keep(samples.take(self.support_))
        return K

    def _ask_learner(self, method: str, samples: Samples) -> Array:
        def answer(rows: Array) -> Array:
            padded = np.zeros((len(rows), self._width))
            padded[:, self._columns] = rows
            return getattr(self.learner_, method)(padded)  # type: ignore[no-any-return]

        return self._reference.apply(answer, samples)


class KernelMachine(ClassifierMixin, _Machine):
    """A classifier on samples of any kind: by default an exact SVM.

    Parameters
    ----------
    kernel : Kernel, or a function of two samples
    C : float
        The cost of a margin error.
    cache : path, optional
        A folder for features and tiles, as in `KernelMatrix`.
    learner : classifier, optional
        Any that takes a precomputed kernel, in place of the built-in SVM. It needs the whole
        matrix in memory. `C`, `tol` and `class_weight` are passed on to it if you change them.
    tol : float
        The optimality gap at which the solver stops, as in libsvm.
    class_weight : dict or "balanced", optional
    probability : bool
        Offer `predict_proba`, calibrated on five folds. `predict` does not change.
    memory : str or int
        If the Gram matrix does not fit in this, its rows are computed as the solver needs them.

    Attributes
    ----------
    classes_, support_, dual_coef_, intercept_ : array
        There is one SVM per pair of classes, in the order (0, 1), (0, 2) … (1, 2) …, whose
        positive side is the later class.

    Examples
    --------
    >>> from numbakern import Graphs, TreeContextKernel
    >>> graphs = Graphs.from_edges([[(0, 1)]] * 4, labels=["aa", "ab", "cc", "cb"])
    >>> model = KernelMachine(TreeContextKernel(), C=10).fit(graphs, ["x", "x", "y", "y"])
    >>> model.predict(graphs[1:3]).tolist()
    ['x', 'y']
    """

    def __init__(
        self,
        kernel: Any,
        C: float = 1.0,
        cache: FilePath | None = None,
        *,
        learner: Any = None,
        tol: float = 1e-3,
        class_weight: dict[Any, float] | str | None = None,
        probability: bool = False,
        memory: str | int = DEFAULT_MEMORY,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.cache = cache
        self.learner = learner
        self.tol = tol
        self.class_weight = class_weight
        self.probability = probability
        self.memory = memory

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        check_flag("probability", self.probability)
        samples = self._check_training(X)
        y = check_targets(y, len(samples), numeric=False)
        self.classes_, codes = encode_classes(y)
        weights = check_weights(sample_weight, len(y))
        if len(np.unique(codes[weights > 0])) < 2:
            raise ValueError("only one class has samples with a positive weight")
        folds = []
        if self.probability:
            folds = split(int(np.clip(np.bincount(codes).min(), 2, _CALIBRATION_FOLDS)), y, None, 0)
        if self.learner is None:
            rows = open_rows(lambda budget: self._matrix(samples, budget), len(y), self.memory)
            costs = svm.weigh_classes(self.class_weight, self.classes_, codes, weights)
            threaded = isinstance(rows, DenseRows)
            machines = svm.train(rows, codes, costs, self.C, self.tol, threaded)
            self._adopt(machines, samples.take(machines.support))
            held_out = self._held_out_scores(rows, codes, costs, folds) if folds else None
        else:
            learner = self._new_learner(C=1.0, tol=1e-3, class_weight=None)
            K = self._fit_learner(learner, samples, y, weights)
            method = (
                "decision_function" if hasattr(learner, "decision_function") else "predict_proba"
            )
            held_out = cross_val_predict(learner, K, y, cv=folds, method=method) if folds else None
        if held_out is not None:
            everything = [(np.arange(len(y)),) * 2]
            calibrator = CalibratedClassifierCV(_Scores(), cv=everything, ensemble=True)
            self._calibrator = calibrator.fit(held_out.reshape(len(y), -1), y, weights)
        return self

    def _held_out_scores(self, rows: Rows, codes: Array, costs: Array, folds: Any) -> Array:
        values = np.empty((len(codes), len(self.intercept_)))
        for _, test in folds:
            own = costs.copy()
            own[test] = 0
            values[test] = svm.held_out_values(rows, codes, own, test, [self.C], self.tol)[0]
        return svm.class_scores(values, len(self.classes_))

    @available_if(lambda self: self.learner is None or hasattr(self.learner, "decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Array:
        """Positive for ``classes_[1]`` if there are two classes; otherwise one column per class."""
        samples = self._check_new(X)
        if self.learner_ is not None:
            return self._ask_learner("decision_function", samples)
        values = self._reference.apply(self._machines.decide, samples)
        return svm.class_scores(values, len(self.classes_))

    def predict(self, X: Any) -> Array:
        samples = self._check_new(X)
        if self.learner_ is not None:
            return self._ask_learner("predict", samples)
        values = self._reference.apply(self._machines.decide, samples)
        return self.classes_[svm.winners(values, len(self.classes_))]

    @available_if(lambda self: self.probability)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Array:
        """One column per class. Needs ``probability=True``."""
        if hasattr(self, "decision_function"):
            scores = self.decision_function(X)
        else:
            scores = self._ask_learner("predict_proba", self._check_new(X))
        return self._calibrator.predict_proba(scores.reshape(len(scores), -1))  # type: ignore[no-any-return]

    def explain(self, graph: Any, top: int = 10, classes: Any = None) -> Explanation:
        """Split one graph's decision value among its `top` features, and among its vertices.

        For TCK, ODD and WL with ``similarity="dot"``. With more than two classes, it explains
        the SVM between a pair of `classes`, (negative, positive): by default the runner-up and
        the winner.
        """
        graph = one_graph(graph)
        check_is_fitted(self)
        known = self.classes_.tolist()
        if classes is None:
            order = (
                [0, 1] if len(known) == 2 else np.argsort(self.decision_function([graph])[0])[-2:]
            )
            classes = [known[position] for position in order]
        if len(set(classes)) != 2 or not set(classes) <= set(known):
            raise ValueError(f"classes must be two of {known}, not {classes}")
        first, second = (known.index(name) for name in classes)
        row = svm.class_pairs(len(known)).index((min(first, second), max(first, second)))
        return self._explain(graph, top, row, 1 if first < second else -1, tuple(classes))


class _Scores(ClassifierMixin, BaseEstimator):
    """Presents decision values that are known already to scikit-learn's calibration."""

    def fit(self, scores: Array, y: Array, sample_weight: Any = None) -> Self:
        self.classes_ = np.unique(y)
        return self

    def decision_function(self, scores: Array) -> Array:
        return scores[:, -1] if len(self.classes_) == 2 else scores


class KernelMachineRegressor(RegressorMixin, _Machine):
    """A regressor on samples of any kind: by default scikit-learn's `SVR`.

    It needs the whole Gram matrix in memory; `KernelRidge` does not. `epsilon` is the error that
    costs nothing. The other parameters are those of `KernelMachine`.
    """

    def __init__(
        self,
        kernel: Any,
        C: float = 1.0,
        cache: FilePath | None = None,
        *,
        learner: Any = None,
        epsilon: float = 0.1,
        tol: float = 1e-3,
        memory: str | int = DEFAULT_MEMORY,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.cache = cache
        self.learner = learner
        self.epsilon = epsilon
        self.tol = tol
        self.memory = memory

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        samples = self._check_training(X)
        y = check_targets(y, len(samples), numeric=True)
        weights = check_weights(sample_weight, len(y))
        if self.learner is not None:
            self._fit_learner(self._new_learner(C=1.0, tol=1e-3, epsilon=0.1), samples, y, weights)
            return self
        svr = SVR(kernel="precomputed", C=self.C, epsilon=self.epsilon, tol=self.tol)
        self._fit_learner(svr, samples, y, weights)
        coefficients = scipy.sparse.csr_array(svr.dual_coef_)
        machines = svm.Machines(self.support_, coefficients, svr.intercept_)
        self._adopt(machines, self._reference.samples)
        return self

    def predict(self, X: Any) -> Array:
        samples = self._check_new(X)
        if self.learner_ is not None:
            return self._ask_learner("predict", samples)
        return self._reference.apply(self._machines.decide, samples)[:, 0]

    def explain(self, graph: Any, top: int = 10) -> Explanation:
        """Split one graph's prediction among its features and vertices, as `KernelMachine` does."""
        return self._explain(one_graph(graph), top, 0, 1, None)
