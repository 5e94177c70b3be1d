import signal

import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_regressor
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, StratifiedKFold, cross_validate
from sklearn.svm import SVC, SVR

import numbakern as nk
from numbakern.learn import grams, nested
from tests.helpers import close, labelled_graphs, python

GRAPHS, Y = labelled_graphs(120)
GRID = {"height": [1, 2], "lam": [0.5, 1.5]}
QUICK = {"grid": GRID, "C": [1, 100], "outer": 3, "inner": 2, "repeats": 2}
X, CLASSES = load_iris(return_X_y=True)
X = X + np.random.default_rng(0).normal(0, 0.02, X.shape)  # no ties for rounding to break


@pytest.mark.parametrize(
    "learner, y, scoring",
    [
        (SVC(tol=1e-7), CLASSES, None),
        (SVC(tol=1e-7, class_weight="balanced"), CLASSES == 1, "roc_auc"),
        (SVC(tol=1e-7), np.array(["a", "b", "c"])[CLASSES], "f1_macro"),
        (SVR(tol=1e-7), X[:, 3], None),
        (SVR(tol=1e-7), CLASSES, "neg_mean_absolute_error"),
    ],
)
def test_equals_scikit_learns_nested_search(learner, y, scoring):
    outer, inner = KFold(4, shuffle=True, random_state=0), KFold(3, shuffle=True, random_state=1)
    sigmas, Cs = [0.25, 1, 4], [0.1, 1, 10]
    grid = [{"gamma": [0.5 / sigma**2], "C": Cs} for sigma in sigmas]
    search = GridSearchCV(learner, grid, cv=inner, scoring=scoring)
    theirs = cross_validate(search, X[:, :2], y, cv=outer, return_estimator=True)
    options = {
        "scoring": scoring,
        "tol": 1e-7,
        "class_weight": getattr(learner, "class_weight", None),
    }
    ours = nk.nested_cv(
        nk.GaussianKernel(), X[:, :2], y, {"sigma": sigmas}, Cs, outer, inner, **options
    )
    close(ours.scores, [theirs["test_score"]], 1e-4)
    chosen = [{"C": own["C"], "gamma": 0.5 / own["sigma"] ** 2} for own in ours.best_params]
    assert chosen == [fitted.best_params_ for fitted in theirs["estimator"]]

    model = nk.KernelMachineCV(nk.GaussianKernel(), {"sigma": sigmas}, Cs, inner, **options)
    model.fit(X[:, :2], y), search.fit(X[:, :2], y)
    close(model.grid_table_["score"], search.cv_results_["mean_test_score"], 1e-4)
    close(model.score(X[:, :2], y), search.score(X[:, :2], y), 1e-4)
    assert is_regressor(model) == is_regressor(learner)


def test_the_result_and_its_seed():
    result = nk.nested_cv(nk.ODDKernel(), GRAPHS, Y, **QUICK)
    table = pd.DataFrame(result.table)
    assert list(table) == ["repeat", "fold", "score", "height", "lam", "C"]
    close(result.std, table.groupby("repeat").score.mean().std(ddof=0))
    assert result.mean > 0.85
    assert len(pd.DataFrame(result.grid_table)) == 8
    assert nk.nested_cv(nk.ODDKernel(), GRAPHS, Y, **QUICK).grid_table == result.grid_table
    assert (
        nk.nested_cv(nk.ODDKernel(), GRAPHS, Y, random_state=1, **QUICK).grid_table
        != result.grid_table
    )
    lazily = nk.nested_cv(nk.ODDKernel(), GRAPHS, Y, memory="60kB", **QUICK)
    close(lazily.scores, result.scores, atol=0.03)


def test_shuffled_labels_score_at_chance():
    graphs, random = labelled_graphs(200)[0], np.random.default_rng(0)
    shuffles = [random.permutation(np.arange(200) % 2) for _ in range(10)]
    results = [nk.nested_cv(nk.TreeContextKernel(), graphs, y, **QUICK) for y in shuffles]
    assert np.mean([result.mean for result in results]) == pytest.approx(0.5, abs=0.03)


def test_each_matrix_once_and_one_extraction_for_every_lam(monkeypatch):
    calls, extract, fill = [], nk.ODDKernel.extract, grams.fill_gram
    monkeypatch.setattr(nk.ODDKernel, "extract", lambda *a: calls.append("extract") or extract(*a))
    monkeypatch.setattr(grams, "fill_gram", lambda *a: calls.append("gram") or fill(*a))
    kernels = [nk.ODDKernel(height, lam) for lam in (0.5, 1, 2) for height in (1, 2)]
    nk.nested_cv(kernels, GRAPHS, Y, **QUICK | {"grid": None})
    assert calls == ["extract", "gram", "gram", "gram"] * 2


@pytest.mark.parametrize("outer, inner", [(3, 2), (GroupKFold(3), GroupKFold(2))])
def test_groups_stay_whole_and_inner_folds_stay_inside(outer, inner, monkeypatch):
    groups, seen, search = np.arange(120) // 6, [], nested.search
    monkeypatch.setattr(nested, "search", lambda *a: seen.extend(a[2]) or search(*a))
    nk.nested_cv(nk.ODDKernel(), GRAPHS, Y, outer=outer, inner=inner, repeats=1, groups=groups)
    assert len(seen) == 3
    for folds, (train, test) in seen:
        for a, b in [(train, test), *folds]:
            assert not set(groups[a]) & set(groups[b])
        assert all(set(a) | set(b) == set(train) for a, b in folds)


def test_it_resumes_after_a_kill(tmp_path):
    code = f"""
import os, signal
from numbakern.learn import grams
get = grams.Grams.get
grams.Grams.get = lambda self, position, *rest: (
    os.kill(os.getpid(), signal.SIGKILL) if position == 3 else get(self, position, *rest))
nk.nested_cv(nk.ODDKernel(), *labelled_graphs(120), cache=sys.argv[1], **{QUICK})
"""
    process = python(code, tmp_path)
    process.communicate()
    assert process.returncode == -signal.SIGKILL
    expected = nk.nested_cv(nk.ODDKernel(), GRAPHS, Y, **QUICK)
    for resumed in 3, 4:
        result = nk.nested_cv(nk.ODDKernel(), GRAPHS, Y, cache=tmp_path, **QUICK)
        assert (result.resumed, result.table) == (resumed, expected.table)
    for change in {"y": 1 - Y}, {"C": [1, 10]}, {"random_state": 5}, {"scoring": "f1"}:
        assert (
            nk.nested_cv(
                nk.ODDKernel(), GRAPHS, cache=tmp_path, **{"y": Y} | QUICK | change
            ).resumed
            == 0
        )
    fewer = QUICK | {
        "grid": {"height": [2], "lam": [1.5, 0.5]}
    }  # leaders whose outer folds are new
    assert (
        nk.nested_cv(nk.ODDKernel(), GRAPHS, Y, cache=tmp_path, **fewer).table
        == nk.nested_cv(nk.ODDKernel(), GRAPHS, Y, **fewer).table
    )


@pytest.mark.parametrize(
    "change, message",
    [
        ({"y": np.where(np.arange(120) < 2, "rare", Y)}, "class 'rare' has 2 sample.*3 folds"),
        ({"grid": {"heigth": [1]}}, "heigth"),
        ({"grid": {"height": [1, -1]}}, "height"),
        ({"grid": {"C": [1]}}, "C="),
        ({"scoring": "neg_log_loss"}, "without probabilities"),
        ({"C": [0]}, "C must be positive"),
        ({"outer": StratifiedKFold(3), "scoring": "acuracy"}, "acuracy"),
    ],
)
def test_bad_searches(change, message):
    with pytest.raises(ValueError, match=message):
        nk.nested_cv(nk.ODDKernel(), GRAPHS, **{"y": Y} | QUICK | change)


def test_the_recommended_kernels():
    model = nk.KernelMachineCV(nk.recommended_kernels(), C=10, cv=3).fit(GRAPHS, Y)
    assert model.score(*labelled_graphs(100, seed=1)) > 0.85


def test_a_class_that_a_training_fold_lacks():
    groups = np.where(CLASSES == 0, 0, 1 + np.arange(150) % 3)
    ours = nk.nested_cv(
        nk.GaussianKernel(1), iter(X), CLASSES, C=1, outer=GroupKFold(4), groups=groups
    )
    theirs = cross_validate(SVC(gamma=0.5), X, CLASSES, groups=groups, cv=GroupKFold(4))
    close(ours.scores[0], theirs["test_score"])
