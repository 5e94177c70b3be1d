"""The base of kernels on tables."""

from typing import Any, ClassVar

from numbakern.kernel import Extractor, Kernel, extract_afresh
from numbakern.runtime.checks import check_choice, check_number
from numbakern.vector.vectors import Vectors, as_vectors


class VectorKernel(Kernel):
    """A prepared batch is a float64 array, or a CSR array if the table is sparse and wide."""

    _positive: ClassVar[tuple[str, ...]] = ()  # parameters that must be positive numbers
    _real: ClassVar[tuple[str, ...]] = ()
    _non_negative = False  # whether the data must be

    def check(self, X: Any) -> Vectors:
        for name in self._positive + self._real:
            check_number(name, getattr(self, name), positive=name in self._positive)
        missing = getattr(self, "missing", "raise")
        check_choice("missing", missing, ("raise", "ignore"))
        advice = "Impute it" + ", or pass missing='ignore'" * hasattr(self, "missing") + "."
        samples = as_vectors(X)
        samples.check_values(
            allow_nan=missing == "ignore", non_negative=self._non_negative, nan_advice=advice
        )
        return samples

    def prepare(self, samples: Vectors, extractor: Extractor = extract_afresh) -> Any:
        return samples.floats()
