"""Targets: from their text to an array, and from a file of their own."""

import csv
import math
import re

import numpy as np

from numbakern.graph.readers.records import Records, shorten
from numbakern.graph.readers.sources import Place, read_text
from numbakern.runtime.types import Array

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "?"}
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
    if len(found) < len(texts) and not measured:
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
    lines = [line for line in read_text(file, encoding).split("\n") if line.strip(" \t,;")]
    count = len(records.places)
    rows = [_cells(line) for line in lines]
    known = set(records.names) - {""}
    named = [row for row in rows if len(row) == 2 and row[0] in known]
    if named and len(named) >= min(count, len(rows) / 2):
        return _match_names(file, named, records)
    if len(rows) == 1 and len(rows[0]) == count:
        return rows[0]
    texts = [
        row[0] if len(row) == 1 else line.strip() for row, line in zip(rows, lines, strict=True)
    ]
    titles = next((i for i, text in enumerate(texts) if _looks_numeric(text)), 0)
    if len(texts) - titles == count and all(map(_looks_numeric, texts[titles:])):
        texts, rows = texts[titles:], rows[titles:]
    if len(texts) != count:
        raise ValueError(f"{file} has {len(texts)} lines of targets for {count} graphs")
    for text, row in zip(texts, rows, strict=True):
        if len(row) > 1 and (re.search(r"[,;\t]", text) or all(map(_looks_numeric, row))):
            raise ValueError(
                f"{file}: the line {shorten(text)} has several values. Give one target per line, "
                "with a decimal point, or a graph's name and its target."
            )
    return texts


def _cells(line: str) -> list[str]:
    separator = next((mark for mark in "\t;," if mark in line), " ")
    cells = next(csv.reader([line.strip()], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _match_names(file: Place, rows: list[list[str]], records: Records) -> list[str]:
    targets: dict[str, str] = {}
    for name, target in rows:
        if targets.setdefault(name, target) != target:
            raise ValueError(f"{file} gives {name!r} two targets, {targets[name]} and {target}")
    return [targets.get(name, "") for name in records.names]
