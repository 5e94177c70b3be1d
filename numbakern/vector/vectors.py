"""Tables of numbers, dense or sparse, as samples."""

from typing import Any, Self

import numpy as np
import scipy.sparse

from numbakern.runtime.types import Array
from numbakern.samples import Samples, as_list, check_same_columns, column_names, digest

_DENSE_WIDTH = 1024  # narrower sparse tables are densified, a batch at a time
_CHECKED_CELLS = 2**22  # at a time, so that a memory map is never loaded whole


class Vectors(Samples):
    """One row per sample. Dense data keeps its own type until a batch is prepared."""

    is_table = True

    def __init__(self, data: Any, columns: list[str] | None = None) -> None:
        self.data, self.columns = data, columns

    def __len__(self) -> int:
        return int(self.data.shape[0])

    def take(self, rows: Array | slice) -> Self:
        return type(self)(self.data[rows], self.columns)

    def detached(self) -> Self:
        return type(self)(self.data.copy(), self.columns) if type(self.data) is np.ndarray else self

    def floats(self) -> Any:
        """A float64 array; a CSR array if the table is sparse and wide."""
        if not scipy.sparse.issparse(self.data):
            return np.require(self.data, np.float64, ["C", "W", "E"])
        return self.data.toarray() if self.data.shape[1] <= _DENSE_WIDTH else self.data

    def digest(self) -> str:
        values = self.floats()
        if isinstance(values, np.ndarray):
            return digest(values)
        pattern = [np.asarray(a, np.int64) for a in (values.shape, values.indptr, values.indices)]
        return digest(values.data, *pattern)

    def check_comparable(self, other: Self) -> None:
        ours, theirs = self.data.shape[1], other.data.shape[1]
        if ours != theirs:
            raise ValueError(f"samples of {ours} features cannot be compared with ones of {theirs}")
        check_same_columns(self.columns, other.columns)

    @np.errstate(over="ignore", invalid="ignore")
    def check_values(self, *, allow_nan: bool, non_negative: bool, nan_advice: str) -> None:
        step = _CHECKED_CELLS // self.data.shape[1] + 1
        sparse = scipy.sparse.issparse(self.data)
        for start in [0] if sparse else range(0, len(self), step):
            values = self.data.data if sparse else self.data[start : start + step]
            if np.isfinite(values.sum(dtype=float)) and not (
                non_negative and values.min(initial=0) < 0
            ):
                continue  # in one pass, without a mask
            bad = np.isinf(values) if allow_nan else ~np.isfinite(values)
            if non_negative:
                bad |= values < 0
            if not bad.any():
                continue
            at = int(bad.argmax())
            if sparse:
                row, column = self.data.indptr.searchsorted(at, "right") - 1, self.data.indices[at]
            else:
                row, column = divmod(start * values.shape[1] + at, values.shape[1])
            value = values.flat[at]
            place = f"row {row}, column {repr(self.columns[column]) if self.columns else column}"
            if np.isnan(value):
                raise ValueError(f"the data has NaN, a missing value, at {place}. {nan_advice}")
            if np.isinf(value):
                raise ValueError(f"the data has {value} at {place}")
            raise ValueError(f"Negative values in data are not allowed here: {value} at {place}")


def as_table(X: Any, kind: str) -> Array:
    """An array of any type with one row per sample. Single values make one column."""
    if hasattr(X, "iloc"):
        table = X.to_numpy(na_value=np.nan) if np.any(X.isna()) else X.to_numpy()
    elif isinstance(X, np.ma.MaskedArray):
        table = np.where(np.ma.getmaskarray(X), np.array(np.nan, object), X.data)
    else:
        table = (
            X if isinstance(X, np.memmap) else np.asarray(X) if hasattr(X, "__array__") else None
        )
    if table is None or table.ndim == 0 or (table.ndim == 1 and table.dtype == object):
        table = _stack(as_list(X, kind), kind)
    if table.dtype.names:
        table = np.array(table.tolist(), object)
    return table[:, None] if table.ndim == 1 else table  # type: ignore[no-any-return]


def _stack(rows: list[Any], kind: str) -> Array:
    for position, row in enumerate(rows):
        if hasattr(row, "edges"):
            raise TypeError(f"this kernel needs {kind}, but sample {position} is a graph")
        if np.shape(row) != np.shape(rows[0]):
            raise ValueError(
                f"sample {position} has {np.size(row)} values, but sample 0 has {np.size(rows[0])}"
            )
    table = np.array(rows)
    # NumPy would write the numbers among strings as text, and round large integers among floats.
    rounded = table.dtype.kind == "f" and (np.abs(table) >= 2**53).any()
    return np.array(rows, object) if rounded or table.dtype.kind in "US" else table


def as_vectors(X: Any) -> Vectors:
    if isinstance(X, Vectors):
        return X
    if isinstance(X, list) and X and all(map(scipy.sparse.issparse, X)):
        X = scipy.sparse.vstack([row.reshape(1, -1) for row in X])
    data = X if scipy.sparse.issparse(X) else as_table(X, "vectors of numbers")
    if data.dtype.kind == "c":
        raise ValueError("Complex data not supported")
    if data.ndim != 2:
        raise ValueError(f"expected one row of numbers per sample, but the shape is {data.shape}")
    if data.shape[1] == 0:
        raise ValueError(
            f"found 0 feature(s) (shape={data.shape}) while a minimum of 1 is required."
        )
    if scipy.sparse.issparse(data):
        data = scipy.sparse.csr_array(data, dtype=np.float64, copy=True)
        data.check_format(full_check=True)
        data.sum_duplicates()
    elif data.dtype.kind not in "biuf":
        data = _to_floats(data)
    return Vectors(data, column_names(X))


def _to_floats(table: Array) -> Array:
    try:
        if table.dtype != object:
            raise TypeError(f"the data has the type {table.dtype}")
        return table.astype(np.float64)
    except (TypeError, ValueError) as error:
        numbers = (int, float, np.number, np.bool_, type(None))
        cells = (cell for cell, value in np.ndenumerate(table) if not isinstance(value, numbers))
        row, column = next(cells, (0, 0))[:2]
        raise TypeError(
            f"this kernel needs vectors of numbers, but row {row}, column {column} is not a number "
            f"({error}). For categories use MatchCountKernel, and for strings SpectrumKernel."
        ) from None
