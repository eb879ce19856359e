"""Reading the log: filters, names in place of ids, and following it live."""

import time
from array import array
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import cache
from itertools import chain
from typing import Any

import msgspec

from irisdoor.gallery import log
from irisdoor.gallery.names import clean_name, name_key
from irisdoor.gallery.records import ERASED
from irisdoor.gallery.roster_cells import csv_line
from irisdoor.gallery.store import Gallery

FOLLOW_POLL_S = 0.25


class Query(msgspec.Struct, frozen=True):
    """Which rows to read. Empty means any."""

    people: Sequence[str] = ()  # ids
    doors: Sequence[str] = ()
    events: Sequence[str] = ()
    since: float | None = None
    until: float | None = None
    last: int | None = None  # only so many of the newest


class Entry(msgspec.Struct, frozen=True):
    """A row as people read it."""

    time: str | None = None
    door: str | None = None
    event: str = "damaged row"
    person: str | None = None
    reason: str | None = None
    actor: str | None = None
    note: str | None = None
    distance: float | None = None
    erased: bool = False  # it was about a person who has been erased
    clock_doubtful: bool = False


def read(gallery: Gallery, query: Query, *, follow: bool = False) -> Iterator[Entry]:
    """The matching rows of all doors, oldest first; with `follow`, new ones for ever."""
    newest = _newest(gallery)
    yield from chain.from_iterable(_past(gallery, query, newest))
    where, values = _conditions(query)
    while follow:
        time.sleep(FOLLOW_POLL_S)
        seen, newest = newest, _newest(gallery)
        for start in range(seen, newest, log.PAGE):
            clause = f"NOT INDEXED WHERE {where} AND id > ? AND id <= ? ORDER BY id"
            page = log.select(gallery, clause, [*values, start, min(start + log.PAGE, newest)])
            yield from _entries(gallery, (row for _, row in page))


def as_csv(entries: Iterable[Entry]) -> Iterator[str]:
    """Lines whose cells a spreadsheet will not run. The BOM tells it that they are UTF-8."""
    yield "\ufeff" + csv_line(Entry.__struct_fields__)
    yield from (csv_line(msgspec.structs.astuple(entry)) for entry in entries)


def distinct(gallery: Gallery, column: str) -> list[str]:
    """The doors or the kinds of event that the log holds, by skipping along their index."""
    found, step = [""], f"SELECT min({column}) FROM log WHERE {column} > ?"
    with gallery.read():
        while (value := gallery.db.execute(step, found[-1:]).fetchone()[0]) not in (None, *found):
            found.append(value)
    return found[1:]


def spelled(gallery: Gallery, column: str, typed: Sequence[str]) -> list[str]:
    """Doors or events as the log spells them."""
    known = {name_key(value): value for value in distinct(gallery, column)}
    return [known.get(name_key(value), clean_name(value, column)) for value in typed]


def _newest(gallery: Gallery) -> int:
    with gallery.read():
        return gallery.db.execute("SELECT max(id) FROM log").fetchone()[0] or 0


def _conditions(query: Query) -> tuple[str, list[Any]]:
    terms, values = ["1"], list[Any]()
    # The plus keeps SQLite on the index of the filter that leaves the fewest rows.
    plus = ""
    for column, wanted in ("person", query.people), ("event", query.events), ("door", query.doors):
        if wanted:
            terms.append(f"{plus}{column} IN ({', '.join('?' * len(wanted))})")
            values += wanted
            plus = "+"
    for term, bound in ("time >= ?", query.since), ("time < ?", query.until):
        if bound is not None:
            terms.append(term)
            values.append(bound)
    return " AND ".join(terms), values


def _past(gallery: Gallery, query: Query, newest: int) -> Iterator[list[Entry]]:
    where, values = _conditions(query)
    with gallery.read():
        found = gallery.db.execute(
            f"SELECT id FROM log WHERE {where} AND +id <= ? ORDER BY time DESC, id DESC LIMIT ?",
            [*values, newest, -1 if query.last is None else query.last],
        )
        ids = array("q", (id for (id,) in found))
    ids.reverse()
    for start in range(0, len(ids), log.PAGE):
        yield _entries(gallery, log.by_id(gallery, ids[start : start + log.PAGE]))


def _entries(gallery: Gallery, rows: Iterable[log.Row | None]) -> list[Entry]:
    zone = gallery.config.site.zone()

    @cache
    def name_of(id: str) -> str | None:
        record = gallery.get(id)
        if id == ERASED or (record and ERASED in record):
            return None
        return record["name"].value if record and "name" in record else id

    def entry(row: log.Row) -> Entry:
        name = name_of(row.person) if row.person else None
        return Entry(
            datetime.fromtimestamp(row.time, UTC).astimezone(zone).isoformat(timespec="seconds"),
            row.door,
            row.event,
            name,
            row.reason,
            row.actor and log.with_names(row.actor, name_of),
            row.note and log.with_names(row.note, name_of),
            row.distance,
            bool(row.person and name is None),
            bool(row.clock_doubtful),
        )

    with gallery.read():
        return [entry(row) if row else Entry() for row in rows]
