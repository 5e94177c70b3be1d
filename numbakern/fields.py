"""Applying a kernel to part of each sample, so that one model can take mixed data."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np
import scipy.sparse

from numbakern.kernel import Kernel, Wrapper
from numbakern.samples import Zipped, as_list


class OnColumns(Wrapper):
    """A kernel on chosen columns or fields.

    The data is a DataFrame, a dict of columns, a two-dimensional or structured array, or a list
    of dicts or tuples.

    Parameters
    ----------
    kernel : Kernel
    columns : name or position, or a list or slice of them
        With a single one, the kernel gets that field as it is, such as a graph or a string. With
        a list, it gets a table.

    Examples
    --------
    >>> from numbakern import LinearKernel, MatchCountKernel
    >>> data = {"mass": [1, 2], "charge": [0, 1], "kind": ["acid", "acid"]}
    >>> numbers = OnColumns(LinearKernel(), ["mass", "charge"])
    >>> (numbers + OnColumns(MatchCountKernel(), "kind")).gram(data)
    array([[2., 3.],
           [3., 6.]])
    """

    version = 1

    def __init__(self, kernel: Kernel, columns: Any) -> None:
        self.kernel = kernel
        self.columns = columns

    def check(self, X: Any) -> Zipped:
        samples = super().check(X)
        samples.is_table = False  # the other columns may hold anything
        return samples

    def _select(self, X: Any) -> Any:
        lengths = {name: _length(X[name]) for name in X} if isinstance(X, Mapping) else {}
        if len(set(lengths.values())) > 1:
            raise ValueError(f"the columns differ in length: {lengths}")
        try:
            return _columns_of(X, self.columns)
        except (KeyError, IndexError) as error:
            raise ValueError(f"the data has no column {self.columns!r} ({error})") from None


def _length(column: Any) -> int:
    return int(column.shape[0]) if hasattr(column, "shape") else len(column)


def _columns_of(X: Any, columns: Any) -> Any:
    several = isinstance(columns, list | tuple | range | np.ndarray)
    columns = list(columns) if several else columns
    if hasattr(X, "iloc"):
        return _from_pandas(X, columns)
    if scipy.sparse.issparse(X):
        return scipy.sparse.csr_array(X)[:, [columns] if isinstance(columns, Integral) else columns]
    if isinstance(X, Mapping) or getattr(getattr(X, "dtype", None), "names", None):
        if not several:
            return X[columns]
        return np.column_stack([np.asarray(X[name], object) for name in columns])
    if isinstance(X, np.ndarray) and X.ndim == 2:
        return X[:, columns]
    chosen = [_fields_of(record, columns) for record in as_list(X, "records")]
    return np.array(chosen, object) if several and chosen else chosen


def _fields_of(record: Any, columns: Any) -> Any:
    if hasattr(record, "iloc"):
        return _from_pandas(record, columns)
    return [record[name] for name in columns] if isinstance(columns, list) else record[columns]


def _from_pandas(data: Any, columns: Any) -> Any:
    """Integers are positions, as in scikit-learn's ColumnTransformer."""
    keys = [columns.start, columns.stop] if isinstance(columns, slice) else np.atleast_1d(columns)
    indexer = data.loc if any(isinstance(key, str) for key in keys) else data.iloc
    return indexer[:, columns] if data.ndim == 2 else indexer[columns]
