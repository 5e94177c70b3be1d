"""A cache: a folder of immutable shards, named by what they hold. It needs no lock."""

import hashlib
import json
import re
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from numbakern.runtime.types import Array, FilePath
from numbakern.storage.files import FORMAT, check_format
from numbakern.storage.shard import DamagedShardError, Shard, open_shard, write_shard

T = TypeVar("T")
MARKER = "numbakern-cache-v"  # an empty file, so the version in its name cannot be damaged


class CacheWarning(UserWarning):
    """The cache could not be used for something. The results are still right."""


def format_versions(folder: Path) -> list[int]:
    matches = (re.fullmatch(rf"{MARKER}(\d+)", path.name) for path in folder.glob(f"{MARKER}*"))
    return [int(match[1]) for match in matches if match]


class Cache:
    def __init__(self, folder: FilePath) -> None:
        self.folder = Path(folder).expanduser().absolute()
        self.has_warned = False
        if self.folder.exists() and not self.folder.is_dir():
            raise ValueError(f"cache must be a folder, but {self.folder} is a file")
        check_format(max(format_versions(self.folder), default=FORMAT), self.folder)

    def shelf(self, kind: str, identity: Mapping[str, Any]) -> "Shelf":
        return Shelf(self, kind, identity)


class Shelf:
    """The shards of one kind, such as tiles, for one kernel."""

    def __init__(self, cache: Cache, kind: str, identity: Mapping[str, Any]) -> None:
        self._cache = cache
        self._identity = identity
        text = json.dumps([FORMAT, identity], sort_keys=True)
        self.folder = cache.folder / f"{kind}-{hashlib.sha256(text.encode()).hexdigest()[:32]}"

    def names(self) -> set[str]:
        return {path.stem for path in self.folder.glob("*.h5")}

    def read(self, name: str, reader: Callable[[Shard], T]) -> T | None:
        """What `reader` takes from a shard, or None if it is missing or damaged."""
        path = self.folder / f"{name}.h5"
        try:
            with open_shard(path) as shard:
                return reader(shard)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (DamagedShardError, OSError) as error:
            message = f"{path} is damaged ({error}), so it is computed again"
            warnings.warn(message, CacheWarning, stacklevel=2)
            with suppress(OSError):
                path.unlink()
            return None

    def write(self, name: str, arrays: Mapping[str, Array], *, required: bool = False) -> None:
        """Store a shard. If that fails, raise if it is `required`, and otherwise warn once."""
        cache = self._cache
        try:
            if not (marker := cache.folder / f"{MARKER}{FORMAT}").exists():
                cache.folder.mkdir(parents=True, exist_ok=True)
                marker.touch()
            self.folder.mkdir(exist_ok=True)
            write_shard(self.folder / f"{name}.h5", arrays, self._identity)
        except OSError as error:
            message = f"cannot write to the cache {cache.folder}: {error.strerror or error}"
            if required:
                raise OSError(error.errno, f"{message}. Finished tiles are kept.") from error
            if not cache.has_warned:
                cache.has_warned = True
                warnings.warn(f"{message}. Going on without storing.", CacheWarning, stacklevel=2)
