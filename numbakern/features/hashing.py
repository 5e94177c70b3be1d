"""64-bit keys. They are stored in users' caches and models, so they must never change.

Every constant is a ``np.uint64``: in Numba, mixing in a signed integer gives a float.
"""

import hashlib
from array import array
from collections.abc import Callable, Iterable
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from numbakern.runtime.compiled import jit
from numbakern.runtime.types import Array

Key = Any  # np.uint64 in compiled code

GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # odd, so multiplying by it loses nothing


@jit
def mix(key: Key) -> Key:
    """Scramble a key reversibly (the SplitMix64 finaliser).

    A sum of mixed keys names a multiset: it ignores order, but not multiplicity.
    """
    key = np.uint64(key) + GOLDEN
    key = (key ^ (key >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    key = (key ^ (key >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return key ^ (key >> np.uint64(31))


@jit
def combine(first: Key, second: Key) -> Key:
    """The key of an ordered pair: a key, and then a key or an integer."""
    return mix(np.uint64(first) * GOLDEN + np.uint64(second))


def label_text(label: Any) -> str:
    """A label's identity: 6, 6.0, ``np.int64(6)`` and ``"6"`` are one label."""
    if isinstance(label, str):
        return str(label)
    if isinstance(label, np.ndarray | np.bool_):
        label = label.tolist()
    if isinstance(label, tuple | list):
        return f"({', '.join(_quoted(label_text(item), item) for item in label)})"
    if isinstance(label, bool):
        return str(label)
    if isinstance(label, bytes):
        return label.decode()
    if isinstance(label, Integral) or (isinstance(label, Real) and float(label).is_integer()):
        return str(int(label))  # type: ignore[call-overload]
    if label is None or (isinstance(label, Real) and label != label):
        raise ValueError(f"the label is missing ({label})")
    text = str(label)
    if isinstance(label, set | frozenset | dict) or " at 0x" in text or text == "<NA>":
        raise ValueError(f"{text} cannot be a label: use a string, a number or a tuple of them")
    return text


def _quoted(text: str, item: Any) -> str:
    """Keeps ``("a, b",)`` apart from ``("a", "b")``."""
    return repr(text) if isinstance(item, str) and (not text or set(text) & set(",()'\"")) else text


def text_key(text: str) -> int:
    """The same in every process and on every platform, unlike ``hash``."""
    encoded = text.encode(errors="surrogatepass")
    return int.from_bytes(hashlib.blake2b(encoded, digest_size=8).digest(), "little")


class Labels(NamedTuple):
    keys: Array
    texts: dict[int, str]


def encode_labels(labels: Iterable[Any], place: Callable[[int], str]) -> Labels:
    """Key every label; ``place(i)`` names label ``i`` in errors."""
    if isinstance(labels, np.ndarray) and labels.ndim == 1 and labels.dtype.kind in "iu":
        numbers = np.unique(labels)
        keys, texts = encode_labels(numbers.tolist(), place)
        return Labels(keys[np.searchsorted(numbers, labels)], texts)
    keys_of: dict[str, int] = {}
    found = array("Q")
    for position, label in enumerate(labels):
        try:
            text = label if type(label) is str else label_text(label)
        except ValueError as error:
            raise ValueError(f"{place(position)}: {error}") from None
        if text not in keys_of:
            keys_of[text] = text_key(text)
        found.append(keys_of[text])
    return Labels(np.frombuffer(found, np.uint64), {key: text for text, key in keys_of.items()})
