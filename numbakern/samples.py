"""What the rest of the package knows about a data set, whatever its samples are."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from typing import Any, Self

import numpy as np

from numbakern.runtime.types import Array

BATCH = 1024  # a float64 tile is then 8 MB
_SMALLEST_BATCH = 32


class Samples(ABC):
    """An ordered collection of validated samples."""

    names: Array | None = None
    is_table = False  # whether scikit-learn's notion of features applies

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def take(self, rows: Array | slice) -> Self:
        """The samples at valid, non-negative positions."""

    @abstractmethod
    def digest(self) -> str:
        """A name for the content: equal in every process, and changed by any change to it."""

    def detached(self) -> Self:
        """These samples, safe from later changes to the user's own array."""
        return self

    def loads(self) -> Array | None:
        """The share of a batch that each sample fills, where samples differ much in size."""
        return None

    def check_comparable(self, other: Self) -> None:  # noqa: B027
        """Raise if these samples cannot be compared with `other`."""

    def vocabulary(self) -> Any:
        """Plain data that a model keeps of its training set, for `warn_if_unfamiliar`."""
        return None

    def warn_if_unfamiliar(self, vocabulary: Any) -> None:  # noqa: B027
        """Warn if a model can know little about these samples."""


class Zipped(Samples):
    """The same samples as each part of a combined kernel sees them."""

    def __init__(self, parts: list[Samples]) -> None:
        self.parts = parts
        self.names = parts[0].names
        self.is_table = all(part.is_table for part in parts)

    def __len__(self) -> int:
        return len(self.parts[0])

    def take(self, rows: Array | slice) -> Self:
        return type(self)([part.take(rows) for part in self.parts])

    def digest(self) -> str:
        return digest(*(part.digest() for part in self.parts))

    def detached(self) -> Self:
        return type(self)([part.detached() for part in self.parts])

    def loads(self) -> Array | None:
        loads = [load for part in self.parts if (load := part.loads()) is not None]
        return np.max(loads, axis=0) if loads else None

    def check_comparable(self, other: Self) -> None:
        for ours, theirs in zip(self.parts, other.parts, strict=True):
            ours.check_comparable(theirs)

    def vocabulary(self) -> Any:
        return [part.vocabulary() for part in self.parts]

    def warn_if_unfamiliar(self, vocabulary: Any) -> None:
        for ours, theirs in zip(self.parts, vocabulary, strict=True):
            ours.warn_if_unfamiliar(theirs)


def batch_edges(samples: Samples) -> list[int]:
    """Where batches start and end.

    Each edge depends only on the samples up to it, so a grown data set keeps its old batches.
    """
    count, loads = len(samples), samples.loads()
    if loads is None or count <= _SMALLEST_BATCH:
        return [*range(0, count, BATCH), count]
    edges = [0]
    while (start := edges[-1]) < count:
        fitting = int(np.searchsorted(np.cumsum(loads[start : start + BATCH]), 1, side="right"))
        edges.append(min(start + max(fitting, _SMALLEST_BATCH), count))
    return edges


def digest(*parts: str | Array) -> str:
    """128 bits of SHA-256 over texts and arrays, with their types and shapes."""
    sha = hashlib.sha256()
    for part in parts:
        array = np.frombuffer(part.encode(), np.uint8) if isinstance(part, str) else part
        array = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
        sha.update(f"{array.dtype.str}{array.shape}".encode())
        sha.update(array.reshape(-1).view(np.uint8).data)
    return sha.hexdigest()[:32]


def as_list(X: Any, kind: str) -> list[Any]:
    """The samples of any ordered collection; `kind` says in errors what they should be."""
    single = isinstance(X, str | bytes | Mapping | Set) or hasattr(X, "is_directed")
    if single or not hasattr(X, "__iter__"):
        raise TypeError(
            f"expected a sequence of {kind}, but got a single {type(X).__name__}; "
            "put one sample in a list"
        )
    return list(X.to_numpy() if hasattr(X, "to_numpy") else X)


def starts_of(lengths: Array) -> Array:
    """Where consecutive runs of these lengths start, and where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def gather_ranges(starts: Array, stops: Array) -> tuple[Array, Array]:
    """Put ranges end to end: their new starts, and the old position of each element."""
    lengths = stops - starts
    moved = starts_of(lengths)
    return moved, np.arange(moved[-1]) + np.repeat(starts - moved[:-1], lengths)


def locate(lengths: Array | Sequence[int], owner: str, noun: str) -> Callable[[int], str]:
    """Names an item, such as a vertex, by its position among those of all samples."""

    def place(position: int) -> str:
        starts = starts_of(np.asarray(lengths))
        sample = int(np.searchsorted(starts, position, side="right")) - 1
        return f"{owner} {sample}, {noun} {position - starts[sample]}"

    return place


def column_names(X: Any) -> list[str] | None:
    names = list(getattr(X, "columns", []))
    return names if names and all(isinstance(name, str) for name in names) else None


def check_same_columns(ours: list[str] | None, theirs: list[str] | None) -> None:
    if ours and theirs and ours != theirs:
        raise ValueError(f"the columns {ours} cannot be compared with the columns {theirs}")


def rereadable(X: Any) -> Any:
    return list(X) if isinstance(X, Iterator) else X
