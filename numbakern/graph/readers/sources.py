"""Opening users' files: plain, gzipped, or inside a zip archive."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from numbakern.runtime.memory import format_bytes

Place = Path | zipfile.Path


def unpack_limit(path: Path) -> int:
    """Real data sets pack at most about 30 to 1."""
    return max(256 * 10**6, 100 * path.stat().st_size)


def _refuse_bomb(path: Path) -> ValueError:
    return ValueError(
        f"{path} unpacks to over {format_bytes(unpack_limit(path))}, the limit for an archive of "
        "its size. If it is genuine, unpack it yourself and read the result."
    )


@contextmanager
def open_place(path: Path) -> Iterator[Place]:
    """The path itself, or the root of the zip archive that it names."""
    path.stat()  # raises if it is missing
    if path.suffix.lower() != ".zip" or path.is_dir():
        yield path
        return
    try:
        archive = zipfile.ZipFile(path)
    except zipfile.BadZipFile as error:
        raise ValueError(f"{path} is not a whole zip archive: {error}") from None
    with archive:
        if sum(member.file_size for member in archive.infolist()) > unpack_limit(path):
            raise _refuse_bomb(path)
        yield zipfile.Path(archive)


def files_in(folder: Place) -> list[Place]:
    """A folder's files in natural order, or those of the one folder that wraps them."""
    entries = [item for item in folder.iterdir() if not item.name.startswith((".", "__MACOSX"))]
    files = [item for item in entries if item.is_file()]
    folders = [item for item in entries if item.is_dir()]
    folders = [
        item for item in folders if item.name == "raw"
    ] or folders  # as PyTorch Geometric has
    if len(folders) == 1 and all(file.name.lower().startswith("readme") for file in files):
        return files_in(folders[0])
    return sorted(files, key=lambda file: _natural(file.name))


def _natural(name: str) -> list[Any]:
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if position % 2 else part for position, part in enumerate(parts)]


def plain_name(file: Place) -> str:
    """In lower case and without ``.gz``."""
    return file.name.lower().removesuffix(".gz")


@contextmanager
def open_bytes(file: Place) -> Iterator[Any]:
    try:
        with file.open("rb") as raw:
            stream: Any = raw
            if file.name.lower().endswith(".gz"):
                stream = gzip.GzipFile(fileobj=raw)
                outer = file if isinstance(file, Path) else Path(str(file.root.filename))
                if stream.seek(unpack_limit(outer)) == unpack_limit(outer):
                    raise _refuse_bomb(outer)
                stream.seek(0)
            yield stream
    except (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise ValueError(f"{file} is damaged: {error}") from None
    except (NotImplementedError, RuntimeError) as error:  # a rare compression, or a password
        raise ValueError(f"{file} cannot be read in place ({error}); unpack it first") from None


@contextmanager
def open_text(file: Place, encoding: str) -> Iterator[TextIO]:
    """With any line endings read as ``\\n``."""
    try:
        with open_bytes(file) as stream:
            yield io.TextIOWrapper(stream, encoding)
    except UnicodeError as error:
        raise ValueError(
            f"{file} is not {encoding.removesuffix('-sig')} text ({error}). Save it as UTF-8, or "
            "name its encoding, as in encoding='cp1252' or encoding='utf-16'."
        ) from None


def read_text(file: Place, encoding: str) -> str:
    with open_text(file, encoding) as text:
        return text.read()


def stem(file: Place) -> str:
    return file.name[: len(plain_name(file))].rpartition(".")[0]
