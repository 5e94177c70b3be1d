import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import numbakern as nk
from tests import naive
from tests.helpers import (
    A,
    B,
    close,
    from_plain,
    graphs_of,
    labelled_graphs,
    plain_graphs,
    random_graphs,
)

TRAIN, TEST = random_graphs(80), random_graphs(10, seed=1, labels="abcd")
TRACEABLE = [
    nk.TreeContextKernel(2, 1.2),
    nk.TreeContextKernel(2, with_odd=True, counts="log"),
    nk.ODDKernel(2, normalize=False),
    nk.WeisfeilerLehmanKernel(2),
]


@pytest.mark.parametrize("kernel", [*TRACEABLE, nk.NSPDKernel(1, 2), nk.ShortestPathKernel()])
def test_features_give_the_gram_matrix(kernel, small_batches):
    vectorizer = nk.FeatureVectorizer(kernel)
    F = vectorizer.fit_transform(TRAIN)
    close((F @ F.T).toarray(), kernel.gram(TRAIN))
    new = pickle.loads(pickle.dumps(vectorizer)).transform(TEST)
    close((new @ F.T).toarray(), kernel.gram(TEST, TRAIN))
    assert len(set(vectorizer.get_feature_names_out())) == F.shape[1]


def test_the_similarity_does_not_change_the_features():
    dot, minmax = (nk.ODDKernel(similarity=name) for name in ("dot", "minmax"))
    close(*(nk.FeatureVectorizer(k).fit_transform(TRAIN).toarray() for k in (dot, minmax)))


@pytest.mark.parametrize("min_df", [4, 0.05])
def test_min_df(min_df):
    whole = nk.FeatureVectorizer(nk.ODDKernel()).fit_transform(TRAIN).toarray()
    pruned = nk.FeatureVectorizer(nk.ODDKernel(), min_df).fit_transform(TRAIN).toarray()
    close(pruned, whole[:, (whole > 0).sum(axis=0) >= 4])


def test_the_hashed_form_is_stateless():
    hashed = nk.FeatureVectorizer(nk.ODDKernel(), n_features=2**26)
    close(
        (hashed.transform(TEST) @ hashed.transform(TRAIN).T).toarray(),
        nk.ODDKernel().gram(TEST, TRAIN),
    )
    narrow = hashed.set_params(n_features=256).transform(TRAIN)
    assert narrow.shape == (80, 256)
    assert np.abs(narrow @ narrow.T - nk.ODDKernel().gram(TRAIN)).mean() < 0.05


def test_in_a_pipeline():
    model = make_pipeline(nk.FeatureVectorizer(nk.WeisfeilerLehmanKernel(1)), LinearSVC(C=10))
    assert model.fit(*labelled_graphs(200)).score(*labelled_graphs(100, seed=1)) > 0.9


def named(kernel, graphs):
    vectorizer = nk.FeatureVectorizer(kernel.set_params(normalize=False))
    counts = vectorizer.fit_transform(graphs).toarray()[0]
    return dict(zip(vectorizer.get_feature_names_out(), counts, strict=True)), vectorizer


def test_names_and_places():
    counts, vectorizer = named(nk.TreeContextKernel(1), graphs_of(B))
    roots = {"a as root": 2, "b as root": 1, "a(b) as root": 2, "b(2×a) as root": 1}
    assert counts == roots | {"b in a(b)": 2, "a in b(2×a)": 2}
    places = vectorizer.locate(graphs_of(B)[0], list(counts).index("a in b(2×a)"))
    assert places == [(0, [0], [0, 1, 2], 1), (2, [2], [0, 1, 2], 1)]
    assert vectorizer.locate(graphs_of(A)[0], list(counts).index("a in b(2×a)")) == []
    carbonyl = graphs_of(([(0, 1)], "CO"), edge_labels=[["double"]])
    assert "=O in C(=O)" in named(nk.TreeContextKernel(1, edge_labels=True), carbonyl)[0]
    assert "b(←a) in round 1" in named(nk.WeisfeilerLehmanKernel(1), graphs_of(A, directed=True))[0]


@given(plain_graphs().filter(lambda graphs: graphs[0].labels), st.booleans())
def test_places_add_up_to_the_counts(graphs, use_wl):
    graph = from_plain(graphs[:1])
    if use_wl:
        kernel, twin = nk.WeisfeilerLehmanKernel(2, True), naive.wl_features(graphs[0], 2, True)
    else:
        kernel = nk.TreeContextKernel(3, with_odd=True, edge_labels=True)
        twin = naive.tree_features(graphs[0], 3, True, True, True)
    counts, vectorizer = named(kernel, graph)
    assert Counter(counts.values()) == Counter(twin.values())  # and so the names are distinct
    for column, count in list(enumerate(counts.values()))[:5]:
        assert sum(place.times for place in vectorizer.locate(graph, column)) == count


@pytest.mark.parametrize("kernel", TRACEABLE)
def test_scores_add_up_to_the_decision(kernel, small_batches):
    model = nk.KernelMachine(kernel).fit(*labelled_graphs(80))
    regressor = nk.KernelMachineRegressor(kernel).fit(TRAIN, TRAIN.n_vertices)
    for fitted, values in (
        (model, model.decision_function(TEST)),
        (regressor, regressor.predict(TEST)),
    ):
        for graph, value in zip(TEST[:3], values, strict=False):
            explanation = fitted.explain(graph, top=10**4)
            close(explanation.vertex_scores.sum() + explanation.intercept, value)
            close(
                sum(own.contribution for own in explanation.features) + explanation.intercept, value
            )


def test_more_classes_explain_a_pair():
    y = np.array(["x", "y", "z"])[np.arange(80) % 3]
    model = nk.KernelMachine(TRACEABLE[0], tol=1e-8).fit(TRAIN, y)
    pair = nk.KernelMachine(TRACEABLE[0], tol=1e-8).fit(TRAIN[y != "y"], y[y != "y"])
    close(
        model.explain(TEST[0], classes=("z", "x")).decision, -pair.decision_function(TEST)[0], 1e-5
    )
    assert (
        model.explain(TRAIN[0]).classes[1]
        == model.classes_[model.decision_function(TRAIN[:1]).argmax()]
    )


def planted(count, seed):
    """Every graph gains the vertices N, O and S; in class 1 they form the path O-N-S."""
    edges, labels = [], []
    for position, graph in enumerate(random_graphs(count, seed, largest=20)):
        n = graph.n_vertices
        motif = (
            [(0, n), (n, n + 1), (n, n + 2)] if position % 2 else [(0, n), (1, n + 1), (2, n + 2)]
        )
        edges.append(graph.edges + motif)
        labels.append([*graph.labels, "N", "O", "S"])
    return nk.Graphs.from_edges(edges, labels), np.arange(count) % 2


@pytest.mark.parametrize("kind", [nk.TreeContextKernel, nk.ODDKernel, nk.WeisfeilerLehmanKernel])
def test_the_explanation_points_at_a_planted_motif(kind):
    model = nk.KernelMachine(kind(height=2), C=10).fit(*planted(300, 0))
    for graph in planted(20, 1)[0][1::2]:
        explanation = model.explain(graph)
        assert graph.labels[explanation.vertex_scores.argmax()] in "NOS"
        assert "N" in max(explanation.features, key=lambda own: own.contribution).name


@pytest.mark.parametrize(
    "kernel, message",
    [(nk.ODDKernel(similarity="minmax"), "similarity='dot'"), (nk.NSPDKernel(), "TCK, ODD and WL")],
)
def test_what_cannot_be_explained(kernel, message):
    with pytest.raises((ValueError, TypeError), match=message):
        nk.KernelMachine(kernel).fit(*labelled_graphs(30)).explain(TEST[0])
