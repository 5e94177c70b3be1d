"""Our solver against libsvm."""

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

import numbakern as nk
from numbakern.learn import solver
from tests.helpers import close, labelled_graphs

GRID = 10.0 ** np.arange(-4, 4)


def compare(K, y, weights=None, Cs=GRID, largest_set=None):
    signs, train = np.where(y == y.max(), 1.0, -1.0), np.arange(len(y)) % 5 > 0
    weights = np.ones(len(y)) if weights is None else weights
    rows = solver.DenseRows.of(nk.KernelMatrixPrecomputed(K))
    rows.largest_set = largest_set or rows.largest_set
    path = solver.solve_path(rows, signs, weights * train, Cs, 1e-3)
    for C, (beta, intercept, values) in zip(Cs, path, strict=True):
        svc = SVC(kernel="precomputed", C=C).fit(
            K[np.ix_(train, train)], signs[train], weights[train]
        )
        theirs = np.zeros(len(y))
        theirs[np.flatnonzero(train)[svc.support_]] = svc.dual_coef_[0]
        close(*(signs @ own - own @ K @ own / 2 for own in (beta, theirs)), rtol=1e-3)
        assert abs(beta.sum()) < 1e-9 * C * len(y)
        assert ((signs * beta >= 0) & (signs * beta <= C * weights * train)).all()
        assert np.mean(np.sign(values) == svc.predict(K[:, train])) >= 0.99
        close(values, K @ beta + intercept, atol=0.02)


@pytest.mark.parametrize("height, lam", [(1, 0.5), (3, 0.1), (3, 1.0), (10, 1.8)])
def test_the_whole_grid_on_cpdb(data, height, lam):
    graphs, y = nk.read_graphs(data / "graphs/CPDB.gsp")
    compare(nk.TreeContextKernel(height, lam).gram(graphs), y)


@pytest.mark.parametrize("largest_set", [None, 64])
def test_the_whole_grid_on_nci1(nci1, largest_set):
    compare(nk.TreeContextKernel(4, 1.4).gram(nci1[0][::3]), nci1[1][::3], largest_set=largest_set)


def test_duplicates_with_conflicting_classes():
    graphs, y = labelled_graphs(150)
    rows = np.r_[:150, :100, :50]
    compare(nk.ODDKernel(2).gram(graphs[rows]), y[rows] ^ (np.arange(300) % 7 == 0))


def test_imbalance_and_class_weights():
    graphs, _ = labelled_graphs(400)
    K, y = nk.TreeContextKernel().gram(graphs), (graphs.n_vertices == 4) * 1
    compare(K, y)
    compare(K, y, np.where(y, 8.0, 0.5))


def test_unnormalised_kernels(mutag):
    K = nk.WeisfeilerLehmanKernel(3, normalize=False).gram(mutag[0])
    compare(K, mutag[1])
    signs, decisions = 1.0 * mutag[1], []
    for scale in 1, 1e100, 1e-100:  # far outside float32
        rows = solver.DenseRows.of(nk.KernelMatrixPrecomputed(K * scale))
        decisions.append(next(solver.solve_path(rows, signs, np.ones(188), [0.1 / scale], 1e-5))[2])
        close(decisions[-1], decisions[0], atol=1e-3)


def test_it_stops_and_warns(monkeypatch):
    X = np.random.default_rng(0).normal(size=(300, 2))
    y = np.arange(300) % 2
    nk.KernelMachine(nk.SigmoidKernel(), C=100).fit(X, y)  # indefinite, and still it ends
    monkeypatch.setattr(solver, "MAX_STEPS", 1000)
    with pytest.warns(ConvergenceWarning, match="did not converge"):
        nk.KernelMachine(nk.LinearKernel(), C=1e9).fit(X, y)


def test_one_huge_sample():
    X = np.random.default_rng(0).normal(size=(60, 3))
    y = X[:, 0] * X[:, 1] > 0
    X[1] *= 1e4
    K = nk.PolyKernel(3).gram(X)
    ours = nk.KernelMachine(nk.PolyKernel(3)).fit(X, y).predict(X)
    assert (ours == SVC(kernel="precomputed").fit(K, y).predict(K))[2:].all()


@pytest.mark.parametrize("factor", [1, 1000])
def test_rows_from_several_panels(factor):
    X = np.random.default_rng(0).random((2100, 3))
    K = nk.KernelMatrix(factor * nk.GaussianKernel(0.5), X, memory="30MB")
    rows = solver.DenseRows.of(K)
    assert len(K._source.spans()) > 1
    close(rows._rows / rows.scale, factor * rbf_kernel(X, gamma=2), 1e-6)
