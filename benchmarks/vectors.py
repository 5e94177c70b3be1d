"""Vector kernels."""

from functools import partial

import numba
import numpy as np
from sklearn.metrics.pairwise import pairwise_kernels

import numbakern as nk
from benchmarks.measure import check, faster, race

CASES = [
    ("Gaussian", nk.GaussianKernel(2), {"metric": "rbf", "gamma": 1 / 8}, 2.5, 4),
    ("polynomial", nk.PolyKernel(), {"metric": "poly", "gamma": 1}, 2.5, 0),
    ("Laplacian", nk.LaplacianKernel(0.1), {"metric": "laplacian", "gamma": 0.1}, 8, 15),
    ("Chi²", nk.Chi2Kernel(0.1), {"metric": "chi2", "gamma": 0.1}, 6, 0),
    ("linear", nk.LinearKernel(), {"metric": "linear"}, 1, 0),
    ("sigmoid", nk.SigmoidKernel(0.01), {"metric": "sigmoid", "gamma": 0.01}, 1, 0),
]


def cauchy(x: np.ndarray, y: np.ndarray) -> float:
    return 1 / (1 + np.sum((x - y) ** 2))


def compare(
    name: str, kernel: nk.Kernel, X: np.ndarray, peer: dict, floor: float, goal: float = 0
) -> None:
    ours, theirs = partial(kernel.gram, X), partial(pairwise_kernels, X, **peer)
    check(ours()[::7], theirs()[::7], 1e-10)
    mine, *settings = race(ours, theirs, partial(theirs, n_jobs=-1), repeats=3)
    faster(f"{name}, {X.shape[0]} × {X.shape[1]}", mine, "scikit-learn", min(settings), floor, goal)


def main() -> None:
    random = np.random.default_rng(0)
    X, wide = random.random((8000, 64)), random.random((4000, 2000))
    for name, kernel, peer, floor, goal in CASES:
        compare(name, kernel, X, peer, floor, goal)
    compare("Gaussian", nk.GaussianKernel(20), wide, {"metric": "rbf", "gamma": 1 / 800}, 1)
    compiled = nk.KernelFromCallable(numba.njit(cauchy))
    compare("a user's `njit` function", compiled, X[:1000], {"metric": cauchy}, 50)
