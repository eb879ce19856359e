"""CSV cells that a spreadsheet shows as they are, and never runs."""

import csv
import io
import re
from collections.abc import Iterable

# A formula (some spreadsheets take the full-width signs too), or digits that would lose their
# leading zeros or their last places. Apostrophes in front count, so that the escape can be undone.
_NOT_TEXT = re.compile(r"'*(\s*[-=+@\uff0b\uff0d\uff1d\uff20]|[\t\r\n]|(0\d+|\d{12,}|\d+[eE]\d+)$)")


def as_text(cell: str) -> str:
    """The cell, behind an apostrophe if a spreadsheet would run it or round it."""
    return f"'{cell}" if _NOT_TEXT.match(cell) else cell


def from_text(cell: str) -> str:
    """Undo `as_text`."""
    return cell[1:] if cell.startswith("'") and _NOT_TEXT.match(cell) else cell


def csv_line(cells: Iterable[object]) -> str:
    """One row with its line end. Strings are escaped, and None is an empty cell."""
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(
        as_text(cell) if isinstance(cell, str) else cell for cell in cells
    )
    return line.getvalue()
