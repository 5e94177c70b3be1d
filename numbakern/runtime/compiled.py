"""Every Numba option, and the one place where ``prange`` is launched."""

import logging
import threading
import zlib
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
from numba import prange
from numba.core import event
from numba.extending import is_jitted

from numbakern.runtime.threads import thread_count

F = TypeVar("F", bound=Callable[..., Any])


def jit(function: F) -> F:
    """Compile a step that allocates nothing.

    It is inlined into its callers and counts no references, which makes named tuples of
    arrays free to pass around.
    """
    return _compile(function, _nrt=False, forceinline=True)


def inlined(function: F) -> F:
    """Like `jit`, for a step that only compiled code calls. **A call from Python crashes.**

    It has no code to unpack Python's arguments, which for named tuples is most of the compile time.
    """
    return _compile(function, _nrt=False, forceinline=True, no_cpython_wrapper=True)


def jit_sums(function: F) -> F:
    """Like `jit`, but floating-point sums may be reordered so that they vectorise."""
    return _compile(function, _nrt=False, fastmath={"reassoc", "contract", "nsz"})


def jit_allocating(function: F) -> F:
    """Compile a function that creates arrays."""
    return _compile(function, _nrt=True)


def specialise(template: F, **callees: Any) -> F:
    """Copy a function with some of the global names that it calls bound to `callees`.

    Passing compiled functions as arguments, or closing over them, would defeat Numba's cache.
    """
    copy = FunctionType(template.__code__, {**template.__globals__, **callees}, template.__name__)
    copy.__module__ = template.__module__
    copy.__qualname__ = "_".join([template.__name__, *(f.__name__ for f in callees.values())])
    return cast(F, copy)


class Parallel:
    """Runs a compiled ``worker(lane, *arguments)`` for every lane at once."""

    # Numba's workqueue layer aborts the process if two threads launch at the same time.
    _launch = threading.Lock()

    def __init__(self, worker: Callable[..., None]) -> None:
        self._worker = worker
        self._driver = _compile(specialise(_each_lane, _worker=worker), parallel=True, _nrt=True)

    def __call__(self, lanes: int, *arguments: Any) -> None:
        if lanes > 1 and thread_count() > 1 and self._launch.acquire(blocking=False):
            try:
                self._driver(lanes, arguments)
            finally:
                self._launch.release()
        else:
            for lane in range(lanes):
                self._worker(lane, *arguments)


_worker: Any = None  # bound by `specialise`


def _each_lane(lanes: int, arguments: tuple[Any, ...]) -> None:
    boxed = [arguments]  # nested tuples cannot enter a parallel region, but a list can
    for lane in prange(lanes):
        _worker(numba.int64(lane), *boxed[0])


def _compile(function: F, **options: Any) -> F:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        function.__qualname__ += f"_{_fingerprint(function):08x}"
        return cast(F, numba.njit(cache=True, **options)(function))
    except (OSError, RuntimeError):  # no source file, or no writable folder for the cache
        return cast(F, numba.njit(**options)(function))


def _fingerprint(function: Callable[..., Any]) -> int:
    """Digest all that the machine code depends on, to become part of its cache file's name.

    Numba itself watches only the function's own file: it would run stale code after a callee in
    another file changes, and ignore NUMBA_BOUNDSCHECK.
    """
    digest = zlib.crc32(Path(__file__).read_bytes(), bool(numba.config.BOUNDSCHECK))
    pending, seen = [function], set()
    while pending:
        caller = pending.pop()
        digest = zlib.crc32(Path(caller.__code__.co_filename).read_bytes(), digest)
        for name in caller.__code__.co_names:
            callee: Any = caller.__globals__.get(name)
            if is_jitted(callee) and callee not in seen:
                seen.add(callee)
                pending.append(callee.py_func)
    return digest


class _CompileNotice(event.Listener):
    """Explains, once, why the first call is slow."""

    given = False

    def on_start(self, started: Any) -> None:
        module = started.data["dispatcher"].py_func.__module__ or ""
        if not self.given and module.startswith("numbakern."):
            self.given = True
            logging.getLogger("numbakern").warning(
                "numbakern: compiling for this machine; later runs skip this."
            )

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
