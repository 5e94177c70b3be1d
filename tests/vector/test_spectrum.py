import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import numbakern as nk
from numbakern.testing import check_kernel
from tests import naive
from tests.helpers import close, feature_options


@given(
    st.lists(st.text("abé𝛼", max_size=12), min_size=1, max_size=5),
    st.integers(1, 4),
    feature_options,
)
def test_equals_brute_force(texts, k, options):
    expected = naive.gram([naive.spectrum_features(text, k) for text in texts], **options)
    close(nk.SpectrumKernel(k, **options).gram(texts), expected)
    close(nk.SpectrumKernel(k, **options).gram([[c * 2 for c in text] for text in texts]), expected)


def test_long_sequences_on_several_threads():
    random = np.random.default_rng(0)
    texts = ["".join(random.choice(list("acgt"), size)) for size in (40_000, 5, 0, 50_000, 900)]
    close(
        nk.SpectrumKernel(4).gram(texts), naive.gram([naive.spectrum_features(t, 4) for t in texts])
    )
    check_kernel(nk.SpectrumKernel(), [text[:50] for text in texts])
