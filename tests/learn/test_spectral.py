import numpy as np
import pytest
from sklearn import decomposition, kernel_ridge
from sklearn.exceptions import ConvergenceWarning

import numbakern as nk
from tests.helpers import close, random_graphs

TRAIN, TEST = random_graphs(700), random_graphs(20, seed=1)
KERNELS = [nk.TreeContextKernel(), nk.ODDKernel(similarity="minmax")]


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("columns", [(), (2,)])
def test_ridge_equals_scikit_learns(kernel, columns):
    random = np.random.default_rng(0)
    y, weights = random.normal(size=(700, *columns)), random.integers(3, size=700)
    ours = nk.KernelRidge(kernel, alpha=0.1).fit(TRAIN, y, weights)
    theirs = kernel_ridge.KernelRidge(0.1, kernel="precomputed").fit(kernel.gram(TRAIN), y, weights)
    close(ours.predict(TEST), theirs.predict(kernel.gram(TEST, TRAIN)), atol=1e-7)


def test_the_preconditioner_works():
    X = np.random.default_rng(0).normal(size=(1500, 3))
    model = nk.KernelRidge(nk.GaussianKernel(1.0), alpha=1e-4).fit(X, X[:, 0])
    assert model.n_iter_ < 60  # over a thousand without one
    with pytest.warns(ConvergenceWarning):
        model.set_params(max_iter=1).fit(X, X[:, 0])


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("count", [30, 700])
def test_pca_equals_scikit_learns(kernel, count):
    train = TRAIN[:count]
    ours = nk.KernelPCA(kernel, 3)
    theirs = decomposition.KernelPCA(3, kernel="precomputed", eigen_solver="dense")
    close(ours.fit_transform(train), theirs.fit_transform(kernel.gram(train)), atol=1e-8)
    close(ours.eigenvalues_, theirs.eigenvalues_)
    close(ours.transform(TEST), theirs.transform(kernel.gram(TEST, train)), atol=1e-8)
