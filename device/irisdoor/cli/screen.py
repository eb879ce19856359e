"""The live picture that `aim` and `enroll` draw in the terminal."""

import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from irisdoor.cli.common import printable, say

if TYPE_CHECKING:
    from irisdoor.door.sight import Sight

_REDRAW_S = 0.1  # keeps a picture of 100 columns near 400 kB/s over SSH
_MOST_COLUMNS = 100
_REPORT_S = 1.0
_ENTER, _LEAVE = "\x1b[?1049h\x1b[?25l", "\x1b[0m\x1b[?25h\x1b[?1049l"
_HOME, _CLEAR_LINE, _CLEAR_BELOW = "\x1b[H", "\x1b[K", "\x1b[J"

Draw = Callable[["Sight", list[str]], None]


@contextmanager
def live_screen() -> Iterator[Draw]:
    """A function that shows a frame above some lines of text. Off a terminal, only the text.

    It draws on the alternate screen, so that no picture of a face stays in the scrollback.
    """
    if not sys.stderr.isatty():
        yield _paced(lambda _, text: say("  ".join(filter(None, text)), err=True), _REPORT_S)
        return
    try:
        click.echo(_ENTER, nl=False, err=True)
        yield _paced(_paint, _REDRAW_S)
    finally:
        click.echo(_LEAVE, nl=False, err=True)


def _paced(draw: Draw, interval_s: float) -> Draw:
    due_s = 0.0

    def paced(sight: "Sight", text: list[str]) -> None:
        nonlocal due_s
        if time.monotonic() >= due_s:
            draw(sight, text)
            due_s = time.monotonic() + interval_s

    return paced


def _paint(sight: "Sight", text: list[str]) -> None:
    from irisdoor.iris.picture import terminal_lines

    columns, rows = shutil.get_terminal_size()
    room = min(columns - 1, _MOST_COLUMNS), max(1, rows - len(text))
    lines = terminal_lines(sight.frame.image, sight.eyes, *room)
    lines += [printable(line)[: columns - 1] for line in text]
    click.echo(_HOME + f"{_CLEAR_LINE}\n".join(lines) + _CLEAR_BELOW, nl=False, err=True)


def bar(share: float, width: int = 10) -> str:
    """A share from 0 to 1, as a bar."""
    return ("█" * round(share * width)).ljust(width, "░")
