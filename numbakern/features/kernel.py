"""What every kernel that counts features inherits."""

import math
import warnings
from abc import abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np
import scipy.sparse

from numbakern.features.families import fold, unfold
from numbakern.features.gram import sum_rescaled_minima, sum_shared
from numbakern.features.postings import Postings, invert
from numbakern.features.table import Features
from numbakern.features.weights import Weighted, weigh
from numbakern.kernel import Extractor, Kernel, extract_afresh, inverse_norms
from numbakern.runtime.checks import check_choice, check_flag, check_number
from numbakern.runtime.types import Array
from numbakern.tiling import mirror_upper

COUNTS = ("raw", "log", "binary")
SIMILARITIES = ("dot", "intersection", "minmax")


class Indexed(NamedTuple):
    """A prepared batch. See `Weighted` for the shifts and totals."""

    postings: Postings
    shifts: Array
    totals: Array


class FeatureKernel(Kernel):
    """A kernel that compares counts of features. A subclass writes `check` and `extract`.

    Parameters
    ----------
    counts : {"raw", "log", "binary"}
        A count as it is, ``log(1 + count)``, or 1. Applied before the weight.
    similarity : {"dot", "intersection", "minmax"}
        Σ x·y, Σ min(x, y), or Σ min(x, y) / Σ max(x, y).
    normalize : bool
        Divide by ``sqrt(k(x, x) k(y, y))``.
    """

    counts = "raw"
    similarity = "dot"
    normalize = True
    lam = 1.0
    _weighing_parameters: ClassVar = {"counts", "similarity", "normalize", "lam"}

    @abstractmethod
    def extract(self, samples: Any) -> Features:
        """Count features, without using `counts`, `similarity`, `normalize` or `lam`."""

    def _check_options(self) -> None:
        check_choice("counts", self.counts, COUNTS)
        check_choice("similarity", self.similarity, SIMILARITIES)
        check_flag("normalize", self.normalize)
        check_number("lam", self.lam, positive=True)

    def _extraction_identity(self) -> dict[str, Any] | None:
        """`_identity` without the parameters that extraction does not use."""
        identity = self._identity()
        if identity is not None:
            for name in self._weighing_parameters:
                identity["parameters"].pop(name, None)
        return identity

    @property
    def _folds(self) -> bool:
        """Whether one column stands for a family. Its square root would spoil whole numbers."""
        return self.counts == "raw" and (bool(self.normalize) or self.similarity != "dot")

    def _columns(self, features: Features) -> Features:
        """The features as the index holds them."""
        dot = self.similarity == "dot"
        return fold(features, float(self.lam), dot) if self._folds else unfold(features)

    def _amounts(self, features: Features) -> Array:
        """What each entry counts for, before its weight."""
        if self.counts == "log":
            return np.log1p(features.counts)
        return np.sign(features.counts) if self.counts == "binary" else features.counts

    def _weigh(self, features: Features, *, dot: bool) -> Weighted:
        normalize = bool(self.normalize) or (self.similarity == "minmax" and not dot)
        weighted = weigh(features, self._amounts(features), float(self.lam), dot, normalize)
        if not np.isfinite(weighted.totals).all():
            remedy = "a lower height" if normalize else "normalize=True, or a lower lam or height"
            raise ValueError(f"{self} has values beyond float64 on these samples. Use {remedy}.")
        if weighted.shifts.max(initial=0) > 2**53:
            warnings.warn(
                f"{self} meets trees of over 2⁵³ nodes, whose sizes are rounded: trees of almost "
                "the same size get the same weight. Use lam <= 1 or a lower height.",
                RuntimeWarning,
                stacklevel=2,
            )
        return weighted

    def prepare(self, samples: Any, extractor: Extractor = extract_afresh) -> Indexed:
        features = self._columns(extractor(self, samples))
        values, shifts, totals = self._weigh(features, dot=self.similarity == "dot")
        return Indexed(invert(features, values), shifts, totals)

    def diagonal(self, a: Indexed) -> Array:
        unit = self.normalize or self.similarity == "minmax"
        return np.sign(a.totals) if unit else a.totals.copy()

    def block(self, a: Indexed, b: Indexed) -> Array:
        if self.similarity == "dot":
            tile = sum_shared(a.postings, b.postings, (len(a.totals), len(b.totals)), False)
        else:
            tile = self._compare_minima(a, b)
        if a is b:
            mirror_upper(tile)
            np.fill_diagonal(tile, self.diagonal(a))
        return tile

    def _compare_minima(self, a: Indexed, b: Indexed) -> Array:
        a_totals, b_totals = a.totals[:, None], b.totals[None, :]
        if a.shifts.any() or b.shifts.any():
            # Minima compare true values, so each pair moves to the scale of its heavier sample.
            lead = (a.shifts[:, None] - b.shifts) * (math.log(self.lam) / 2)
            a_scales, b_scales = np.exp(np.minimum(lead, 0)), np.exp(np.minimum(-lead, 0))
            tile = sum_rescaled_minima(a.postings, b.postings, a_scales, b_scales)
            a_totals, b_totals = a_totals * a_scales, b_totals * b_scales
        else:
            tile = sum_shared(a.postings, b.postings, (len(a.totals), len(b.totals)), True)
        if self.similarity == "minmax":
            maxima = np.maximum(a_totals, np.finfo(float).tiny) + b_totals  # 0/0 is 0
            maxima -= tile
            tile /= maxima
        elif self.normalize:
            tile *= inverse_norms(a_totals, self)
            tile *= inverse_norms(b_totals, self)
        return tile

    def _feature_columns(self, a: Indexed) -> tuple[Array, Any] | None:
        if self.similarity != "dot":
            return None
        keys, starts, rows, values = a.postings
        shape = (len(a.totals), len(keys))
        return keys, scipy.sparse.csc_array((values, rows, starts), shape=shape)
