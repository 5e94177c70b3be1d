"""How many threads a call may use, and a pool for work that releases the GIL."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import numba
from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

_local = threading.local()
_forked = threading.Event()
if hasattr(os, "register_at_fork"):
    # GNU OpenMP kills a forked child that launches threads after its parent has.
    os.register_at_fork(after_in_child=_forked.set)


def thread_count() -> int:
    """Numba's thread count, or 1 in a forked child and inside other parallel work."""
    if _forked.is_set() or getattr(_local, "serial", False):
        return 1
    return int(numba.get_num_threads())


@contextmanager
def serial() -> Iterator[None]:
    """Keep this thread's work on this thread, because something else fills the other cores."""
    before = getattr(_local, "serial", False)
    _local.serial = True
    try:
        yield
    finally:
        _local.serial = before


def stop_if_cancelled() -> None:
    """Let a long task of `thread_map` end early once nobody waits for it, as after Ctrl-C."""
    cancelled = getattr(_local, "cancelled", None)
    if cancelled is not None and cancelled.is_set():
        raise KeyboardInterrupt


def thread_map(
    function: Callable[[T], R],
    items: Sequence[T],
    *,
    threaded: bool = True,
    done: Callable[[], object] | None = None,
) -> list[R]:
    """``list(map(function, items))`` on all threads, calling `done` after each item."""
    workers = min(thread_count(), len(items)) if threaded else 1
    if workers <= 1:
        return _collect(map(function, items), done)
    cancelled = threading.Event()

    def start() -> None:
        _local.serial, _local.cancelled = True, cancelled

    with _one_blas_thread:
        pool = ThreadPoolExecutor(workers, initializer=start)
        try:
            return _collect(pool.map(function, items), done)
        finally:
            cancelled.set()
            pool.shutdown(cancel_futures=True)


def _collect(results: Iterator[R], done: Callable[[], object] | None) -> list[R]:
    collected = []
    for result in results:
        collected.append(result)
        if done:
            done()
    return collected


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


class _OneBlasThread:
    """Keeps BLAS from nesting in our threads. Its setting is global, so users are counted."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0

    def __enter__(self) -> None:
        with self._lock:
            if self._users == 0:
                self._limit = _blas().limit(limits=1)
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                self._limit.restore_original_limits()


_one_blas_thread = _OneBlasThread()
