"""The audit log. It holds people's ids, never their names, so that erasure has little to find."""

import getpass
import hashlib
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from time import time as wall_time
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from irisdoor.errors import InputError
from irisdoor.gallery import clock
from irisdoor.gallery.names import MAX_LENGTH, name_key, replace_name
from irisdoor.gallery.records import ERASED, PERSON, Count, Replica, next_counter, pack
from irisdoor.gallery.store import Gallery

MAX_NOTE = 1000
# Rows read at a time. No reader holds a snapshot for longer, which would delay an erasure.
PAGE = 250
_LATEST = 2.5e11  # a date can still be printed
_REFERENCE = re.compile(r"\{(p[0-9a-f]{20})\}")
_COLUMNS = (
    "origin, counter, door, time, event, person, reason, actor, note, distance, clock_doubtful"
)

Text = Annotated[str, Meta(max_length=MAX_LENGTH)]


class Event(msgspec.Struct, frozen=True):
    """Something that happened here. `reason` is the program's wording, `note` a user's."""

    event: str
    person: str | None = None  # an id
    reason: str | None = None
    actor: str | None = None
    note: str | None = None
    distance: float | None = None
    time: float = msgspec.field(default_factory=wall_time)
    clock_doubtful: bool = False


class Row(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """An event as it is stored and replicated."""

    origin: Replica
    counter: Count
    door: Text
    time: Annotated[float, Meta(ge=0, le=_LATEST)]
    event: Text
    person: Text | None
    reason: Annotated[str, Meta(max_length=MAX_NOTE)] | None
    actor: Text | None
    note: Annotated[str, Meta(max_length=2 * MAX_NOTE)] | None
    distance: Annotated[float, Meta(ge=-1e9, le=1e9)] | None
    clock_doubtful: Annotated[int, Meta(ge=0, le=1)]


def actor() -> str:
    """The login of whoever runs this command, also through sudo."""
    try:
        return os.environ.get("SUDO_USER") or getpass.getuser()
    except (KeyError, OSError):
        return f"uid {os.getuid()}"


def act(
    gallery: Gallery,
    event: str,
    person: str | None = None,
    *,
    reason: str | None = None,
    note: str | None = None,
) -> None:
    """Log an admin's act, in the transaction that makes it."""
    if note and person and len(note) > MAX_NOTE:
        raise InputError(f"the reason is longer than {MAX_NOTE} characters")
    append(gallery, Event(event, person, reason, actor(), note))


def append(gallery: Gallery, *events: Event) -> None:
    """Add events of this door."""
    with gallery.write():
        doubtful = clock.check(gallery).doubt is not None
        first = next_counter(counters(gallery).get(gallery.replica, 0))
        rows = [
            Row(
                gallery.replica,
                counter,
                gallery.door,
                min(max(float(e.time), 0.0), _LATEST),
                str(e.event)[:MAX_LENGTH],
                e.person,
                _fitted(e.reason, MAX_NOTE),
                _fitted(e.actor, MAX_LENGTH),
                _fitted(e.note, MAX_NOTE),
                None if e.distance is None or not abs(e.distance) < 1e9 else float(e.distance),
                int(doubtful or e.clock_doubtful),
            )
            for counter, e in enumerate(events, first)
        ]
        refer = _referrer(gallery)
        insert(gallery, [_referring(row, refer) if row.note else row for row in rows])


def _fitted(text: str | None, length: int) -> str | None:
    return text.encode(errors="replace").decode()[:length] if text else None


def insert(gallery: Gallery, rows: Sequence[Row]) -> None:
    """Store rows, in rising order for each origin, inside `write`."""
    standings, key = gallery.root.standings, gallery.subkey("log")
    rows = [_anonymous(r) if standings.get(r.person or "") == ERASED else r for r in rows]
    gallery.db.executemany(
        f"INSERT OR IGNORE INTO log ({_COLUMNS}, mac) VALUES ({'?, ' * 11}?)",
        (_with_mac(key, row) for row in rows),
    )
    gallery.db.executemany(
        "REPLACE INTO log_counters VALUES (?, ?)", {r.origin: r.counter for r in rows}.items()
    )


def _with_mac(key: bytes, row: Row) -> tuple[Any, ...]:
    # Adding 0.0 turns -0.0 into the 0.0 that SQLite gives back.
    cells = [c + 0.0 if type(c) is float else c for c in msgspec.structs.astuple(row)]
    return *cells, hashlib.blake2b(pack(cells), key=key, digest_size=12).digest()


def select(gallery: Gallery, clause: str, values: Iterable[Any]) -> list[tuple[int, Row | None]]:
    """Rows with their local ids; None for a row that was altered."""
    key = gallery.subkey("log")
    with gallery.read():
        found = gallery.db.execute(f"SELECT id, {_COLUMNS}, mac FROM log {clause}", [*values])
        rows = [(cells[0], Row(*cells[1:-1]), cells[-1]) for cells in found]
    return [(id, row if _with_mac(key, row)[-1] == mac else None) for id, row, mac in rows]


def counters(gallery: Gallery) -> dict[str, int]:
    """The last row that this replica has had from each origin, trimmed or not."""
    found = {}
    with gallery.read():
        for cells in gallery.db.execute("SELECT origin, counter FROM log_counters"):
            with suppress(msgspec.ValidationError):  # a damaged one only has its rows sent again
                origin, counter = msgspec.convert(cells, tuple[Replica, Count])
                found[origin] = counter
    return found


def since(gallery: Gallery, seen: Mapping[str, int]) -> Iterator[list[Row]]:
    """Pages of the intact rows that a replica with these counters lacks, inside `read`."""
    refer = _referrer(gallery)  # the receiver may have erased a name that is still known here
    for origin in counters(gallery):
        ids = gallery.db.execute(
            "SELECT id FROM log WHERE origin = ? AND counter > ? ORDER BY counter",
            [origin, seen.get(origin, 0)],
        )
        while page := [id for (id,) in ids.fetchmany(PAGE)]:
            yield [_referring(row, refer) for row in by_id(gallery, page) if row]


def by_id(gallery: Gallery, ids: Sequence[int]) -> list[Row | None]:
    """A page of rows in this order, but for those that have been trimmed meanwhile."""
    rows = dict(select(gallery, f"WHERE id IN ({', '.join('?' * len(ids))})", ids))
    return [rows[id] for id in ids if id in rows]


def names_by_id(gallery: Gallery) -> dict[str, str]:
    """Everyone's name."""
    return {id: r["name"].value for id, r in gallery.scan(PERSON).items() if r and "name" in r}


def _referrer(gallery: Gallery) -> Callable[[str], str]:
    """A function that puts a reference in place of each person's name in a text."""

    @cache
    def longest_first() -> list[tuple[str, str, str]]:
        found = [(name_key(name), name, id) for id, name in names_by_id(gallery).items()]
        return sorted(found, key=lambda each: -len(each[0]))

    @cache
    def refer(text: str) -> str:
        folded = name_key(text)
        for key, name, id in longest_first():
            if key in folded:
                text = replace_name(text, name, f"{{{id}}}")
        return text

    return refer


def _referring(row: Row, refer: Callable[[str], str]) -> Row:
    """The row with `refer` applied to its users' text. Groups and doors keep their names."""
    own_words = row.event.startswith(("group ", "door ", "holiday "))
    actor = row.actor and _fitted(refer(row.actor), MAX_LENGTH)
    note = row.note if own_words else row.note and _fitted(refer(row.note), 2 * MAX_NOTE)
    same = (actor, note) == (row.actor, row.note)
    return row if same else msgspec.structs.replace(row, actor=actor, note=note)


def with_names(note: str, name_of: Callable[[str], str | None]) -> str:
    """A stored note or actor as it is shown."""
    return _REFERENCE.sub(lambda match: name_of(match[1]) or f"({ERASED})", note)


def _anonymous(row: Row) -> Row:
    """An admin's change lists a person's groups and dates, so that reason goes too."""
    reason = None if row.actor and row.event != ERASED else row.reason
    return msgspec.structs.replace(row, person=ERASED, reason=reason, note=None, distance=None)


def forget(gallery: Gallery, person: str, name: str | None) -> int:
    """Take a person out of the log, inside `write`, and count the rows that were theirs."""
    own = select(gallery, "WHERE person = ?", [person])
    _rewrite(gallery, [(id, row and _anonymous(row)) for id, row in own])
    if name:
        # Text from before they were enrolled, and their own login, are not references.
        typed = "INDEXED BY idx_log_typed WHERE note IS NOT NULL OR actor IS NOT NULL"
        word, reference = name_key(name), f"{{{person}}}"
        texts = gallery.db.execute(f"SELECT id, actor, note FROM log {typed}").fetchall()
        for id in [id for id, who, note in texts if word in name_key(f"{who} {note}")]:
            [row] = by_id(gallery, [id])
            row = row and _referring(row, lambda text: replace_name(text, name, reference))
            _rewrite(gallery, [(id, row)])
    return len(own)


def _rewrite(gallery: Gallery, rows: Sequence[tuple[int, Row | None]]) -> None:
    """Replace rows. An altered row is deleted, rather than sealed anew as if it were true."""
    key = gallery.subkey("log")
    gallery.db.executemany("DELETE FROM log WHERE id = ?", [(id,) for id, _ in rows])
    gallery.db.executemany(
        f"INSERT INTO log (id, {_COLUMNS}, mac) VALUES ({'?, ' * 12}?)",
        [(id, *_with_mac(key, row)) for id, row in rows if row],
    )
