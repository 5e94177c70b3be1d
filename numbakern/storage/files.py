"""Files that appear whole or not at all, and the version of their format."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import psutil

from numbakern.runtime.memory import TooLargeError, format_bytes

FORMAT = 1


class NewerFormatError(ValueError):
    """The file was written by a later version of numbakern."""


def check_format(version: int, path: Path) -> None:
    if version > FORMAT:
        raise NewerFormatError(
            f"{path} has format version {version}, but this numbakern reads up to version "
            f"{FORMAT}. Upgrade numbakern."
        )


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
    """Write under a unique temporary name, and rename on success.

    Files with checksums need not be `durable`: what a power cut damages is noticed.
    """
    temporary = path.with_name(f"{path.name}.{uuid.uuid4().hex}.tmp")
    try:
        with temporary.open("x+b") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:
        if error.errno is None or error.filename not in (None, str(temporary)):
            raise
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        if temporary.exists():
            temporary.unlink()


def require_disk(size: int, folder: Path, what: str, remedy: str) -> None:
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    free = psutil.disk_usage(str(existing)).free
    if size > free:
        raise TooLargeError(
            f"{what} needs {format_bytes(size)}, but {folder} has {format_bytes(free)} free. "
            f"{remedy}"
        )
