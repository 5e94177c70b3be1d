"""Algebra, mixed data, users' own kernels, and the conformance check itself."""

import numba
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

import numbakern as nk
from numbakern.testing import check_kernel
from tests import naive
from tests.helpers import close, labelled_graphs

X = np.random.default_rng(0).random((20, 4))
GRAPHS, Y = labelled_graphs(20)


def test_algebra():
    a, b = nk.GaussianKernel(), nk.LinearKernel()
    A, B = a.gram(X), b.gram(X)
    for kernel, expected in [
        (2 * a + b, 2 * A + B),
        (np.float64(0.5) * (a * b) * 3, 1.5 * A * B),
        (sum([a, a, b]) ** 2, (2 * A + B) ** 2),
        (nk.Normalized(b), B / np.sqrt(np.outer(B.diagonal(), B.diagonal()))),
    ]:
        close(kernel.gram(X), expected)
        check_kernel(kernel, X)
    close((a + b).set_params(k1__sigma=1).gram(X), nk.GaussianKernel(1).gram(X) + B)
    with pytest.raises(TypeError, match="exponent"):
        (a**0.5).gram(X)


def test_normalising():
    kernel = nk.Normalized(nk.LinearKernel())
    close(kernel.gram(X * 1e-5), kernel.gram(X))
    close(kernel.gram([[0], [3]]), [[0, 0], [0, 1]])
    with pytest.raises(ValueError, match="negative self-similarity"):
        nk.Normalized(nk.SigmoidKernel(0.01, -2)).gram(X)


def test_mixed_data():
    columns = {"graph": list(GRAPHS), "u": X[:, 0], "v": X[:, 1], "kind": ["xy"[y] for y in Y]}
    frame = pd.DataFrame(columns)
    parts = nk.ODDKernel(), nk.GaussianKernel(), nk.MatchCountKernel()
    expected = parts[0].gram(GRAPHS) * parts[1].gram(X[:, :2]) + np.equal.outer(Y, Y)
    for data, keys in [
        (frame, ["graph", ["u", "v"], "kind"]),
        (frame, [0, slice(1, 3), [3]]),
        (columns | {"graph": GRAPHS}, ["graph", ["u", "v"], "kind"]),
        (frame.to_dict("records"), ["graph", ("u", "v"), "kind"]),
        (list(frame.itertuples(index=False, name=None)), [0, [1, 2], 3]),
        (frame.to_numpy(), [0, [1, 2], 3]),
    ]:
        graph, numbers, kind = map(nk.OnColumns, parts, keys)
        close((graph * numbers + kind).gram(data), expected)
        check_kernel(graph * numbers + kind, data)
    search = GridSearchCV(
        nk.KernelMachine(graph + kind), {"kernel__k1__kernel__height": [1, 2]}, cv=2
    )
    assert search.fit(frame, Y).score(frame, Y) == 1
    with pytest.raises(ValueError, match="no column 'mass'"):
        nk.OnColumns(nk.LinearKernel(), "mass").gram(frame)


class Chi2(nk.BaseKernelFunction):
    """In the style of the kernelmethods paper."""

    def __init__(self, gamma=1.0):
        super().__init__(name="chi2")
        self.gamma = gamma

    def __call__(self, x, y):
        return np.exp(-self.gamma * np.nansum((x - y) ** 2 / (x + y)))

    def __str__(self):
        return f"{self.name}(gamma={self.gamma})"


class Matches(nk.BaseKernelFunction):
    version = "2026-12"

    def __init__(self, return_perc=True):
        self.return_perc = return_perc
        super().__init__("MatchPerc" if return_perc else "MatchCount")

    def __call__(self, x, y):
        return np.sum(x == y) / (len(y) if self.return_perc else 1)


def test_subclasses():
    close(nk.KernelMatrix(Chi2(2), X).full, nk.Chi2Kernel(2).gram(X))
    close(Chi2().gram(X.tolist()), nk.Chi2Kernel().gram(X))
    words = np.array(list("abc"))[(3 * X).astype(int)]
    close(Matches().gram(words.tolist()), nk.MatchCountKernel().gram(words))
    check_kernel(Chi2() + nk.LinearKernel(), X, psd=True)
    assert nk.KernelMatrix(clone(Chi2()).set_params(gamma=3)).name == "chi2(gamma=3)"


def shared(x, y, bonus=0):
    return len(x & y) + bonus


def test_a_function_on_any_objects():
    sets = [{1, 2}, {2, 3}, {7}, {7, 8}]
    assert nk.KernelMachine(shared).fit(X=sets, y=list("aabb")).predict([{8, 7}]) == ["b"]
    kernel = clone(nk.KernelFromCallable(shared, bonus=1)).set_params(bonus=2)
    close(kernel.gram(sets), naive.pairwise(shared, sets, sets) + 2)
    check_kernel(kernel, sets, psd=True)
    with pytest.raises(TypeError, match="must return one number"):
        nk.KernelFromCallable(lambda x, y: x & y).gram(sets)


def test_a_compiled_function():
    @numba.njit
    def cauchy(x, y, scale=1.0, power=1):
        if x[0] < 0:
            raise ValueError("negative")
        return (1 + scale * np.sum((x - y) ** 2)) ** -power

    data = np.random.default_rng(0).random((150, 3))
    expected = naive.pairwise(lambda x, y: cauchy.py_func(x, y, 1.0, 2), data, data)
    kernel = nk.KernelFromCallable(cauchy, power=2)
    close(kernel.gram(data), expected)
    close(kernel.gram(data[:70].tolist(), data), expected[:70])
    data[100] = -1
    with pytest.raises(ValueError, match="negative"):
        kernel.gram(data, data[:3])


def test_a_users_kernel_is_cached_only_under_a_version(tmp_path):
    def computed(kernel, data=X):
        return nk.KernelMatrix(kernel, data, cache=tmp_path).compute().cache_info().tiles_computed

    for unversioned in Chi2(), np.dot, Chi2() + nk.LinearKernel():
        with pytest.warns(nk.CacheWarning, match="version"):
            assert [computed(unversioned), computed(unversioned)] == [1, 1]
    assert [computed(kernel) for kernel in (Matches(), Matches(), Matches(False))] == [1, 0, 1]
    runs = [(1, 0, {1}), (1, 0, {1}), (2, 0, {1}), (2, 1, {1}), (2, 1, {2})]
    counts = [computed(nk.KernelFromCallable(shared, version=v, bonus=b), [s]) for v, b, s in runs]
    assert counts == [1, 0, 1, 1, 1]


def test_mercers_condition():
    assert nk.is_psd(Chi2(), X)
    assert not nk.is_psd(lambda x, y: np.abs(x - y).sum(), X)
    assert not nk.is_psd(lambda x, y: x @ y + 1e-3 * x[0], X)


class CentresItsBatch(nk.LinearKernel):
    def prepare(self, samples, extractor=None):
        return samples.floats() - samples.floats().mean(axis=0)


@pytest.mark.parametrize(
    "kernel, problem",
    [
        (lambda x, y: x[0] * y[1], "not symmetric"),
        (lambda x, y: -(x @ y), "not positive semidefinite"),
        (CentresItsBatch(), "a batch of other samples"),
    ],
)
def test_check_kernel_catches(kernel, problem):
    with pytest.raises(AssertionError, match=problem):
        check_kernel(kernel, X, psd=True)


def test_functions_of_one_version_do_not_share_tiles(tmp_path):
    def scaled(factor):
        return lambda x, y: factor * x * y

    functions = [scaled(2), scaled(3), lambda x, y: x + y, lambda x, y: x * y, lambda x, y, c=5: c]
    kernels = [nk.KernelFromCallable(function, version=1) for function in functions]
    assert [nk.KernelMatrix(k, [1], cache=tmp_path)[0, 0] for k in kernels] == [2, 3, 2, 1, 5]


def test_one_kernel_in_two_places_has_two_sets_of_parameters():
    inner = nk.GaussianKernel()
    bucket = nk.KernelBucket(
        inner + inner, {"k1__sigma": [1, 9], "k2": [inner], "k2__sigma": [3, 4]}, normalize=False
    )
    assert [(K.kernel.k1.sigma, K.kernel.k2.sigma) for K in bucket] == [
        (1, 3),
        (1, 4),
        (9, 3),
        (9, 4),
    ]
    assert clone(inner + inner).set_params(k1__sigma=7).k2.sigma == inner.sigma == 2


def test_a_function_gets_the_same_objects_in_any_batch():
    kernel, lists = nk.KernelFromCallable(lambda x, y: len(set(x + y))), [[1, 2], [2, 3]]
    assert kernel(*lists) == kernel.gram(lists)[0, 1] == kernel.gram([*lists, [1]])[0, 1] == 3
    with pytest.raises(ValueError, match="columns"):
        nk.KernelFromCallable(np.dot).gram(
            pd.DataFrame(X, columns=list("abcd")), pd.DataFrame(X, columns=list("dcba"))
        )


def test_a_subclass_may_rename_its_parameters():
    class Renamed(nk.BaseKernelFunction):
        def __init__(self, power=2):
            self.exponent = power

        def __call__(self, x, y):
            return (x @ y) ** self.exponent

    model = GridSearchCV(nk.KernelMachine(2 * Renamed(3)), {"C": [1]}, cv=2).fit(X, Y)
    assert "Renamed()" in repr(model.best_estimator_)
    assert model.best_estimator_.kernel_.kernel.exponent == 3


def test_one_column_of_strings_is_not_taken_for_tokens():
    records = [{"s": "abab"}, {"s": "bab"}]
    kernel = nk.SpectrumKernel(2, normalize=False)
    for data in records, pd.DataFrame(records):
        close(nk.OnColumns(kernel, "s").gram(data), [[5, 3], [3, 2]])
        with pytest.raises(ValueError, match="the column of strings itself"):
            nk.OnColumns(kernel, ["s"]).gram(data)
