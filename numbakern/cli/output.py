"""What the commands print."""

import json
import re
from typing import Any

import click

from numbakern.matrix.matrix import CacheInfo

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
