"""Every kind of lazy matrix against its dense twin."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from sklearn.preprocessing import KernelCenterer

import numbakern as nk
from tests import naive
from tests.helpers import close, random_graphs

KERNEL = nk.TreeContextKernel(2, 0.8, normalize=False)
GRAPHS = random_graphs(100)
KINDS = [
    "square",
    "rectangular",
    "minmax",
    "cached",
    "tight",
    "float32",
    "normalized",
    "normalized_rectangular",
    "centered",
    "centered_rectangular",
    "sum",
    "product",
    "chain",
    "precomputed",
    "constant",
    "file",
]


def twins(kind, folder):
    G = KERNEL.gram(GRAPHS)
    unit = G / np.sqrt(np.outer(G.diagonal(), G.diagonal()))
    K, R = nk.KernelMatrix(KERNEL, GRAPHS), nk.KernelMatrix(KERNEL, GRAPHS[:37], GRAPHS[30:])
    minmax = nk.ODDKernel(similarity="minmax")
    centred = naive.centre(G)
    if kind == "file":
        R.to_hdf5(folder / "gram.h5")
        return nk.KernelMatrix.from_hdf5(folder / "gram.h5", memory="100kB"), G[:37, 30:]
    return {
        "square": (K, G),
        "rectangular": (R, G[:37, 30:]),
        "minmax": (nk.KernelMatrix(minmax, GRAPHS, memory="100kB"), minmax.gram(GRAPHS)),
        "cached": (nk.KernelMatrix(KERNEL, GRAPHS, cache=folder), G),
        "tight": (nk.KernelMatrix(KERNEL, GRAPHS, memory="20kB"), G),
        "float32": (nk.KernelMatrix(KERNEL, GRAPHS, cache=folder, dtype="float32"), G.astype("f")),
        "normalized": (K.normalized(), unit),
        "normalized_rectangular": (R.normalized(), unit[:37, 30:]),
        "centered": (K.centered(), centred),
        "centered_rectangular": (
            R.centered(),
            KernelCenterer().fit(G[30:, 30:]).transform(G[:37, 30:]),
        ),
        "sum": (2 * K - unit + 1, 2 * G - unit + 1),
        "product": (G * K.normalized() / 4, G * unit / 4),
        "chain": (
            K.centered().normalized(),
            centred / np.sqrt(np.outer(*[centred.diagonal()] * 2)),
        ),
        "precomputed": (nk.KernelMatrixPrecomputed(G[:60].astype(int)), G[:60].astype(int) * 1.0),
        "constant": (nk.ConstantKernelMatrix(50, 2.5), np.full((50, 50), 2.5)),
    }[kind]


@pytest.mark.parametrize("kind", KINDS)
def test_every_accessor(kind, tmp_path, small_batches):
    K, dense = twins(kind, tmp_path)
    tolerance = {"rtol": 1e-5, "atol": 1e-2} if kind == "float32" else {"atol": 1e-8}
    rows, columns = np.array([30, 2, 2, -1, 0]), np.arange(K.shape[1])[::-1][:45]
    keys = [
        (3, 5),
        -1,
        [2, 0, 2],
        np.ix_(rows, columns),
        (rows, rows),
        np.s_[5:35, 20:],
        dense > 30,
    ]
    for key in keys * 2:
        close(K[key], dense[key], **tolerance)
    assert (K.shape, K.dtype, K.full.dtype) == (dense.shape, dense.dtype, dense.dtype)
    close(np.asarray(K), dense, **tolerance)
    close(K(7, 33), dense[7, 33], **tolerance)
    close(K.diagonal(), dense.diagonal(), **tolerance)
    close(K.frob_norm, np.linalg.norm(dense), **tolerance)
    random = np.random.default_rng(0)
    right, left = random.normal(size=(K.shape[1], 3)), random.normal(size=K.shape[0])
    close(K @ right, dense @ right, **tolerance)
    close(left @ K, left @ dense, **tolerance)
    close(K.as_linear_operator().T @ left, left @ dense, **tolerance)
    indices, values = K.top_k(4)
    close(values, -np.sort(-dense)[:, :4], **tolerance)
    close(np.take_along_axis(dense, indices, 1), values, **tolerance)
    close(pickle.loads(pickle.dumps(K)).full, dense, **tolerance)
    close(K.to_dask().compute(), dense, **tolerance)
    if kind in ("square", "cached", "tight", "normalized", "centered", "chain"):
        assert np.array_equal(K.full, K.full.T)


axis_index = st.one_of(
    st.integers(-8, 8),
    st.slices(9),
    st.lists(st.integers(-8, 7), max_size=3),
    st.sampled_from([None, ..., True, 1.5, "a", (0, 1), np.array(2), np.uint8([1, 1])]),
    hnp.arrays(bool, st.sampled_from([5, 7, (5, 7), 0])),
    hnp.arrays(int, hnp.array_shapes(max_side=2), elements=st.integers(-5, 4)),
)


@settings(max_examples=1500)
@given(axis_index | st.lists(axis_index, max_size=3).map(tuple))
def test_any_index_does_what_numpy_does(key):
    dense = np.outer(np.arange(1.0, 6), 10.0 ** np.arange(7))
    K = nk.KernelMatrix(nk.LinearKernel(), np.arange(1, 6), 10 ** np.arange(7))
    try:
        expected = dense[key]
    except (IndexError, ValueError, TypeError) as error:
        with pytest.raises(type(error)):
            K[key]
    else:
        assert type(K[key]) is type(expected)
        close(K[key], expected)


@pytest.mark.parametrize("cached", [False, True])
def test_one_entry_prepares_two_samples(cached, tmp_path):
    K = nk.KernelMatrix(KERNEL, GRAPHS, cache=tmp_path if cached else None)
    assert K.cache_info() == (0, 0, 0, 0)
    assert K[3, 50] == pytest.approx(KERNEL(GRAPHS[3], GRAPHS[50]))
    assert K.cache_info().samples_prepared == 2


def test_scattered_pairs_do_not_compute_their_square():
    K = nk.KernelMatrix(nk.LinearKernel(), np.arange(200_000))
    rows = np.arange(0, 200_000, 10)
    close(K[rows, rows[::-1]], rows * rows[::-1])


def test_too_large(tmp_path):
    K = nk.KernelMatrix(nk.LinearKernel(), np.arange(1, 10**6 + 1, dtype=np.int32))
    assert K[46_340, 46_340] == 2_147_488_281
    with pytest.raises(nk.TooLargeError, match=r"8 TB.*top_k"):
        _ = K.full
    with pytest.raises(nk.TooLargeError, match=r"4 TB.*cache="):
        K.compute()
    with pytest.raises(nk.TooLargeError, match=r"400 TB.*float32"):
        nk.KernelMatrix(nk.LinearKernel(), np.arange(10**7), cache=tmp_path).compute()
    with pytest.raises(nk.TooLargeError, match="800 TB"):
        nk.ConstantKernelMatrix(10**7).to_hdf5(tmp_path / "gram.h5")


def test_products_go_through_the_features(small_batches):
    K = nk.KernelMatrix(KERNEL, GRAPHS)
    close(
        K.centered() @ np.arange(100), naive.centre(KERNEL.gram(GRAPHS)) @ np.arange(100), atol=1e-8
    )
    assert K.cache_info().tiles_computed == 0


def test_ties_go_to_the_lower_column(small_batches):
    indices, _ = nk.KernelMatrix(nk.LinearKernel(), np.ones(100), memory="10kB").top_k(3)
    assert (indices == [0, 1, 2]).all()


def test_later_changes_do_not_reach_a_matrix():
    kernel, X = nk.PolyKernel(2), np.array([[1.0], [2.0]])
    K = nk.KernelMatrix(kernel).attach_to(X)
    kernel.set_params(degree=3)
    X[:] = 0
    K.full[:] = 0
    close(K.full, [[4, 9], [9, 25]])


def test_empty_sets(tmp_path):
    for X, Y in (GRAPHS[:0], None), (GRAPHS[:0], GRAPHS), (GRAPHS, GRAPHS[:0]):
        K = nk.KernelMatrix(KERNEL, X, Y, cache=tmp_path).compute()
        assert K.full.shape == KERNEL.gram(X, Y).shape == K.shape
        close(K @ np.ones(K.shape[1]), np.zeros(K.shape[0]))


def test_bad_use():
    with pytest.raises(ValueError, match="attach_to"):
        nk.KernelMatrix(KERNEL)[0, 0]
    with pytest.raises(TypeError, match=r"did you mean ODDKernel\(\)"):
        nk.KernelMatrix(nk.ODDKernel)
    with pytest.raises(ValueError, match="dtype"):
        nk.KernelMatrix(KERNEL, dtype=int)
    with pytest.raises(ValueError, match="beyond float32"):
        nk.KernelMatrix(nk.LinearKernel(), [1e30], dtype="float32")[0, 0]
    with pytest.raises(ValueError, match="shapes"):
        nk.ConstantKernelMatrix(2) + nk.ConstantKernelMatrix(3)
    with pytest.raises(ValueError, match="nan at row 0, column 1"):
        nk.KernelMatrixPrecomputed([[1, np.nan]])[0]
