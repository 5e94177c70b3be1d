import pickle

import networkx as nx
import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import brier_score_loss
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC, SVR, NuSVC

import numbakern as nk
from tests.helpers import close, labelled_graphs, random_graphs

KERNEL = nk.TreeContextKernel(2)
(TRAIN, Y), (TEST, Y_TEST) = labelled_graphs(200), labelled_graphs(100, seed=1)
SQUARE, ROWS = KERNEL.gram(TRAIN), KERNEL.gram(TEST, TRAIN)


@pytest.mark.parametrize("memory", ["1GB", "100kB"])
@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 3}])
def test_equals_libsvm(class_weight, memory):
    settings = {"C": 10, "tol": 1e-6, "class_weight": class_weight}
    ours = nk.KernelMachine(KERNEL, memory=memory, **settings).fit(TRAIN, Y)
    theirs = SVC(kernel="precomputed", **settings).fit(SQUARE, Y)
    close(ours.decision_function(TEST), theirs.decision_function(ROWS), atol=1e-4)
    close(pickle.loads(pickle.dumps(ours)).predict(TEST), theirs.predict(ROWS))


def test_three_named_classes_and_sample_weights():
    X, y = load_iris(return_X_y=True)
    y, weights = np.array(["c", "a", "b"])[y], np.arange(150) % 3
    ours = nk.KernelMachine(nk.GaussianKernel(1), tol=1e-6).fit(X, y, weights)
    theirs = SVC(gamma=0.5, tol=1e-6).fit(X, y, weights)
    assert (ours.predict(X) == theirs.predict(X)).all()
    close(ours.decision_function(X), theirs.decision_function(X), atol=1e-4)


def test_grid_search_in_two_processes():
    model, grid = nk.KernelMachine(KERNEL), {"kernel__height": [0, 3], "C": [0.01, 10]}
    searches = [GridSearchCV(model, grid, cv=3, n_jobs=jobs).fit(TRAIN, Y) for jobs in (1, 2)]
    close(*(search.cv_results_["mean_test_score"] for search in searches))
    assert searches[1].best_params_ == {"kernel__height": 0, "C": 10}
    assert KERNEL.height == 2
    with pytest.raises(NotFittedError):
        clone(searches[0].best_estimator_).predict(TEST)


def test_a_list_of_networkx_graphs():
    graphs = [kind(size) for size in range(4, 10) for kind in (nx.cycle_graph, nx.star_graph)]
    search = GridSearchCV(nk.KernelMachine(nk.TreeContextKernel(1)), {"C": [10]}, cv=2)
    search.fit(graphs, ["cycle", "star"] * 6)
    assert search.predict([nx.star_graph(6), nx.cycle_graph(20)]).tolist() == ["star", "cycle"]


@pytest.mark.parametrize("learner", [None, SVC()])
def test_prediction_touches_only_support_vectors(learner):
    calls = []

    def product(x, y):
        calls.append(1)
        return x * y

    model = nk.KernelMachine(product, learner=learner).fit(range(-20, 20), np.arange(40) >= 20)
    calls.clear()
    assert model.predict([-5, 5]).tolist() == [False, True]
    assert len(calls) == 2 * len(model.support_) < 10


def test_training_features_are_prepared_once_for_all_predictions(monkeypatch):
    model, extract, sizes = nk.KernelMachine(KERNEL).fit(TRAIN, Y), type(KERNEL).extract, []
    model.predict(TEST)
    monkeypatch.setattr(type(KERNEL), "extract", lambda k, X: sizes.append(len(X)) or extract(k, X))
    model.predict(TEST[:3])
    assert sizes == [3]


def test_other_learners():
    ours = nk.KernelMachine(KERNEL, learner=NuSVC(nu=0.3)).fit(TRAIN, Y)
    theirs = NuSVC(nu=0.3, kernel="precomputed").fit(SQUARE, Y)
    close(ours.decision_function(TEST), theirs.decision_function(ROWS), atol=1e-8)
    ridge = nk.KernelMachineRegressor(KERNEL, learner=KernelRidge()).fit(TRAIN, Y)
    close(ridge.predict(TEST), KernelRidge(kernel="precomputed").fit(SQUARE, Y).predict(ROWS))
    with pytest.raises(ValueError, match="'C'"):
        nk.KernelMachine(KERNEL, C=5, learner=NuSVC()).fit(TRAIN, Y)


def test_regression_on_integers_is_real_valued():
    weights, used = np.arange(200) % 3, np.arange(200) % 3 > 0
    ours = nk.KernelMachineRegressor(KERNEL, C=3).fit(TRAIN, TRAIN.n_vertices, weights)
    theirs = SVR(kernel="precomputed", C=3)
    theirs.fit(SQUARE[np.ix_(used, used)], TRAIN.n_vertices[used], weights[used])
    close(ours.predict(TEST), theirs.predict(ROWS[:, used]))
    assert (ours.predict(TEST) % 1 != 0).all()


@pytest.mark.parametrize("learner", [None, SVC()])
def test_probabilities_on_request(learner):
    assert not hasattr(nk.KernelMachine(KERNEL), "predict_proba")
    model = nk.KernelMachine(KERNEL, 10, learner=learner, probability=True).fit(TRAIN, Y)
    assert brier_score_loss(Y_TEST, model.predict_proba(TEST)[:, 1]) < 0.15
    X, y = load_iris(return_X_y=True)
    chances = model.set_params(kernel=nk.GaussianKernel()).fit(X, y).predict_proba(X)
    close(chances.sum(axis=1), np.ones(150))
    assert (chances.argmax(axis=1) == y).mean() > 0.9


def test_unfamiliar_labels_warn():
    with pytest.warns(UserWarning, match="never occurred in training"):
        nk.KernelMachine(KERNEL).fit(TRAIN, Y).predict(random_graphs(5, labels="xyz"))


def test_changed_parameters_reach_the_result_and_the_cache(tmp_path):
    X, y = load_iris(return_X_y=True)
    model = nk.KernelMachine(nk.GaussianKernel(), cache=tmp_path)
    before = model.fit(X, y).decision_function(X)
    close(model.set_params(kernel__sigma=0.3).decision_function(X), before)  # not refitted yet
    assert not np.allclose(model.fit(X, y).decision_function(X), before)
    assert len(list(tmp_path.glob("tiles-*"))) == 2


@pytest.mark.parametrize(
    "y, message", [(Y[:5], "5 targets for 200"), (0 * Y, "two classes"), (Y + 0.5, "continuous")]
)
def test_bad_targets(y, message):
    with pytest.raises(ValueError, match=message):
        nk.KernelMachine(KERNEL).fit(TRAIN, y)
