import itertools

import numpy as np
import pytest

import numbakern as nk
from numbakern.features.families import unfold
from numbakern.features.table import Features
from numbakern.features.weights import weigh
from tests import naive
from tests.helpers import close, graphs_of, renumbered, to_plain


def broom(bristles, seed):
    """A hub whose branches have several labels, sizes and multiplicities, in shuffled order."""
    lengths = np.random.default_rng(seed).permutation(np.arange(bristles) % 3)
    edges, labels = [], ["hub"]
    for bristle, length in enumerate(lengths):
        edges.append((0, len(labels)))
        edges += [(len(labels), len(labels) + 1 + twig) for twig in range(length)]
        labels += ["abcd"[length * bristle % 4 % (length + 1)], *"x" * length]
    return edges, labels


@pytest.mark.parametrize("lam", [0.6, 1, 1.3])
@pytest.mark.parametrize("similarity", ["dot", "intersection", "minmax"])
@pytest.mark.parametrize("counts", ["raw", "log"])
def test_large_families_equal_brute_force(lam, similarity, counts):
    graphs = graphs_of(broom(45, 0), broom(45, 1), broom(14, 0), broom(3, 0))
    graphs = nk.Graphs.concatenate([graphs, renumbered(graphs)])
    features = [naive.tree_features(graph, 2) for graph in to_plain(graphs)]
    options = {"counts": counts, "similarity": similarity}
    close(
        nk.TreeContextKernel(2, lam, **options).gram(graphs), naive.gram(features, lam, **options)
    )


def test_a_context_is_one_entry():
    star = graphs_of(([(0, 1), (0, 2), (0, 3)], "abbc"))
    features = nk.TreeContextKernel(1).extract(star)
    expected = naive.tree_features(to_plain(star)[0], 1)
    assert len(unfold(features).keys) == len(expected) == len(features.keys) + 1


def test_stored_families_are_checked():
    features = nk.TreeContextKernel(2).extract(graphs_of(broom(200, 0)))
    arrays = features.to_arrays()
    assert arrays["members"].dtype == np.int16
    for ours, theirs in zip(Features.from_arrays(arrays, 1), features, strict=True):
        np.testing.assert_array_equal(ours, theirs)
    past_the_end = np.minimum(features.sizes, -1 - len(features.members))
    for damage in [{"members": features.members + 1}, {"sizes": past_the_end}]:
        with pytest.raises(ValueError, match="not the features"):
            Features.from_arrays(arrays | damage, 1)


def test_a_kernel_may_give_any_size():
    sizes = np.array([-3, -0.5, 0, 1.5, 2, 511.5, 600])
    features = Features(np.array([0, 7]), np.arange(7, dtype=np.uint64), np.ones(7), sizes)
    for lam, dot in itertools.product([0.9, 1.1], [False, True]):
        values = weigh(features, features.counts, lam, dot, normalize=False).values
        close(values, lam ** (sizes / 2), atol=0)
