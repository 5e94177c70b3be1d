"""Tables of whole numbers, which are nearly all of a TU data set."""

import numpy as np

from numbakern.runtime.compiled import jit
from numbakern.runtime.types import Array

_ZERO, _MINUS, _NEWLINE, _RETURN, _SPACE, _TAB, _COMMA, _SEMICOLON = b"0-\n\r \t,;"
_MOST_DIGITS = 15


def parse_integers(data: bytes) -> Array | None:
    """A row per line that is not blank; None if `data` holds anything else, or is ragged.

    ``numpy.loadtxt`` is a third as fast on what is not a plain file on disk.
    """
    numbers = np.empty(len(data) // 2 + 1, np.int64)
    count, columns = _parse(np.frombuffer(data, np.uint8), numbers)
    return numbers[:count].reshape(-1, columns) if columns else None


@jit
def _parse(data: Array, numbers: Array) -> tuple[int, int]:
    count = line_start = columns = 0
    at, end, one = np.uint64(0), np.uint64(len(data)), np.uint64(1)
    while at <= end:
        negative = at < end and data[at] == _MINUS
        at = start = at + np.uint64(negative)
        value = 0
        while at < end and np.uint8(data[at] - _ZERO) < 10:
            value = 10 * value + (data[at] - _ZERO)
            at += one
        if at - start > _MOST_DIGITS or (negative and at == start):
            return 0, 0
        if at > start:
            numbers[np.uint64(count)] = -value if negative else value
            count += 1
        mark = data[at] if at < end else _NEWLINE
        if mark == _NEWLINE or mark == _RETURN:  # noqa: SIM109 - Numba would loop over a tuple
            if count > line_start and columns and count - line_start != columns:
                return 0, 0
            columns, line_start = columns or count - line_start, count
        elif (mark != _COMMA) & (mark != _SPACE) & (mark != _TAB) & (mark != _SEMICOLON):
            return 0, 0
        at += one
    return count, columns
