"""Targets: from their text to an array, and from a file of their own."""

import math
import re

import numpy as np

from numbakern.graph.readers.records import Records, shorten
from numbakern.graph.readers.sources import Place, read_text
from numbakern.runtime.types import Array

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "?"}
_PLACEHOLDERS = _MISSING | {"-", "--", "none", "nd", "n.d.", "nt"}  # among numbers
_HEADINGS = {"y", "class", "classes", "label", "labels", "target", "targets", "activity"}
_QUALIFIED = re.compile(r"[<>~≤≥=]+\s*[-+]?[\d.,]+([eE][-+]?\d+)?|[-+]?[\d.,]+\s*%")
_DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def as_number(text: str) -> float | None:
    try:
        return float(text.replace("−", "-")) if "_" not in text else None
    except ValueError:
        return None


def _looks_numeric(text: str) -> bool:
    return as_number(text) is not None or bool(_DECIMAL_COMMA.fullmatch(text))


def parse_targets(records: Records) -> Array:
    """Integers, floats or class names, for the records that stay readable."""
    texts = {i: records.targets[i].strip() for i in np.flatnonzero(records.readable()).tolist()}
    for record in [record for record, text in texts.items() if text.lower() in _MISSING]:
        records.reject("the target is missing", record=record)
        del texts[record]
    _undo_decimal_commas(texts, records)
    numbers = {record: as_number(text) for record, text in texts.items()}
    found = [number for number in numbers.values() if number is not None]
    # A few words among measurements, such as ">10", are not classes.
    measured = 2 * len(found) > len(texts) and len(set(found)) > min(len(found) // 2, 20)
    words = [text for record, text in texts.items() if numbers[record] is None]
    only_marks = all(word.lower() in _PLACEHOLDERS or _QUALIFIED.fullmatch(word) for word in words)
    if words and not measured and not (found and only_marks):
        return np.array(list(texts.values()))
    for record, number in list(numbers.items()):
        if number is None or not math.isfinite(number):
            records.reject(f"the target {shorten(texts[record])} is not a number", record=record)
            del numbers[record]
    values = np.array(list(numbers.values()), float)
    whole = (values == np.round(values)).all() and (np.abs(values) < 2**53).all()
    return values.astype(np.int64) if whole else values


def _undo_decimal_commas(texts: dict[int, str], records: Records) -> None:
    commas = {record: text for record, text in texts.items() if _DECIMAL_COMMA.fullmatch(text)}
    dotted = any("." in text for text in texts.values())
    if commas and (dotted or all(map(_THOUSANDS.fullmatch, commas.values()))):
        record, text = next(iter(commas.items()))
        raise ValueError(
            f"{records.places[record]}: the comma in the target {text!r} could mark decimals or "
            "thousands. Write the targets with a decimal point and no grouping."
        )
    texts |= {record: text.replace(",", ".") for record, text in commas.items()}


def read_target_file(file: Place, records: Records, encoding: str) -> list[str]:
    """One target per record: a column or a row in their order, or rows of a name and a target."""
    lines = [line.strip() for line in read_text(file, encoding).strip().split("\n")]
    count, rows = len(records.places), [_cells(line) for line in lines if line.strip(",;")]
    named = _by_name(file, rows, records)
    if named is not None:
        return named
    if len(rows) == 1 and len(rows[0]) == count:
        return rows[0]
    if len(rows) <= count + 1 and [row[:-1] for row in rows[-count:]] == [
        [str(i)] for i in range(count)
    ]:
        return [row[-1] for row in rows[-count:]]  # numbered from 0, as pandas writes them

    lines = lines[_count_titles(lines) :]
    filled = [line for line in lines if line.strip(",;")]
    texts = filled if len(filled) == count else lines  # or else a blank line is a missing target
    for text in filled:
        # A class name may have spaces, but then it recurs.
        if re.search(r"[,;\t]", text) or (" " in text and len(set(filled)) == len(filled)):
            raise ValueError(
                f"{file}: the line {shorten(text)} has several values. Give one target per line, "
                f"with a decimal point, or a graph's name, such as {records.names[:1]}, and its "
                "target."
            )
    if len(texts) != count:
        raise ValueError(f"{file} has {len(filled)} lines of targets for {count} graphs")
    return texts


def _count_titles(lines: list[str]) -> int:
    """Words above numbers are never targets. Above class names, only a usual heading is none."""
    values = [_looks_numeric(line) or bool(_QUALIFIED.fullmatch(line)) for line in lines]
    first = values.index(True) if any(values) else None
    if first is not None and all(
        values[i] or lines[i].lower() in _PLACEHOLDERS for i in range(first, len(lines))
    ):
        return max(
            (i + 1 for i in range(first) if lines[i].lower() not in _PLACEHOLDERS), default=0
        )
    return int(lines[0].lower() in _HEADINGS and lines[0] not in lines[1:])


def _cells(line: str) -> list[str]:
    separator = next((mark for mark in "\t;," if mark in line), " ")
    return [cell.strip().strip('"') for cell in line.split(None if separator == " " else separator)]


def _by_name(file: Place, rows: list[list[str]], records: Records) -> list[str] | None:
    """None unless most rows start with a graph's name, or with the name of its file."""
    known = set(records.names) - {""}
    pairs = [(row[0] if row[0] in known else row[0].rpartition(".")[0], row[1:]) for row in rows]
    named = [(name, rest) for name, rest in pairs if name in known and rest]
    if len(rows) == 1 < len(known) or not named or len(named) < min(len(known), len(rows) / 2):
        return None
    targets: dict[str, str] = {}
    for name, (target, *more) in named:
        if any(more) or targets.setdefault(name, target) != target:
            raise ValueError(f"{file} gives {name!r} more than one target; keep one column of them")
    return [targets.get(name, "") for name in records.names]
