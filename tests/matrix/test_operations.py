import numpy as np
import pytest
from kernelmethods import operations as peer
from sklearn.preprocessing import KernelCenterer

import numbakern as nk
from tests import naive
from tests.helpers import close

X = np.random.default_rng(0).normal(size=(80, 3))
KERNELS = nk.PolyKernel(2), nk.GaussianKernel()
A, B = (kernel.gram(X) for kernel in KERNELS)


@pytest.fixture(params=["arrays", "lazy"])
def pair(request, small_batches):
    lazy = [nk.KernelMatrix(kernel, X, memory="50kB") for kernel in KERNELS]
    return lazy if request.param == "lazy" else (A.copy(), B.copy())


def cosine(A, B):
    return np.sum(A * B) / np.linalg.norm(A) / np.linalg.norm(B)


def test_numbers(pair):
    close(nk.frobenius_product(*pair), np.sum(A * B))
    close(nk.frobenius_norm(pair[0]), peer.frobenius_norm(A), 1e-10)
    close(nk.alignment(*pair), cosine(A, B))
    close(nk.alignment(1e200 * pair[0], 1e-200 * pair[1]), cosine(A, B))
    close(nk.centered_alignment(*pair), cosine(naive.centre(A), naive.centre(B)))
    close(nk.centered_alignment(*pair), peer.alignment_centered(A, B), 1e-10)
    close(nk.correlation(*pair), np.corrcoef(A.ravel(), B.ravel())[0, 1])
    constant = np.full(A.shape, 0.1)
    assert nk.centered_alignment(pair[0], constant) == nk.correlation(pair[0], constant) == 0


def test_matrices(pair):
    Z = np.column_stack([X[:, 0] * 1e9, X[:, 0], X[:, 1] > 0])  # redundant, in odd units
    design = np.column_stack([Z[:, 1:], np.ones(80)])
    R = np.eye(80) - design @ np.linalg.pinv(design)
    for result, expected in [
        (nk.center(pair[0]), peer.center_km(A)),
        (nk.normalize(pair[0]), peer.normalize_km(A)),
        (nk.linear_combination(pair, [2, -1]), 2 * A - B),
        (nk.remove_covariates(pair[0], Z), R @ A @ R),
    ]:
        assert type(result) is type(pair[0])
        close(np.asarray(result), expected, 1e-10, 1e-10)
    close(np.asarray(pair[0]), A)


def test_test_rows_against_training():
    rows, train, own = A[:30, 30:], A[30:, 30:], A.diagonal()
    close(nk.center(rows, train), KernelCenterer().fit(train).transform(rows), atol=1e-10)
    close(nk.normalize(rows, own[:30], own[30:]), nk.normalize(A)[:30, 30:])
    for test_rows in rows, rows[:, :30]:  # even if they happen to make a square
        with pytest.raises(ValueError, match="train"):
            nk.center(test_rows)
        with pytest.raises(ValueError, match="self-similarities"):
            nk.normalize(test_rows)


def test_the_ideal_kernel_ignores_class_names():
    y = np.arange(80) % 3
    for names in y, np.array([9, 2, 5])[y], np.array(["u", "w", "v"])[y]:
        close(nk.ideal_kernel(names).full, np.where(np.equal.outer(y, y), 1, -0.5))
    close(nk.ideal_kernel([3, 8]).full, [[1, -1], [-1, 1]])
    close(nk.ideal_kernel([3, 8], "regression").full, [[9, 24], [24, 64]])
    close(nk.ideal_kernel(X[:, 0]) @ X[:, 1], np.outer(X[:, 0], X[:, 0]) @ X[:, 1])


def test_semidefiniteness_is_relative():
    for scale in 1e-10, 1, 1e10:
        assert nk.is_psd(scale * A)
        assert not nk.is_psd(scale * (A - 1e-3 * np.eye(80)))
    assert not nk.is_psd(np.triu(B))
    many = np.random.default_rng(0).normal(size=(600, 3))
    assert nk.is_psd(nk.KernelMatrix(nk.PolyKernel(), many, memory="8MB"))
    assert not nk.is_psd(nk.KernelMatrix(nk.SigmoidKernel(), many, memory="8MB"))


def test_sets():
    mine = nk.KernelMatrix(KERNELS[0], name="poly")
    members = nk.KernelSet([mine]).attach_to(X)
    members.extend([KERNELS[1], 2 * B])
    members[2].attrs["given"] = True
    close(members.sum().full, A + 3 * B)
    close(members.product().full, 2 * A * B * B)
    close(members.take([0, 1]).average().full, (A + B) / 2)
    close(members[:2].average([3, 1]).full, 0.75 * A + 0.25 * B)
    close(members.similarity(centered=False)[1], [cosine(A, B), 1, 1])
    assert list(members.filter(given=True)) == [members[2]]
    assert list(members.filter(name=lambda name: "ol" in name)) == [members[0]]
    assert "no samples" in repr(mine)
    with pytest.raises(ValueError, match="shape"):
        members.append(np.eye(3))
