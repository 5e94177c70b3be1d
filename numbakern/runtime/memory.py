"""Sizes in bytes, and refusing work before the system kills the process."""

import re
from contextlib import suppress
from numbers import Real
from pathlib import Path

import numpy as np
import psutil

from numbakern.runtime.types import Array

_UNITS = ("", "k", "m", "g", "t", "p")
_ALWAYS_FITS = 2**26  # spares small calls the cost of asking the system
_CGROUP = Path("/sys/fs/cgroup")


class TooLargeError(MemoryError, ValueError):
    """The work that was asked for cannot fit in memory, or on the disk."""


def parse_bytes(size: str | float) -> int:
    """Read a size such as ``"1GB"``, ``"512 MiB"`` or ``2e9``."""
    if isinstance(size, Real) and 1 <= float(size) < float("inf"):
        return int(size)
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+)\s*(?:([kmgtp])(i?))?b?", str(size).strip().lower())
    if not match or float(match[1]) == 0:
        raise ValueError(f"memory must be a positive size such as '1GB' or '500MB', not {size!r}")
    base = 1024 if match[3] else 1000
    return int(float(match[1]) * base ** _UNITS.index(match[2] or ""))


def format_bytes(size: float) -> str:
    power = sum(size >= 999.5 * 1000**step for step in range(len(_UNITS) - 1))
    return f"{size / 1000**power:.3g} {_UNITS[power].upper()}B"


def available_memory() -> int:
    """Bytes that this process can still get, given the machine, its container and ``ulimit``."""
    limits = [psutil.virtual_memory().available]
    with suppress(OSError, ValueError):  # no container, or no limit ("max")
        ceiling = int((_CGROUP / "memory.max").read_text())
        usage = dict(line.split() for line in (_CGROUP / "memory.stat").read_text().splitlines())
        limits.append(ceiling - int(usage["anon"]))
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        ceiling = process.rlimit(psutil.RLIMIT_AS)[0]
        if ceiling != psutil.RLIM_INFINITY:
            limits.append(ceiling - process.memory_info().vms)
    return max(0, int(min(limits)))


def require_memory(size: float, what: str, remedy: str) -> None:
    if size > _ALWAYS_FITS and size > (available := available_memory()):
        raise TooLargeError(
            f"{what} needs {format_bytes(size)}, but {format_bytes(available)} of memory is "
            f"available. {remedy}"
        )


def aligned_zeros(size: int, dtype: type) -> Array:
    """Starts on a cache line, so that no vector load straddles two."""
    itemsize = np.dtype(dtype).itemsize
    room: Array = np.zeros(size + 64 // itemsize, dtype)
    return room[-room.ctypes.data % 64 // itemsize :][:size]
