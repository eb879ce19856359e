"""A table in a CSV file as spreadsheets save it: any separator, a title, blank rows."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import webencodings

from irisdoor.errors import InputError
from irisdoor.gallery.roster_cells import from_text

MAX_BYTES = 50_000_000
MAX_PEOPLE = 200_000
MAX_ROWS = 2**20  # blank ones included: a whole sheet
MAX_TITLE_ROWS = 100

_SEPARATORS = ",;\t|"
_WORD = re.compile(r"[^\W_]|[^\x00-\x7f\u2010-\u2015\u2500-\u257f]")
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f\u202a-\u202e\u2060]")


class Row(NamedTuple):
    """The number that a spreadsheet shows beside a row, and its cells by field."""

    number: int
    cells: dict[str, str]


class Sheet(NamedTuple):
    """The rows under the header, and the headings that name no field."""

    rows: list[Row]
    ignored: list[str]


class _Header(NamedTuple):
    separator: str
    number: int
    headings: list[str]
    fields: list[str | None]


def read_sheet(path: Path, fields: Mapping[str, str], encoding: str = "utf-8") -> Sheet:
    """Read the table whose header has a name column.

    `fields` maps headings, in lower case and without spaces or punctuation, to field names.
    A byte-order mark outranks `encoding`. The errors leave it to the caller to name the file.
    """
    text = _read_text(path, encoding)
    header = _find_header(text, fields)
    places = _places(header)
    rows = []
    for number, cells in _body(text, header):
        if any(cells[len(header.fields) :]):
            raise InputError(
                f"row {number} has more cells than the header: "
                f"put quotes around a cell that holds {header.separator!r}"
            )
        known = {f: from_text(cells[at]) if at < len(cells) else "" for f, at in places.items()}
        # Joined files and printed pages repeat the header, and a rule of dashes is no person.
        if any(map(_WORD.search, known.values())) and cells != header.headings:
            rows.append(Row(number, known))
        if len(rows) > MAX_PEOPLE or number > MAX_ROWS:
            raise InputError(f"too long: the limit is {MAX_PEOPLE:,} people in {MAX_ROWS:,} rows")
    columns = zip(header.headings, header.fields, strict=True)
    return Sheet(rows, [heading for heading, field in columns if heading and not field])


def _read_text(path: Path, encoding: str) -> str:
    try:
        with path.open("rb") as stream:
            data = stream.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise InputError(f"the file is too large: the limit is {MAX_BYTES / 1e6:g} MB")
        if data.startswith(_WORKBOOKS):
            raise InputError('this is a workbook: save it as "CSV UTF-8" and import that')
        return webencodings.decode(data, encoding, errors="strict")[0]
    except OSError as error:
        raise InputError(error.strerror) from error
    except LookupError as error:
        raise InputError(f"'{encoding}' is not an encoding: try windows-1252") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f'line {line} is not in the {encoding} encoding: save the file as "CSV UTF-8", '
            "or name its encoding, as in --encoding windows-1252"
        ) from error


def _records(stream: io.StringIO, separator: str, *, strict: bool) -> Iterator[list[str]]:
    for cells in csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=strict):
        yield [_INVISIBLE.sub("", cell).strip() for cell in cells]


def _body(text: str, header: _Header) -> Iterator[tuple[int, list[str]]]:
    """The numbered rows under the header. Strict, since an open quote would swallow people."""
    stream = io.StringIO(text, newline="")
    number = len(list(islice(_records(stream, header.separator, strict=False), header.number)))
    try:
        for cells in _records(stream, header.separator, strict=True):
            number += 1
            yield number, cells
    except csv.Error as error:
        raise InputError(f"row {number + 1}: check its quotation marks ({error})") from error


def _find_header(text: str, fields: Mapping[str, str]) -> _Header:
    """Of every separator and early row, the pair that gives the most known headings."""
    found = []
    for separator in _SEPARATORS:
        with suppress(csv.Error):  # quotes make no sense under the wrong separator
            records = _records(io.StringIO(text, newline=""), separator, strict=False)
            for number, cells in enumerate(islice(records, MAX_TITLE_ROWS + 1), 1):
                named = [fields.get(_plain(cell)) for cell in cells]
                if "name" in named or {"first name", "last name"} <= set(named):
                    found.append(_Header(separator, number, cells, named))
    if not found:
        raise InputError('no header row with a "name" column: add one, such as name,group')
    return max(found, key=lambda row: (len(set(row.fields) - {None}), -row.number, len(row.fields)))


def _places(header: _Header) -> dict[str, int]:
    """The one column of each field."""
    places: dict[str, int] = {}
    for place, field in enumerate(header.fields):
        if field and places.setdefault(field, place) != place:
            raise InputError(
                f"row {header.number}: the columns '{header.headings[places[field]]}' and "
                f"'{header.headings[place]}' both give the {field}: remove or rename one"
            )
    return places


def _plain(heading: str) -> str:
    """'End date (optional)' is 'enddate'."""
    heading = unicodedata.normalize("NFKC", heading).casefold()
    return re.sub(r"\([^()]*\)|[\W_]", "", heading)
