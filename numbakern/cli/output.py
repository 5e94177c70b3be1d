"""What the commands print."""

import csv
import io
import json
import re
from pathlib import Path
from typing import Any

import click

from numbakern.matrix.matrix import CacheInfo
from numbakern.storage.files import replacing

_OPTIONS = (
    "errors|target|format|encoding|smiles_column|name_column|label|edge_label|task|dtype|cache"
    "|directed|normalize"
)


def as_flags(message: str) -> str:
    """Respell advice such as ``errors='skip'`` for the command line."""

    def respell(match: re.Match[str]) -> str:
        name, value = match[1].replace("_", "-"), match[2] or ""
        if value in ("True", "False"):
            negation = {"directed": "un"}.get(name, "no-")
            return f"--{negation * (value == 'False')}{name}"
        return f"--{name} {'none' if value == 'None' else value}".rstrip()

    # Not within a kernel's printed parameters, where a comma or a bracket follows.
    return re.sub(rf"(?<!\S)({_OPTIONS})=('[^']*'|\w+\b|(?![\w']))(?!\)|, \w+=)", respell, message)


def report(facts: dict[str, Any], lines: dict[str, str], as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps(facts, default=str, indent=2))
    else:
        for heading, text in lines.items():
            click.echo(f"{heading + ':':<10} {text}")


def timings(seconds: dict[str, float]) -> str:
    return ", ".join(f"{stage} {value:.2f} s" for stage, value in seconds.items())


def reuse(info: CacheInfo) -> str:
    return (
        f"{info.tiles_read} tiles reused, {info.tiles_computed} computed; features of "
        f"{info.samples_read:,} graphs reused, {info.samples_prepared:,} computed"
    )


def describe_model(kernel: Any, C: float) -> str:
    return f"{' '.join(str(kernel).split())}, C={C:g}"


def write_table(columns: dict[str, list[Any]], output: Path | None, as_json: bool) -> None:
    """As CSV or as a JSON list of rows, to a file or to the terminal."""
    rows, text = zip(*columns.values(), strict=True), io.StringIO()
    if as_json or (output is not None and output.suffix.lower() == ".json"):
        print(
            json.dumps([dict(zip(columns, row, strict=True)) for row in rows], indent=2), file=text
        )
    else:
        # Quoted, because some spreadsheets would split text at a semicolon or a tab.
        text.write(",".join(columns) + "\n")
        writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows(map(_inert, row) for row in rows)
    if output is None:
        click.echo(text.getvalue(), nl=False)
    else:
        with replacing(output) as file:
            file.write(text.getvalue().encode())


def _inert(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula, and a terminal obey controls."""
    if not isinstance(cell, str):
        return cell
    cell = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda match: ascii(match[0])[1:-1], cell)
    return f"'{cell}" if re.match(r"\s*[=+\-@;]|\s", cell) else cell
