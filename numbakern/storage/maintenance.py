"""Listing, verifying and pruning a cache. Only files with the names that we write are touched."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from numbakern.runtime.progress import progress
from numbakern.runtime.threads import thread_map
from numbakern.storage.cache import Cache, format_versions
from numbakern.storage.shard import DamagedShardError, open_shard

_SHELF = re.compile(r"(tiles|features|scores)-[0-9a-f]{32}")
_SHARD = re.compile(r"[0-9a-f]{32}(-[0-9a-f]{32})?\.h5")
_TEMPORARY = re.compile(rf"{_SHARD.pattern}\.[0-9a-f]{{32}}\.tmp")
_ABANDONED = 3600  # seconds after which no live process is still writing a temporary file


class Summary(NamedTuple):
    name: str
    kernel: Any  # None if no shard can be read
    shards: int
    bytes: int
    written: float  # when the newest shard was


def _shelves(folder: Path) -> list[Path]:
    if not format_versions(Cache(folder).folder):
        raise ValueError(f"{folder} is not a numbakern cache")
    entries = sorted(folder.iterdir())
    return [p for p in entries if _SHELF.fullmatch(p.name) and p.is_dir() and not p.is_symlink()]


def _files(shelf: Path, pattern: re.Pattern[str] = _SHARD) -> list[Path]:
    entries = sorted(shelf.iterdir())
    return [p for p in entries if pattern.fullmatch(p.name) and p.is_file() and not p.is_symlink()]


def _kernel(shards: list[Path]) -> Any:
    for path in shards:
        with suppress(DamagedShardError, OSError), open_shard(path) as shard:
            return shard.kernel
    return None


def summaries(folder: Path) -> Iterator[Summary]:
    for shelf in _shelves(folder):
        shards = _files(shelf)
        statuses = [path.stat() for path in shards]
        written = max((status.st_mtime for status in statuses), default=0.0)
        size = sum(status.st_size for status in statuses)
        yield Summary(shelf.name, _kernel(shards), len(shards), size, written)


def verify(folder: Path) -> tuple[int, dict[Path, str]]:
    """The number of shards, and what is wrong with each damaged one."""

    def problem(path: Path) -> str | None:
        try:
            with open_shard(path) as shard:
                shard.read_all()
        except (DamagedShardError, OSError) as error:
            return str(error)
        return None

    shards = [path for shelf in _shelves(folder) for path in _files(shelf)]
    with progress("Verifying", len(shards)) as advance:
        problems = thread_map(problem, shards, done=advance)
    return len(shards), {path: text for path, text in zip(shards, problems, strict=True) if text}


def prunable(folder: Path, older_than: float | None, max_bytes: int | None) -> list[Path]:
    """Damaged shards, abandoned temporary files, and the oldest shelves that break a limit."""
    now, doomed, kept = time.time(), [], 0
    for summary in sorted(summaries(folder), key=lambda summary: -summary.written):
        shelf = folder / summary.name
        kept += summary.bytes
        stale = older_than is not None and now - summary.written >= older_than
        if stale or (max_bytes is not None and kept > max_bytes):
            doomed += _files(shelf)
        patience = _ABANDONED if older_than is None else min(_ABANDONED, older_than)
        doomed += [p for p in _files(shelf, _TEMPORARY) if now - p.stat().st_mtime >= patience]
    return list(dict.fromkeys([*doomed, *verify(folder)[1]]))


def remove(paths: list[Path]) -> None:
    for path in paths:
        path.unlink(missing_ok=True)
    for shelf in {path.parent for path in paths}:
        with suppress(OSError):  # it still holds something
            shelf.rmdir()
