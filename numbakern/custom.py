"""Users' own kernels: any function of two samples."""

import inspect
from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cache, partial
from numbers import Number
from typing import Any, Self

import joblib
import numba
import numpy as np
import scipy.sparse
from numba.extending import is_jitted

from numbakern.kernel import Extractor, Kernel, extract_afresh
from numbakern.runtime.compiled import specialise
from numbakern.runtime.threads import stop_if_cancelled, thread_map
from numbakern.runtime.types import Array
from numbakern.samples import Samples, as_list, check_same_columns, column_names, digest


class Objects(Samples):
    """Any Python objects, in a list or as the rows of an array."""

    def __init__(self, items: Sequence[Any] | Array, columns: list[str] | None = None) -> None:
        self.items, self.columns = items, columns

    @classmethod
    def of(cls, X: Any) -> Self:
        if isinstance(X, cls):
            return X
        if scipy.sparse.issparse(X):
            rows = scipy.sparse.csr_matrix(X)
            return cls([rows[i] for i in range(rows.shape[0])])
        if isinstance(X, np.memmap):
            return cls(X)
        if hasattr(X, "__array__") and (array := np.array(X, order="C")).ndim:
            return cls(array, column_names(X))
        return cls(as_list(X, "samples"))

    def check_comparable(self, other: Self) -> None:
        check_same_columns(self.columns, other.columns)

    def __len__(self) -> int:
        return len(self.items)

    def take(self, rows: Array | slice) -> Self:
        if isinstance(rows, slice) or isinstance(self.items, np.ndarray):
            return type(self)(self.items[rows], self.columns)  # type: ignore[index]
        return type(self)([self.items[row] for row in rows])

    def digest(self) -> str:
        if isinstance(self.items, np.ndarray) and self.items.dtype != object:
            return digest(self.items)
        # One by one: a pickle of the whole would differ by which samples share objects.
        return digest(*(joblib.hash(item, "sha1") for item in self.items))


class BaseKernelFunction(Kernel):
    """Subclass this and write ``__call__(x, y)``, for samples of any kind.

    The function must be symmetric. A sample that is a flat list arrives as an array. To let a
    cache store its tiles, set `version` in the class or on the instance, and change it whenever
    the code changes.

    Examples
    --------
    >>> class SharedLetters(BaseKernelFunction):
    ...     def __call__(self, x, y):
    ...         return len(set(x) & set(y))
    >>> SharedLetters().gram(["abc", "bcd"])
    array([[3., 2.],
           [2., 3.]])
    """

    def __init__(self, name: str | None = None) -> None:
        self.name = name

    @abstractmethod
    def __call__(self, x: Any, y: Any) -> float: ...

    @property
    def positive_semidefinite(self) -> bool:
        return False  # unknown; `is_psd` tests it on a sample

    @property
    def _releases_gil(self) -> bool:
        return False

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The arguments of ``__init__`` that the subclass has stored under their own names."""
        names = inspect.signature(type(self).__init__).parameters
        return {name: getattr(self, name) for name in names if hasattr(self, name)}

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.get_params().items())
        return f"{type(self).__name__}({settings})"

    def _parameters(self) -> dict[str, Any]:
        # Subclasses store their parameters under any names, so all of the state counts.
        return {name: value for name, value in vars(self).items() if name != "version"}

    def check(self, X: Any) -> Objects:
        return Objects.of(X)

    def prepare(self, samples: Objects, extractor: Extractor = extract_afresh) -> Any:
        return [_as_vector(item) for item in samples.items]

    def block(self, a: Any, b: Any) -> Array:
        out = np.zeros((len(a), len(b)))
        for i, x in enumerate(a):
            first = i if a is b else 0
            out[i, first:] = self._numbers([self(x, y) for y in b[first:]])
        return out + np.triu(out, 1).T if a is b else out

    def diagonal(self, a: Any) -> Array:
        return self._numbers([self(x, x) for x in a])

    def _numbers(self, values: list[Any]) -> Array:
        try:
            return np.array([float(value) for value in values])
        except (TypeError, ValueError) as error:
            raise TypeError(f"{self} must return one number for two samples: {error}") from None


class KernelFromCallable(BaseKernelFunction):
    """A kernel from a symmetric function of two samples.

    A ``numba.njit`` function of two rows of numbers runs compiled, on all cores.

    Parameters
    ----------
    function : callable
    name : str, optional
    version : str or int, optional
        A key that you change whenever the function changes. Without one, nothing is cached.
    **parameters
        Passed to the function by keyword.
    """

    def __init__(
        self,
        function: Callable[..., float],
        name: str | None = None,
        version: str | int | None = None,
        **parameters: Any,
    ) -> None:
        self.function = function
        self.name = name
        self.version = version
        self.parameters = parameters

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {
            "function": self.function,
            "name": self.name,
            "version": self.version,
        } | self.parameters

    def set_params(self, **params: Any) -> Self:
        own = {name: params.pop(name) for name in list(params) if name in self.parameters}
        self.parameters = self.parameters | own
        return super().set_params(**params)  # type: ignore[no-any-return]

    def __call__(self, x: Any, y: Any) -> float:
        if is_jitted(self.function):
            x, y = _as_vector(x), _as_vector(y)
        return self.function(x, y, **self.parameters)

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.parameters.items())
        return f"{self.name or getattr(self.function, '__name__', self.function)}({settings})"

    def _parameters(self) -> dict[str, Any]:
        bound = partial(self.function, **self.parameters)  # unwraps a partial of the user's
        function = [self.name, *_distinguish(getattr(bound.func, "py_func", bound.func))]
        return {"function": function, "arguments": bound.args, "keywords": bound.keywords}

    @property
    def _releases_gil(self) -> bool:
        return bool(is_jitted(self.function))

    def check(self, X: Any) -> Objects:
        if not callable(self.function):
            raise TypeError(f"function must be callable, not {self.function!r}")
        samples = Objects.of(X)
        if is_jitted(self.function) and isinstance(samples.items, list):
            rows = samples.items
            if all(isinstance(row, list | np.ndarray) for row in rows):
                ragged = len({np.shape(row) for row in rows}) > 1
                return Objects([np.asarray(row) for row in rows] if ragged else np.array(rows))
        return samples

    def prepare(self, samples: Objects, extractor: Extractor = extract_afresh) -> Any:
        items = samples.items
        if (
            is_jitted(self.function)
            and isinstance(items, np.ndarray)
            and items.dtype.kind in "biuf"
        ):
            return np.array(items, order="C")
        return list(items)

    def block(self, a: Any, b: Any) -> Array:
        if not isinstance(a, np.ndarray) or not isinstance(b, np.ndarray):
            return super().block(a, b)
        if a.shape[1:] != b.shape[1:]:
            raise ValueError(f"the samples have the shapes {a.shape[1:]} and {b.shape[1:]}")
        self(a[0], b[0])  # an error in the function is clearer here than from compiled code
        bound = inspect.signature(self.function).bind(None, None, **self.parameters)
        bound.apply_defaults()
        out, fill = np.zeros((len(a), len(b))), _compiled_rows(self.function)

        def fill_from(start: int) -> None:
            stop_if_cancelled()
            fill(start, a, b, a is b, bound.args[2:], out)

        # Threads rather than prange, which would swallow an exception in the user's function.
        thread_map(fill_from, range(0, len(a), _ROWS))
        return out + np.triu(out, 1).T if a is b else out


def _as_vector(sample: Any) -> Any:
    """Formulas such as ``x - y`` and ``x == y`` expect a flat list as an array."""
    kinds = set(map(type, sample)) if isinstance(sample, list) else None
    return np.array(sample) if kinds and (kinds <= {bool, int, float} or kinds == {str}) else sample


def _distinguish(function: Any) -> list[Any]:
    """What tells functions of one version apart: their names, and the values that they hold."""
    owner = getattr(function, "__self__", function)
    held = [
        *(getattr(function, "__defaults__", None) or ()),
        *getattr(owner, "__dict__", {}).values(),
    ]
    held += [cell.cell_contents for cell in getattr(function, "__closure__", None) or ()]
    name = getattr(function, "__qualname__", type(function).__qualname__)
    if name.endswith("<lambda>"):
        code = function.__code__
        held += [code.co_code.hex(), code.co_names, *code.co_consts]
    settings = [value for value in held if isinstance(value, str | Number | tuple | np.ndarray)]
    return [name, joblib.hash(settings, "sha1")]


_ROWS = 64  # per compiled call, between which Ctrl-C is heard
_function: Any = None  # bound by `specialise`


@cache
def _compiled_rows(function: Any) -> Any:
    # Never in Numba's disk cache, which would not notice a change to a global that the user reads.
    return numba.njit(nogil=True)(specialise(_fill_rows, _function=function))


def _fill_rows(start: int, a: Array, b: Array, upper: bool, extra: Any, out: Array) -> None:
    for i in range(start, min(start + _ROWS, len(a))):
        for j in range(i if upper else 0, len(b)):
            out[i, j] = _function(a[i], b[j], *extra)


def as_kernel(kernel: Any) -> Kernel:
    if isinstance(kernel, Kernel):
        return kernel
    if isinstance(kernel, type) or not callable(kernel):
        hint = f"; did you mean {kernel.__name__}()?" if isinstance(kernel, type) else ""
        raise TypeError(f"expected a kernel or a function of two samples, not {kernel!r}{hint}")
    return KernelFromCallable(kernel)
