import kernelmethods
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from kernelmethods import categorical, numeric_kernels
from sklearn.gaussian_process.kernels import Matern
from sklearn.metrics import pairwise

import numbakern as nk
from numbakern.testing import check_kernel
from tests import naive
from tests.helpers import close


def ratio(top, bottom):
    return np.divide(top, bottom, out=np.zeros(np.shape(top)), where=bottom != 0)


def matern(x, y):
    r = np.sqrt(3 * np.sum((x - y) ** 2)) / 2
    return (1 + r) * np.exp(-r)


FORMULAS = [
    (nk.LinearKernel(), np.dot),
    (nk.PolyKernel(5, 0.1, 0.5), lambda x, y: (0.5 + 0.1 * x @ y) ** 5),
    (nk.SigmoidKernel(0.1, -1), lambda x, y: np.tanh(-1 + 0.1 * x @ y)),
    (nk.GaussianKernel(3), lambda x, y: np.exp(-np.sum((x - y) ** 2) / 18)),
    (nk.LaplacianKernel(0.1), lambda x, y: np.exp(-0.1 * np.abs(x - y).sum())),
    (nk.Chi2Kernel(0.1), lambda x, y: np.exp(-0.1 * ratio((x - y) ** 2, x + y).sum())),
    (nk.MaternKernel(2), matern),
    (nk.HadamardKernel(2), lambda x, y: ratio(x**2 * y**2, 2 * (x**2 + y**2)).sum()),
    (nk.MinMaxKernel(), lambda x, y: ratio(np.minimum(x, y).sum(), np.maximum(x, y).sum())),
    (nk.MatchCountKernel(), lambda x, y: np.mean(x == y)),
    (nk.MatchCountKernel(False), lambda x, y: np.sum(x == y)),
]
each_kernel = pytest.mark.parametrize(
    "kernel, formula", FORMULAS, ids=lambda own: type(own).__name__
)


def counts(rows, columns, seed=0):
    random = np.random.default_rng(seed)
    table = random.integers(1, 4, (rows, columns)) * (random.random((rows, columns)) < 4 / columns)
    table[1] = 0
    return table * 1.0


@each_kernel
@pytest.mark.parametrize("width", [1, 7, 130, 1500])
def test_equals_the_formula(kernel, formula, width):
    X, Y = counts(70, width), counts(9, width, 1)
    square, rows = naive.pairwise(formula, X, X), naive.pairwise(formula, Y, X)
    for form in np.array, scipy.sparse.coo_array:
        close(kernel.gram(form(X)), square, 1e-10)
        close(kernel.gram(form(Y), X), rows, 1e-10)
    check_kernel(kernel, X[:20])
    check_kernel(kernel, scipy.sparse.csr_matrix(X[:6]))


@each_kernel
def test_every_kind_of_table(kernel, formula, tmp_path):
    X = counts(8, 5)
    np.save(tmp_path / "X.npy", X.astype(np.float32))
    forms = [X.astype(kind) for kind in ("u1", "i8", "f2", ">f8", object)] + [
        X.tolist(),
        list(X),
        np.asfortranarray(X),
        pd.DataFrame(X, columns=list("abcde")).astype({"a": "Int64"}),
        np.load(tmp_path / "X.npy", mmap_mode="r"),
    ]
    for form in forms:
        close(kernel.gram(form), naive.pairwise(formula, X, X))
    close(kernel.gram(X > 0), kernel.gram((X > 0) * 1.0))


def test_a_wide_sparse_table_is_never_densified():
    X = scipy.sparse.csr_array(([1.0, 2, 2], [5, 10**10, 10**10], [0, 2, 3]), (2, 10**10 + 1))
    assert nk.LaplacianKernel().gram(X)[0, 1] == pytest.approx(np.exp(-1))


@pytest.mark.filterwarnings("ignore")
def test_equals_the_peers():
    X = np.random.default_rng(0).random((30, 6))
    for kernel, expected in [
        (nk.PolyKernel(), pairwise.polynomial_kernel(X, gamma=1)),
        (nk.GaussianKernel(), pairwise.rbf_kernel(X, gamma=1 / 8)),
        (nk.LaplacianKernel(), pairwise.laplacian_kernel(X, gamma=1)),
        (nk.Chi2Kernel(), pairwise.chi2_kernel(X)),
        (nk.SigmoidKernel(), pairwise.sigmoid_kernel(X, gamma=1)),
        (nk.LinearKernel(), pairwise.linear_kernel(X)),
        *((nk.MaternKernel(0.7, nu), Matern(0.7, nu=nu)(X)) for nu in (0.5, 1.5, 2.5)),
    ]:
        close(kernel.gram(X), expected, 1e-10)
    for name in "Linear", "Poly", "Gaussian", "Laplacian", "Chi2", "Sigmoid", "Hadamard":
        theirs = kernelmethods.KernelMatrix(getattr(numeric_kernels, f"{name}Kernel")(), False)
        theirs.attach_to(X)
        close(getattr(nk, f"{name}Kernel")().gram(X), theirs.full, 1e-10)
    words = np.array(["no", "yes", "maybe"])[(3 * X).astype(int)]
    close(
        nk.MatchCountKernel().gram(words),
        naive.pairwise(categorical.MatchCountKernel(), words, words),
    )


@pytest.mark.parametrize("width", [10, 200])
@pytest.mark.parametrize("kernel, formula", [FORMULAS[i] for i in (3, 4, 6)])
def test_far_from_the_origin(kernel, formula, width):
    X = np.random.default_rng(0).normal(size=(40, width)) / 4 + 1e6
    close(kernel.gram(X), naive.pairwise(formula, X, X), 1e-10)
    X[::2] -= 2e6  # two clusters, so that no shift helps
    close(kernel.gram(X[:25], X), naive.pairwise(formula, X[:25], X), 1e-10)


@pytest.mark.parametrize("scale", [1e-140, 1e-101, 1e-49, 1e49, 1e101, 1e140])
def test_chi_squared_in_any_unit(scale):
    X = counts(12, 19)
    X[:, :2] *= 1e-30  # beside ordinary coordinates and zeros
    expected = naive.pairwise(FORMULAS[5][1], X, X)
    close(nk.Chi2Kernel(0.1 / scale).gram(X * scale), expected, 1e-12)


def test_small_integers_do_not_wrap():
    assert nk.LaplacianKernel()(np.uint8([1]), np.uint8([2])) == pytest.approx(np.exp(-1))


def test_missing_values():
    X = counts(12, 6)
    X[np.random.default_rng(0).random(X.shape) < 0.3] = X[3] = np.nan
    squares = np.nan_to_num(pairwise.nan_euclidean_distances(X, squared=True), nan=np.inf)

    def over_shared(term, empty):
        def mean(x, y):
            shared = ~np.isnan(x + y)
            return term(x[shared], y[shared]).mean() if shared.any() else empty

        return naive.pairwise(mean, X, X)

    for kernel, expected in [
        (nk.GaussianKernel(missing="ignore"), np.exp(-squares / 8)),
        (
            nk.LaplacianKernel(missing="ignore"),
            np.exp(-6 * over_shared(lambda x, y: abs(x - y), np.inf)),
        ),
        (nk.MatchCountKernel(missing="ignore"), over_shared(np.equal, 0)),
    ]:
        close(kernel.gram(X), expected)
        check_kernel(kernel, X)


@each_kernel
@pytest.mark.parametrize(
    "form", [np.array, scipy.sparse.csc_array, lambda X: np.ma.masked_invalid(X)]
)
def test_nan_names_its_place(kernel, formula, form):
    X = np.ones((4, 3))
    X[2, 1] = np.nan
    with pytest.raises(ValueError, match=r"NaN.*row 2, column 1"):
        kernel.gram(form(X))


def test_categories():
    rows = [["red", 6, None], ["red", "6", "x"], [b"red", 6.0, np.nan], ["Red", "06", "x"]]
    kernel = nk.MatchCountKernel(return_perc=False, missing="ignore")
    expected = [[2, 2, 2, 0], [2, 3, 2, 1], [2, 2, 2, 0], [0, 1, 0, 3]]
    close(kernel.gram(rows), expected)
    close(kernel.gram(pd.DataFrame(rows)), expected)
    assert kernel([2**60, 5], [2**60 + 1, 5]) == kernel([2**53, 0.5], [2**53 + 1, 0.5]) == 1


@pytest.mark.parametrize(
    "kernel, X, Y, message",
    [
        (nk.Chi2Kernel(), [[1, -2]], None, "Negative.*row 0, column 1"),
        (nk.MinMaxKernel(), [[-1]], None, "Negative"),
        (nk.LinearKernel(), [[1, np.inf]], None, "inf at row 0, column 1"),
        (nk.LinearKernel(), [[1, 2]], [[1]], "2 features"),
        (nk.LinearKernel(), [[1, 2], [1]], None, "sample 1 has 1 values"),
        (nk.LinearKernel(), [[1, "red"]], None, "row 0, column 1 is not a number"),
        (
            nk.LinearKernel(),
            pd.DataFrame({"a": [1], "b": 2}),
            pd.DataFrame({"b": [1], "a": 2}),
            "columns",
        ),
        (nk.GaussianKernel(0), [[1]], None, "sigma"),
        (nk.MaternKernel(nu=2), [[1]], None, "nu"),
        (nk.PolyKernel(400), [[1e3]], None, "beyond float64"),
        (nk.SpectrumKernel(), "one string", None, "expected a sequence"),
        (nk.SpectrumKernel(), [1.5], None, "needs strings"),
    ],
)
def test_bad_input(kernel, X, Y, message):
    with pytest.raises((ValueError, TypeError), match=message):
        kernel.gram(X, Y)
