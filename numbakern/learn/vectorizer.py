"""Explicit feature vectors, for linear models and for export."""

import copy
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, Self

import numpy as np
import scipy.sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from numbakern.features.families import unfold
from numbakern.features.hashing import GOLDEN
from numbakern.features.kernel import FeatureKernel
from numbakern.features.table import Features
from numbakern.graph.convert import one_graph
from numbakern.graph.subtrees import Occurrence, describe, occurrences
from numbakern.runtime.checks import check_integer, check_number
from numbakern.runtime.memory import require_memory
from numbakern.runtime.progress import progress
from numbakern.runtime.types import Array
from numbakern.samples import Samples, batch_edges, starts_of


class FeatureVectorizer(TransformerMixin, BaseEstimator):
    """A kernel's features as a SciPy CSR matrix ``F``, with no Gram matrix.

    The values are the weighted counts, scaled to unit length if the kernel normalises, whatever
    its similarity. For ``similarity="dot"``, ``F @ F.T`` equals ``kernel.gram(X)``. Features that
    have no column still count towards a sample's length.

    Parameters
    ----------
    kernel : a kernel that counts features
    min_df : int or float
        Keep the features of at least this many training samples, or of this share of them.
    n_features : int, optional
        Hash all features into this many columns, with signs that let collisions cancel on
        average. It then needs no `fit`, and suits streams.

    Examples
    --------
    >>> from numbakern import Graphs, ODDKernel
    >>> graphs = Graphs.from_edges([[(0, 1)]], labels=["ab"])
    >>> sorted(FeatureVectorizer(ODDKernel(1)).fit(graphs).get_feature_names_out())
    ['a', 'a(b)', 'b', 'b(a)']
    """

    def __init__(self, kernel: Any, min_df: int | float = 1, n_features: int | None = None) -> None:
        self.kernel = kernel
        self.min_df = min_df
        self.n_features = n_features

    def _checked_kernel(self) -> FeatureKernel:
        if not isinstance(self.kernel, FeatureKernel):
            raise TypeError(f"FeatureVectorizer needs a kernel that counts features: {self.kernel}")
        check_number("min_df", self.min_df, positive=True)
        if self.n_features is not None:
            check_integer("n_features", self.n_features, low=1, high=2**31 - 1)
            if self.min_df != 1:
                raise ValueError("min_df needs a vocabulary, so it cannot go with n_features")
        return self.kernel

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        if self.n_features is not None:
            return self.transform(X)
        self.kernel_ = copy.deepcopy(self._checked_kernel())
        samples = self.kernel_.check(X)
        batches = list(_weighted(self.kernel_, samples))
        keys = np.concatenate([np.empty(0, np.uint64), *(batch.keys for batch in batches)])
        require_memory(24 * len(keys), "numbering these features", "Pass n_features.")
        keys, holders = np.unique(keys, return_counts=True)
        least = (
            self.min_df * len(samples)
            if isinstance(self.min_df, float) and self.min_df <= 1
            else self.min_df
        )
        self.keys_ = keys[holders >= least]
        if not len(self.keys_):
            raise ValueError(f"no feature occurs in min_df={self.min_df} of {len(samples)} samples")
        F = self._stack(batches)
        # One sample that has each feature, from which its name can be worked out later.
        witnesses = np.empty(len(self.keys_), np.int64)
        witnesses[F.indices] = np.repeat(np.arange(len(samples)), np.diff(F.indptr))
        rows, self._witnesses = np.unique(witnesses, return_inverse=True)
        self._samples, self._familiar = samples.take(rows), samples.vocabulary()
        return F

    def transform(self, X: Any) -> Any:
        if self.n_features is not None:
            kernel = self._checked_kernel()
            return self._stack(_weighted(kernel, kernel.check(X)))
        check_is_fitted(self)
        samples = self.kernel_.check(X)
        samples.warn_if_unfamiliar(self._familiar)
        return self._stack(_weighted(self.kernel_, samples))

    def _stack(self, batches: Any) -> Any:
        width = self.n_features or len(self.keys_)
        blocks = [scipy.sparse.csr_matrix((0, width))]
        for starts, keys, values, *_ in batches:
            if self.n_features is None:
                order = np.argsort(keys)  # searching in order is several times faster
                columns = np.empty(len(keys), np.int64)
                columns[order] = self.keys_.searchsorted(keys[order]).clip(max=width - 1)
                known = self.keys_[columns] == keys
                starts, columns, values = starts_of(known)[starts], columns[known], values[known]
            else:
                spread = keys * GOLDEN >> np.uint64(16)
                columns, values = (
                    (spread // 2 % np.uint64(width)).astype(np.int64),
                    np.where(spread % 2, values, -values),
                )
            blocks.append(
                scipy.sparse.csr_matrix((values, columns, starts), (len(starts) - 1, width))
            )
            blocks[-1].sum_duplicates()
        return scipy.sparse.vstack(blocks, format="csr")

    def get_feature_names_out(self, input_features: Any = None, *, columns: Any = None) -> Array:
        """Each column's subtree in the original labels, for TCK, ODD and WL; else its key.

        Names are worked out on demand, so for a large vocabulary pass the `columns` you need.
        """
        chosen = slice(None) if columns is None else np.atleast_1d(columns)
        if self.n_features is not None:
            return np.array([f"hash{i}" for i in np.arange(self.n_features)[chosen]], object)
        check_is_fitted(self)
        return describe(self.kernel_, self._samples, self.keys_[chosen], self._witnesses[chosen])

    def locate(self, graph: Any, column: int) -> list[Occurrence]:
        """Where the feature of a column occurs in one graph. For TCK, ODD and WL."""
        if self.n_features is not None:
            raise ValueError("hashed columns mix features, so they cannot be located")
        check_is_fitted(self)
        return occurrences(
            self.kernel_, self.kernel_.check([one_graph(graph)]), self.keys_[[column]]
        )[0]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = self.n_features is None
        tags.input_tags.two_d_array = False
        return tags


def _weighted(kernel: FeatureKernel, samples: Samples) -> Iterator[Features]:
    """Each batch's features, with their values in place of their counts."""
    with progress("Counting features", len(samples)) as advance:
        for start, stop in pairwise(batch_edges(samples)):
            features = unfold(kernel.extract(samples.take(slice(start, stop))))
            yield features._replace(
                counts=kernel._weigh(features, dot=True).values, sizes=np.empty(0)
            )
            advance(stop - start)
