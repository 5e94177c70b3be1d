"""`KernelMatrix`: the public face of every lazy matrix."""

from __future__ import annotations

import copy
import math
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.linalg
from scipy.sparse.linalg import LinearOperator

from numbakern.custom import as_kernel
from numbakern.kernel import Kernel, check_pair
from numbakern.matrix.cluster import fill_on_cluster
from numbakern.matrix.computed import Computed
from numbakern.matrix.derived import Centred, EntrywiseProduct, Normalised, WeightedSum
from numbakern.matrix.given import Constant, InArray, InFile
from numbakern.matrix.indexing import select
from numbakern.matrix.nearest import top_k
from numbakern.matrix.source import DEFAULT_MEMORY, Source
from numbakern.runtime.checks import check_choice, check_integer, check_number, import_extra
from numbakern.runtime.memory import format_bytes, parse_bytes
from numbakern.runtime.summary import html_table
from numbakern.runtime.types import Array, FilePath
from numbakern.storage.cache import Cache
from numbakern.storage.export import StoredMatrix, write_export


class CacheInfo(NamedTuple):
    """What one matrix has done so far."""

    tiles_computed: int
    tiles_read: int  # from the cache, or from memory if there is no cache
    samples_prepared: int
    samples_read: int  # whose features came from the cache instead


class KernelMatrix:
    """The Gram matrix of a kernel, computed only where it is asked for.

    Parameters
    ----------
    kernel : Kernel, or a function of two samples
        Copied, so later changes to it do not reach this matrix.
    X, Y : sample sets, optional
        The rows and the columns; `Y` defaults to `X`. They can be given later, to `attach_to`.
    cache : path, optional
        A folder in which features and tiles are stored, and found again by any process.
    dtype : {"float64", "float32"}
        Of stored and returned entries. They are always computed in float64.
    memory : str or int
        The budget for prepared samples and tiles, such as ``"500MB"``. Results are not counted.
    name : str, optional
        Stored as ``attrs["name"]``.

    Attributes
    ----------
    attrs : dict
        Anything of yours. `to_hdf5` saves it, and `KernelSet.filter` searches it.

    Examples
    --------
    >>> from numbakern import Graphs, TreeContextKernel
    >>> graphs = Graphs.from_edges([[(0, 1)], [(0, 1), (1, 2)]], labels=["ab", "aba"])
    >>> K = KernelMatrix(TreeContextKernel(height=1, normalize=False), graphs)
    >>> float(K[0, 1]), K.diagonal()
    (7.0, array([ 6., 18.]))
    """

    __array_priority__ = 100  # so that ``array @ K`` and ``array + K`` stay lazy
    ndim = 2
    _kernel: Kernel | None

    def __init__(
        self,
        kernel: Any,
        X: Any = None,
        Y: Any = None,
        cache: FilePath | None = None,
        dtype: Any = "float64",
        memory: str | int = DEFAULT_MEMORY,
        *,
        name: str | None = None,
    ) -> None:
        self._start(None, name)
        self._kernel = copy.deepcopy(as_kernel(kernel))
        self._settings = None if cache is None else Cache(cache), _float(dtype), parse_bytes(memory)
        if X is not None:
            self.attach_to(X, Y)
        elif Y is not None:
            raise ValueError("Y was given without X")

    def _start(self, source: Source | None, name: str | None = None) -> None:
        self._attached = source
        self._kernel = None
        self.attrs: dict[str, Any] = {} if name is None else {"name": name}

    @staticmethod
    def _of(source: Source) -> KernelMatrix:
        matrix = KernelMatrix.__new__(KernelMatrix)
        matrix._start(source)
        return matrix

    def attach_to(self, X: Any, Y: Any = None) -> Self:
        """Bind the matrix to samples, in place of any earlier ones."""
        if self._kernel is None:
            raise TypeError(f"{self!r} has no kernel of its own to attach to samples")
        rows, columns = check_pair(self._kernel, X, Y)
        self._attached = Computed(self._kernel, rows, columns, *self._settings)
        return self

    @staticmethod
    def from_hdf5(
        path: FilePath, dataset: str | None = None, *, memory: str | int = DEFAULT_MEMORY
    ) -> KernelMatrix:
        """Open a two-dimensional dataset lazily: ``gram`` by default, or the file's only one."""
        stored = StoredMatrix(Path(path).expanduser(), dataset)
        matrix = KernelMatrix._of(InFile(stored, parse_bytes(memory)))
        matrix.attrs.update(stored.attrs)
        return matrix

    @property
    def _source(self) -> Source:
        if self._attached is None:
            raise ValueError("this KernelMatrix has no samples yet; call attach_to(X)")
        return self._attached

    @property
    def kernel(self) -> Kernel | None:
        """A copy of the kernel; None if the matrix is precomputed or derived from others."""
        return copy.deepcopy(self._kernel)

    @property
    def name(self) -> str:
        """``attrs["name"]``, or else a description of the kernel."""
        return str(self.attrs.get("name", self._description))

    @property
    def _description(self) -> str:
        return " ".join(str(self._kernel or self._source.description).split())

    @property
    def shape(self) -> tuple[int, int]:
        return self._source.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._source.dtype

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> Any:
        return select(self._source, key)

    def __call__(self, row: Any, column: Any) -> Any:
        return self[row, column]

    @property
    def full(self) -> Array:
        """The whole matrix, as a new array. Refuses at once if memory cannot hold it."""
        return self[:, :]  # type: ignore[no-any-return]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("a KernelMatrix cannot become an array without making one")
        return np.asarray(self.full, dtype)

    def diagonal(self) -> Array:
        return self._source.diagonal()

    @property
    def frob_norm(self) -> float:
        """The Frobenius norm."""
        panels = self._source.panels("Summing")
        # BLAS's vector norm does not overflow where the squares would.
        flat = (panel.astype(float, copy=False).ravel("K") for _, _, panel in panels)
        return math.hypot(*(scipy.linalg.norm(values, check_finite=False) for values in flat))

    def top_k(self, k: int) -> tuple[Array, Array]:
        """The columns and values of each row's `k` largest entries, largest first.

        Ties go to the lower column. In a square matrix, a sample's own entry counts too.
        """
        check_integer("k", k, low=1, high=self.shape[1])
        return top_k(self._source, int(k))

    def __matmul__(self, vectors: Any) -> Array:
        return self._multiply(vectors, transposed=False)

    def __rmatmul__(self, vectors: Any) -> Array:
        return self._multiply(np.transpose(vectors), transposed=True).T

    def _multiply(self, vectors: Any, transposed: bool) -> Array:
        array = np.asarray(vectors)
        if array.dtype.kind not in "biuf":
            raise TypeError(f"a KernelMatrix multiplies real arrays, not those of {array.dtype}")
        if array.ndim not in (1, 2) or len(array) != self.shape[not transposed]:
            raise ValueError(f"cannot multiply a {self.shape} matrix with the shape {array.shape}")
        columns = np.asarray(array if array.ndim == 2 else array[:, None], float)
        product = self._source.multiply(columns, transposed)
        return product if array.ndim == 2 else product[:, 0]

    def as_linear_operator(self) -> LinearOperator:
        """For SciPy's iterative solvers."""
        forward, backward = self.__matmul__, lambda v: self._multiply(v, transposed=True)
        return LinearOperator(self.shape, forward, backward, forward, np.float64, backward)

    def normalized(self) -> KernelMatrix:
        """``k(x, y) / sqrt(k(x, x) k(y, y))``, lazily."""
        return self._of(Normalised(self._source))

    def centered(self, train: Any = None) -> KernelMatrix:
        """Centred, lazily, on the mean of the columns' samples, which are the training set.

        A precomputed matrix of test rows needs the training set's own matrix as `train`.
        """
        basis = self._source.among_columns() if train is None else as_source(train)
        return self._of(Centred(self._source, basis))

    def _plus(self, own: float, other: Any, sign: float) -> KernelMatrix:
        if isinstance(other, Real):
            check_number("the constant", other)
            return self._of(WeightedSum([self._source], [own], sign * float(other)))
        return self._of(WeightedSum([self._source, as_source(other)], [own, sign]))

    def __add__(self, other: Any) -> KernelMatrix:
        return self._plus(1, other, 1)

    def __sub__(self, other: Any) -> KernelMatrix:
        return self._plus(1, other, -1)

    def __rsub__(self, other: Any) -> KernelMatrix:
        return self._plus(-1, other, 1)

    def __mul__(self, other: Any) -> KernelMatrix:
        """Entry by entry, as in NumPy."""
        if isinstance(other, Real):
            check_number("the factor", other)
            return self._of(WeightedSum([self._source], [float(other)]))
        return self._of(EntrywiseProduct(self._source, as_source(other)))

    __radd__ = __add__
    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> KernelMatrix:
        return self * (1 / divisor)

    def __neg__(self) -> KernelMatrix:
        return self * -1

    def compute(self, client: Any = None) -> Self:
        """Store every tile that is missing or damaged; on a Dask cluster, if given its client."""
        sources = _computed_sources(self._source)
        for source in sources:
            source.require_room()
        for source in sources:
            if client is None:
                source.fill()
            else:
                fill_on_cluster(source, client)
        return self

    def cache_info(self) -> CacheInfo:
        sources = [] if self._attached is None else _computed_sources(self._attached)
        counters = [source.preparer.counters for source in sources]
        return CacheInfo(*(sum(getattr(c, name) for c in counters) for name in CacheInfo._fields))

    def to_hdf5(self, path: FilePath) -> None:
        """Stream the matrix into one file, as the dataset ``gram``, with `attrs`."""
        source, names = self._source, {}
        if isinstance(source, Computed):
            own = zip(("row_names", "column_names"), source.axes, strict=True)
            names = {key: axis.samples.names for key, axis in own if axis.samples.names is not None}
        write_export(
            Path(path).expanduser(),
            source.shape,
            source.dtype,
            source.panels("Writing"),
            description=self._description,
            symmetric=source.symmetric,
            attrs=self.attrs,
            names=names,
        )

    def to_dask(self) -> Any:
        """A Dask array with one chunk per tile."""
        arrays = import_extra("dask.array", "dask")
        chunks = tuple(tuple(np.diff(self._source.edges(axis)).tolist()) or (0,) for axis in (0, 1))
        meta = np.empty((0, 0), self.dtype)
        return arrays.from_array(self._of(self._source), chunks, name=False, meta=meta)

    def __repr__(self) -> str:
        size = "no samples" if self._attached is None else "{:,} × {:,}".format(*self.shape)
        return f"<{type(self).__name__} {size}: {self.name}>"

    def _repr_html_(self) -> str:
        rows: dict[str, Any] = {"kernel": self._description, "shape": "no samples yet"}
        if self._attached is not None:
            size = format_bytes(self.shape[0] * self.shape[1] * self.dtype.itemsize)
            rows["shape"] = "{:,} × {:,} {}, {} if dense".format(*self.shape, self.dtype, size)
            info = self.cache_info()
            rows["tiles so far"] = f"{info.tiles_computed} computed, {info.tiles_read} read"
        if self._kernel is not None and self._settings[0] is not None:
            rows["cache"] = self._settings[0].folder
        return html_table(type(self).__name__, [*rows.items(), *self.attrs.items()])


class KernelMatrixPrecomputed(KernelMatrix):
    """An array or a memory map with the interface of a `KernelMatrix`. It is not copied."""

    def __init__(self, matrix: Any, name: str | None = None) -> None:
        self._start(InArray(matrix), name)


class ConstantKernelMatrix(KernelMatrix):
    """A square matrix of one value, which takes no memory."""

    def __init__(
        self, num_samples: int, value: float = 0.0, name: str | None = None, dtype: Any = "float64"
    ) -> None:
        check_integer("num_samples", num_samples)
        check_number("value", value)
        self._start(Constant(int(num_samples), float(value), _float(dtype)), name)


def as_source(matrix: Any) -> Source:
    return matrix._source if isinstance(matrix, KernelMatrix) else InArray(matrix)


def _float(dtype: Any) -> np.dtype[Any]:
    name: str = np.dtype(dtype).name
    check_choice("dtype", name, ("float64", "float32"))
    return np.dtype(name)


def _computed_sources(source: Source) -> list[Computed]:
    if isinstance(source, Computed):
        return [source]
    return list(dict.fromkeys(leaf for p in source.parents for leaf in _computed_sources(p)))
