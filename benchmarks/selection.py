"""Model selection and training."""

from functools import partial

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC

import numbakern as nk
from benchmarks.measure import dataset, duration, faster, fresh, race, row, timed, under
from benchmarks.table1 import experiment
from numbakern.learn.candidates import candidates
from numbakern.learn.grams import Grams


def hiv_holdout(linear: bool) -> tuple[float, float]:
    graphs, y = dataset("molecules/HIV.csv", "HIV_active")
    train, test = train_test_split(np.arange(len(y)), test_size=0.2, stratify=y, random_state=0)
    model = nk.KernelMachine(nk.TreeContextKernel(3, similarity="minmax"), memory="1GB")
    if linear:
        model = make_pipeline(nk.FeatureVectorizer(nk.TreeContextKernel(3)), LinearSVC())
    model.fit(graphs[train[:1500]], y[train[:1500]])
    seconds = timed(lambda: model.fit(graphs[train], y[train]))[0]
    return seconds, roc_auc_score(y[test], model.decision_function(graphs[test]))


def main() -> None:
    graphs, y = dataset("graphs/NCI1.zip")
    paper, kernel = experiment("paper", "TCK", "NCI1"), nk.TreeContextKernel(3)
    K, folds = kernel.gram(graphs), StratifiedKFold(3, shuffle=True, random_state=0)
    search = GridSearchCV(SVC(kernel="precomputed"), {"C": paper["C"]}, cv=folds)
    ours = partial(nk.nested_cv, kernel, graphs, y, C=paper["C"], outer=folds, inner=folds)
    peers = [
        partial(cross_val_score, search, K, y, cv=folds, n_jobs=-1),
        partial(
            cross_val_score,
            GridSearchCV(search.estimator, search.param_grid, cv=folds, n_jobs=-1),
            K,
            y,
            cv=folds,
        ),
    ]
    np.testing.assert_allclose(ours().scores[0], peers[0](), atol=0.003)
    mine, *theirs = race(ours, *peers, repeats=3)
    work = "nested CV on NCI1, 8 values of C, 3 × 3 folds, our Gram matrix included"
    faster(work, mine, "scikit-learn", min(theirs), 4, goal=15)

    kernels, _ = candidates(paper["kernel"], paper["grid"])

    def together() -> None:
        grams = Grams(kernels, graphs, None, "1GB")
        for position in grams.order():
            last = grams.get(position, for_solver=False)
        np.testing.assert_allclose(last[:50, :50], kernels[position].gram(graphs[:50]), atol=1e-12)

    def separately() -> None:
        for own in kernels:
            own.gram(graphs)

    shared, apart = race(together, separately, repeats=1)
    faster("the paper's 110 Gram matrices of NCI1, float64", shared, "separate calls", apart, 1.5)

    (seconds, auc), peak = fresh(hiv_holdout, False)
    row(
        'exact SVM on 80% of HIV, min-max, `memory="1GB"`',
        duration(seconds),
        "",
        f"ROC AUC {auc:.3f}",
        "",
        None,
    )
    under("its peak resident memory", peak, 2, "GB")
    (seconds, auc), _ = fresh(hiv_holdout, True)
    row(
        "`FeatureVectorizer` and `LinearSVC` on the same split",
        duration(seconds),
        "",
        f"ROC AUC {auc:.3f}",
        "",
        None,
    )
