"""Results that take more than one line."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import click

from irisdoor.cli.common import emit, printable, say


def emit_lines(record: Mapping[str, Any], lines: Iterable[str], *, as_json: bool) -> None:
    """Print one result, as one object for a program or as several lines for a person."""
    if as_json:
        emit(record, "", as_json=True)
    else:
        for line in lines:
            say(line)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    visible = (c for c in text if not unicodedata.combining(c))
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in visible)


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print users' text in aligned columns."""
    table = [[c if c.isprintable() else printable(c) for c in row] for row in (header, *rows)]
    widths = [max(map(_width, column)) for column in zip(*table, strict=True)]
    lines = (
        "  ".join(c + " " * (w - _width(c)) for c, w in zip(row, widths, strict=True)).rstrip()
        for row in table
    )
    click.echo("\n".join(lines))
