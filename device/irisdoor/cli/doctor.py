"""`irisdoor doctor`."""

import shutil
import textwrap
from pathlib import Path

import click

from irisdoor.cli.common import emit, home_option, json_option, printable, say

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red", "skipped": None}
_GRADE_WIDTH, _CHECK_WIDTH = 9, 14


@click.command()
@json_option
@home_option
def doctor(as_json: bool, home: Path) -> None:
    """Check this door, and give the fix for each fault. Exits 1 if a check fails.

    It checks the settings, gallery, clock, pins, camera, infrared, disk and power. It borrows the
    camera of a running door for a moment, and never unlocks. To check the infrared, hold white
    paper 20 cm in front of the lens.

    \b
      irisdoor doctor
    """
    from irisdoor.door.doctor import examine

    grades: list[str] = []
    for finding in examine(home):
        grades.append(finding.grade)
        if as_json:
            emit(vars(finding), "", as_json=True)
            continue
        grade = click.style(f"{finding.grade:<{_GRADE_WIDTH}}", fg=_COLOURS[finding.grade])
        lines = _wrap(finding.detail) + (_wrap(f"Fix: {finding.fix}") if finding.fix else [])
        margin = "\n" + " " * (_GRADE_WIDTH + _CHECK_WIDTH)
        click.echo(f"{grade}{finding.check:<{_CHECK_WIDTH}}{margin.join(lines)}")
    if not as_json:
        say()
        say(", ".join(f"{grades.count(grade)} {grade}" for grade in _COLOURS if grade in grades))
    click.get_current_context().exit(int("failed" in grades))


def _wrap(text: str) -> list[str]:
    width = max(shutil.get_terminal_size((100, 24)).columns - _GRADE_WIDTH - _CHECK_WIDTH, 40)
    return textwrap.wrap(printable(text), width, break_long_words=False, break_on_hyphens=False)
