import numpy as np
import pytest
import scipy.optimize
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

import numbakern as nk
from tests import naive
from tests.helpers import close, labelled_graphs

X = np.random.default_rng(0).normal(size=(150, 5))
TARGETS = {"two": X[:, 3] > 0, "three": np.digitize(X[:, 3], [-0.5, 0.5]), "real": np.sin(X[:, 3])}
ONE_PER_COLUMN = [nk.OnColumns(nk.GaussianKernel(1), column) for column in range(5)]
GRAMS = [kernel.gram(X) for kernel in ONE_PER_COLUMN]


@pytest.mark.parametrize("method", ["alignment", "cv"])
@pytest.mark.parametrize("target", TARGETS)
def test_ranking_finds_the_informative_kernel(target, method):
    best, second, *_ = nk.rank_kernels(
        nk.KernelSet(ONE_PER_COLUMN).attach_to(X), TARGETS[target], method
    )
    assert best.position == 3
    assert best.score > second.score + 0.25
    kind = nk.OptimalKernelSVR if target == "real" else nk.OptimalKernelSVC
    model = kind(ONE_PER_COLUMN, method).fit(X[:100], TARGETS[target][:100])
    assert model.score(X[100:], TARGETS[target][100:]) > 0.9


def test_ranking_scores_are_real_scores():
    y, cv = TARGETS["three"], StratifiedKFold(4)
    for entry in nk.rank_kernels(GRAMS[2:4], y, "cv", cv=cv, C=2):
        theirs = cross_val_score(SVC(kernel="precomputed", C=2), entry.matrix.full, y, cv=cv)
        assert entry.score == pytest.approx(theirs.mean(), abs=0.01)


@pytest.mark.parametrize(
    "method, target",
    [
        ("alignment", "two"),
        ("alignment", "three"),
        ("alignment", "real"),
        ("easymkl", "two"),
        ("easymkl", "three"),
    ],
)
def test_mkl_finds_the_informative_kernel(method, target):
    kind, y = nk.MKLRegressor if target == "real" else nk.MKLClassifier, TARGETS[target]
    model = kind(ONE_PER_COLUMN, method).fit(X[:100], y[:100])
    assert model.weights_[3] > 0.6
    assert model.weights_.sum() == pytest.approx(1)
    assert model.score(X[100:], y[100:]) > 0.9
    close(model.kernel_.gram(X), np.tensordot(model.weights_, GRAMS, 1))


def test_alignment_weights_solve_the_papers_problem():
    y = X[:, 0] + X[:, 1] / 2
    grams = [gram * scale for gram, scale in zip(GRAMS, [1, 50, 1, 0.1, 1], strict=True)]
    design = np.transpose([naive.centre(gram).ravel() for gram in grams])
    expected, _ = scipy.optimize.nnls(design, np.outer(y, y).ravel())
    close(nk.AlignmentMKL().fit(grams, y).weights_, expected / expected.sum(), atol=1e-8)


@pytest.mark.parametrize("lam", [0.1, 0.9, 1])
def test_easymkl_weights_solve_the_papers_problem(lam):
    grams, signs = [gram[:40, :40] for gram in GRAMS], np.where(TARGETS["two"][:40], 1, -1)
    Q = (1 - lam) * np.outer(signs, signs) * sum(grams) + lam * np.eye(40)
    gamma = scipy.optimize.minimize(
        lambda g: (g @ Q @ g, 2 * Q @ g),
        np.full(40, 0.05),
        jac=True,
        bounds=[(0, 1)] * 40,
        constraints=scipy.optimize.LinearConstraint([signs > 0, signs < 0], 1, 1),
        tol=1e-14,
    ).x
    expected = np.array([(signs * gamma) @ gram @ (signs * gamma) for gram in grams])
    close(nk.EasyMKL(lam).fit(grams, signs).weights_, expected / expected.sum(), atol=1e-4)


def test_a_new_mkl_method():
    class Last(nk.BaseMKL):
        def weigh(self, matrices, y, task):
            return 5 * (np.arange(len(matrices)) == len(matrices) - 1)

    assert nk.MKLClassifier(ONE_PER_COLUMN, Last()).fit(X, TARGETS["two"]).weights_[-1] == 1
    with pytest.raises(ValueError, match="EasyMKL needs classes"):
        nk.MKLRegressor(ONE_PER_COLUMN, "easymkl").fit(X, TARGETS["real"])


def test_buckets():
    assert [len(nk.KernelBucket(name)) for name in ("exhaustive", "light")] == [25, 15]
    assert len(nk.KernelBucket().filter(family="GaussianKernel", sigma=lambda s: s > 1)) == 3
    graphs, _ = labelled_graphs(10)
    bucket = nk.KernelBucket(nk.ODDKernel(), {"height": [1, 2], "lam": [0.5, 1]}).attach_to(graphs)
    close(bucket.filter(height=2, lam=0.5)[0].full, nk.ODDKernel(2, 0.5).gram(graphs))


def test_an_indefinite_member_is_reported_and_left_out():
    name, small = r"SigmoidKernel\(offset=-2.0\)", X / 10
    with pytest.warns(nk.LeftOutWarning, match=name):
        bucket = nk.KernelBucket().attach_to(small)
    assert (len(bucket), list(bucket.left_out)) == (24, ["SigmoidKernel(offset=-2.0)"])
    assert len(bucket.attach_to(X + 10)) == 25
    with pytest.warns(nk.LeftOutWarning, match=name):
        assert len(nk.OptimalKernelSVC().fit(small, TARGETS["two"]).ranking_) == 24
    with pytest.warns(nk.LeftOutWarning, match=name):
        model = nk.MKLClassifier("exhaustive").fit(small, TARGETS["two"])
    assert model.weights_[22] == 0
    assert "offset=-2" in model.kernel_names_[22]


def strings():
    random = np.random.default_rng(0)
    texts = ["".join(random.choice(list("ab"), 20)) + "cccc" * (i % 2) for i in range(60)]
    return texts, np.arange(60) % 2


@pytest.mark.parametrize(
    "kernel, data",
    [(nk.TreeContextKernel(0), labelled_graphs(60)), (nk.SpectrumKernel(), strings())],
)
def test_graphs_and_strings_as_they_are(kernel, data):
    for model in [
        nk.OptimalKernelSVC([kernel, kernel**2], C=10),
        nk.MKLClassifier([kernel, kernel**2], C=10),
        nk.KernelMachineCV(kernel, cv=3),
        make_pipeline(nk.KernelTransformer(kernel), SVC(kernel="precomputed", C=10)),
        make_pipeline(nk.Nystroem(kernel, 20, random_state=0), SVC(kernel="linear", C=10)),
    ]:
        assert cross_val_score(model, *data, cv=3).mean() > 0.85


def test_nystroem_is_exact_with_every_sample_as_a_landmark():
    features = nk.Nystroem(nk.LaplacianKernel(), 500).fit_transform(X)
    close(features @ features.T, nk.LaplacianKernel().gram(X), atol=1e-9)


GAUSSIAN, TWO = nk.GaussianKernel(), [nk.GaussianKernel(), nk.LaplacianKernel(0.1)]
# scikit-learn expects its own SVC and SVR to fail these: a solver stops at a tolerance.
AS_SVC = dict.fromkeys(
    [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")], "as SVC"
)


@pytest.mark.filterwarnings("ignore::numbakern.LeftOutWarning")
@parametrize_with_checks(
    [
        nk.KernelMachine(GAUSSIAN),
        nk.KernelMachineRegressor(GAUSSIAN),
        nk.OptimalKernelSVC(TWO),
        nk.OptimalKernelSVR(TWO),
        nk.MKLClassifier(TWO),
        nk.MKLClassifier(TWO, "easymkl"),
        nk.MKLRegressor(TWO),
        nk.KernelTransformer(GAUSSIAN),
        nk.Nystroem(GAUSSIAN),
        nk.KernelRidge(GAUSSIAN),
        nk.KernelPCA(GAUSSIAN),
    ],
    expected_failed_checks=lambda model: AS_SVC if hasattr(model, "C") else {},
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)
