"""The roster: people with their groups and dates, to and from CSV."""

import csv
import difflib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from irisdoor.errors import InputError
from irisdoor.gallery import groups, people, status
from irisdoor.gallery.names import clean_name, name_key
from irisdoor.gallery.people import Edit, Person, Upserted
from irisdoor.gallery.records import ACTIVE, REVOKED, SUSPENDED
from irisdoor.gallery.roster_cells import csv_line
from irisdoor.gallery.roster_dates import parse_date
from irisdoor.gallery.roster_sheet import Row, read_sheet
from irisdoor.gallery.store import Gallery

_HEADINGS = {
    "name": "name names fullname membername",
    "first name": "firstname givenname forename",
    "last name": "lastname familyname surname",
    "groups": "group groups groupname accessgroup",
    "starts": "starts start startdate startson from validfrom firstday",
    "ends": "ends end enddate endson until to validuntil validto lastday expires expireson expiry "
    "expirydate expiration expirationdate",
    "consent": "consent consentref consentreference",
    "status": "status",
    "eyes": "eyes",  # exported for the admin to read; only enrolment changes it
}
_FIELDS = {heading: name for name, headings in _HEADINGS.items() for heading in headings.split()}
_EMPTY = {"", "-", "\u2013", "\u2014", "n/a", "#n/a", "null"}
_NO_DATE = _EMPTY | {"na", "none", "never"}
_GRAVITY = {ACTIVE: 0, SUSPENDED: 1, REVOKED: 2}
_MOST_ERRORS = 20
_TOTAL = re.compile(r"(grand )?totals?\b[\s:]*(\d.*)?", re.IGNORECASE)


class _Entry(NamedTuple):
    row: int
    name: str
    values: dict[str, Any]  # of an Edit, for each column that the file has; false if empty
    status: str


@dataclass
class Imported:
    """What an import did, and what in the file it did not act on."""

    people: Upserted = field(default_factory=Upserted)
    barred: dict[str, str] = field(default_factory=dict)  # the new status, by name
    notes: list[str] = field(default_factory=list)


def export_roster(gallery: Gallery) -> Iterator[str]:
    """Everyone, as lines of CSV that `import_roster` reads back."""
    people.require_intact(gallery)
    yield csv_line(["name", "group", "starts", "ends", "consent", "status", "eyes"])
    for p in people.everyone(gallery):
        yield csv_line([p.name, _joined(p.groups), p.starts, p.ends, p.consent, p.status, p.eyes])


def import_roster(
    gallery: Gallery,
    path: Path,
    *,
    encoding: str = "utf-8",
    date_order: str | None = None,
    clear_empty: bool = False,
    dry_run: bool = False,
) -> Imported:
    """Add and update the file's people, all or none. It can bar someone, but never lifts a bar.

    Without a group or an end date a person has more rights, not fewer, so an empty cell clears
    what is stored only with `clear_empty`.
    """
    result = Imported()
    try:
        sheet = read_sheet(path, _FIELDS, encoding)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    if sheet.ignored:
        result.notes.append(f"Columns not used: {', '.join(sheet.ignored)}")
    if sheet.rows and _TOTAL.fullmatch(sheet.rows[-1].cells.get("name", "")):
        result.notes.append(f"Row {sheet.rows.pop().number} is a total, not a person")
    known_groups = {name_key(group.name) for group in groups.groups(gallery)}
    entries = _entries(path, sheet.rows, date_order, known_groups, result.notes)
    with gallery.write(dry_run=dry_run):
        before = {name_key(person.name): person for person in people.everyone(gallery)}
        pairs = [(entry, before.get(name_key(entry.name))) for entry in entries]
        edits = [_edit(entry, person, clear_empty, result.notes) for entry, person in pairs]
        result.people = people.upsert(gallery, edits)
        for entry, person in pairs:
            _apply_status(gallery, entry, person.status if person else ACTIVE, result)
    result.people.unchanged = [n for n in result.people.unchanged if n not in result.barred]
    result.notes[:0] = _doubts(entries, result.people.new_groups, known_groups)
    return result


def _doubts(entries: list[_Entry], new_groups: list[str], known_groups: set[str]) -> Iterator[str]:
    """Likely slips that leave someone with more rights than was meant."""
    if unknown := sorted({entry.status for entry in entries} - {"", *_GRAVITY}):
        listed = ", ".join(unknown[:_MOST_ERRORS])
        yield f"Only suspended and revoked bar a person; not acted on: {listed}"
    earlier = set(known_groups)
    for name in new_groups[:_MOST_ERRORS]:
        for near in difflib.get_close_matches(name_key(name), earlier, n=1, cutoff=0.88):
            yield f"Is the new group '{name}' a misspelling of '{near}'?"
        earlier.add(name_key(name))


def _entries(
    path: Path, rows: list[Row], order: str | None, known_groups: set[str], notes: list[str]
) -> list[_Entry]:
    """One entry for each person, or an error that lists the bad rows."""
    entries: dict[str, _Entry] = {}
    errors = []
    for row in rows:
        try:
            entry = _entry(row, order, known_groups)
            first = entries.setdefault(name_key(entry.name), entry)
            if (first.values, first.status) != (entry.values, entry.status):
                raise InputError(
                    f"{entry.name} is also in row {first.row}, with other details: "
                    "join the rows, or give two people different names"
                )
            if first is not entry:
                notes.append(f"Row {entry.row} repeats {entry.name}, taken as one person")
        except InputError as error:
            errors.append(f"{path}: row {row.number}: {error}")
    if errors:
        hint = ["To read every date one way, add --date-order dmy or --date-order mdy."]
        summary = f"Nothing was imported. Rows to mend: {len(errors)}."
        ambiguous = any("' is ambiguous" in error for error in errors)
        raise InputError("\n".join([*errors[:_MOST_ERRORS], *hint * ambiguous, summary]))
    return list(entries.values())


def _entry(row: Row, order: str | None, known_groups: set[str]) -> _Entry:
    cells = {name: "" if cell.lower() in _EMPTY else cell for name, cell in row.cells.items()}
    # A name is taken as it is written: Null is somebody's.
    parts = (row.cells.get(part, "") for part in ("first name", "last name"))
    name = clean_name(row.cells.get("name") or " ".join(parts))
    values: dict[str, Any] = {
        day: _date(cells[day], order) for day in ("starts", "ends") if day in cells
    }
    starts, ends = values.get("starts"), values.get("ends")
    if starts and ends and ends < starts:
        raise InputError(f"{name} would end on {ends}, before starting on {starts}")
    if "groups" in cells:
        values["groups"] = _split(cells["groups"], known_groups)
    if "consent" in cells:
        values["consent"] = clean_name(cells["consent"], "consent") if cells["consent"] else None
    return _Entry(row.number, name, values, cells.get("status", "").lower())


def _date(cell: str, order: str | None) -> date | None:
    return None if cell.lower() in _NO_DATE else parse_date(cell, order)


def _split(cell: str, known_groups: set[str]) -> list[str]:
    """Groups lie between semicolons or lines, or failing those between commas."""
    if name_key(cell) in known_groups:
        return [clean_name(cell, "group")]
    cell = ";".join(cell.splitlines())
    names = next(csv.reader([cell], delimiter=";" if ";" in cell else ",", skipinitialspace=True))
    return [clean_name(name, "group") for name in names if name.strip()]


def _joined(names: tuple[str, ...]) -> str:
    """The inverse of `_split`."""
    return "; ".join(
        '"' + name.replace('"', '""') + '"'
        if set(name) & set(',;"') or name.lower() in _EMPTY
        else name
        for name in names
    )


def _edit(entry: _Entry, person: Person | None, clear_empty: bool, notes: list[str]) -> Edit:
    values = {name: value for name, value in entry.values.items() if value or clear_empty}
    kept = [name for name in entry.values if name not in values and getattr(person, name, None)]
    if kept:
        notes.append(
            f"Row {entry.row}: {entry.name} keeps what is empty here ({', '.join(kept)}); "
            "--clear-empty removes it"
        )
    return Edit(entry.name, **values)


def _apply_status(gallery: Gallery, entry: _Entry, now: str, result: Imported) -> None:
    wanted = _GRAVITY.get(entry.status, _GRAVITY[now])
    if wanted > _GRAVITY[now]:
        bar = status.revoke if entry.status == REVOKED else status.suspend
        [person] = bar(gallery, entry.name, "listed so in a roster")
        result.barred[person.name] = person.status
    elif now != ACTIVE and entry.status != now:
        undo = "reinstate" if now == REVOKED else "resume"
        result.notes.append(
            f"Row {entry.row}: {entry.name} stays {now}; only `irisdoor {undo}` undoes that"
        )
