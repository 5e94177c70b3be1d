"""Summaries for notebooks. Every piece of text is escaped, since most of it is the user's."""

from collections.abc import Iterable
from html import escape
from itertools import islice
from typing import Any

_ROWS, _CHARACTERS = 50, 300


def html_table(title: str, rows: Iterable[tuple[Any, Any]]) -> str:
    def cell(tag: str, value: Any) -> str:
        text = str(value)
        text = text if len(text) <= _CHARACTERS else text[:_CHARACTERS] + "…"
        return f'<{tag} style="text-align:left">{escape(text)}</{tag}>'

    shown = list(islice(rows, _ROWS + 1))
    shown[_ROWS:] = [("…", "")] * (len(shown) > _ROWS)
    body = "".join(f"<tr>{cell('th', name)}{cell('td', value)}</tr>" for name, value in shown)
    # The classes keep MathJax from reading dollar signs as formulas.
    return f'<table class="tex2jax_ignore mathjax_ignore">{cell("caption", title)}{body}</table>'
