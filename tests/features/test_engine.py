import numpy as np
import pytest

from numbakern.features.gram import sum_shared
from numbakern.features.hashing import combine, mix, text_key
from numbakern.features.postings import invert
from numbakern.features.table import Features
from tests.helpers import close


def table(samples, seed):
    """Columns from very rare to universal, so that the sparse and the dense path both run."""
    random = np.random.default_rng(seed)
    return random.integers(1, 9, (samples, 1500)) * (
        random.random((samples, 1500)) < np.geomspace(1e-3, 1, 1500)
    )


def postings(dense):
    rows, columns = np.nonzero(dense)
    starts, counts = rows.searchsorted(np.arange(len(dense) + 1)), dense[rows, columns] * 1.0
    return invert(Features(starts, columns.astype(np.uint64), counts, 0 * counts), counts)


@pytest.mark.parametrize("minimum", [False, True])
@pytest.mark.parametrize("heights", [(1, 1), (1, 300), (300, 2), (130, 64), (400, 333)])
def test_blocks_equal_dense_arithmetic(heights, minimum):
    X, Y = table(heights[0], 0), table(heights[1], 1)
    meet = np.minimum if minimum else np.multiply
    a, b = postings(X), postings(Y)
    close(sum_shared(a, b, heights, minimum), [meet(x, Y).sum(axis=1) for x in X])
    square = sum_shared(a, a, (len(X), len(X)), minimum)
    close(np.triu(square, 1), np.triu([meet(x, X).sum(axis=1) for x in X], 1))


def test_keys_never_change():
    # The first value is SplitMix64's published first output for the seed 0.
    assert mix(np.uint64(0)) == 0xE220A8397B1DCDAF
    assert combine(np.uint64(1), np.uint64(0)) == 0x6E789E6AA1B965F4  # and this its second
    assert text_key("C") == 0x0B3C46DCF4939A65


def test_stored_features_are_checked_before_compiled_code_sees_them():
    features = Features.from_counts([{"a": 2, "b": 300}, {"a": 0.5}])
    arrays = features.to_arrays()
    close(Features.from_arrays(arrays, 2).counts, [2, 300, 0.5])
    with pytest.raises(ValueError, match="not the features"):
        Features.from_arrays(arrays | {"starts": np.array([0, 2, 99])}, 2)
