"""Erasure: a person's eyes and name leave the database, its WAL and the log."""

from dataclasses import dataclass

from irisdoor.gallery import database, doors, eyes, log, people, records
from irisdoor.gallery.records import ERASED, Record
from irisdoor.gallery.store import Gallery

_UNFINISHED = "erasure unfinished"


@dataclass(frozen=True)
class Receipt:
    """What went, and what this command could not reach."""

    id: str
    name: str
    eyes: int
    log_rows: int
    remains: list[str]


def erase(gallery: Gallery, name: str) -> Receipt:
    """Erase the person with this name or id, at an admin's request."""
    database.release_reserve(gallery.home)
    with gallery.write():
        person = people.find(gallery, name)
        log_rows = erase_record(gallery, person.id)
        log.act(gallery, ERASED, person.id, reason=f"record {person.id}")
    remains = [] if finish(gallery) else [_STILL_IN_WAL]
    if others := doors.others(gallery):
        names = ", ".join(door.name for door in others)
        remains.append(f"copies at the other doors until each has synced: {names}")
    if gone := [door.name for door in doors.doors(gallery) if door.retired or door.replaced]:
        remains.append(f"copies on the cards of retired or replaced doors: {', '.join(gone)}")
    return Receipt(person.id, person.name, person.eyes, log_rows, remains + _ALWAYS_REMAINS)


_STILL_IN_WAL = "sealed copies in the WAL, which a reader is holding, until `irisdoor check`"
_ALWAYS_REMAINS = [
    "copies in every backup made since they were added: make a new one and destroy the old",
    "their name in rosters and logs that were exported, and in events sent over MQTT",
    "any nickname or other spelling that an admin typed into a note about someone else",
    "the signed consent and any enrolment pictures that are kept outside irisdoor",
    "sealed fragments in blocks that the card's controller has not yet reused",
    "a random id that says somebody was erased, and the times of their visits with no person",
]


def erase_record(gallery: Gallery, id: str) -> int:
    """Erase as a change made here, inside `write`, and count the log rows that were theirs."""
    gallery.require_full()
    before = gallery.get(id) or {}
    gallery.put(id, gallery.stamped(before, {ERASED: True}))
    return purge(gallery, id, before)


def purge(gallery: Gallery, id: str, before: Record) -> int:
    """Delete what hangs on a record that is now erased, inside `write`. Then call `finish`."""
    eyes.drop(gallery, id)
    gallery.set_note(_UNFINISHED, id)
    return log.forget(gallery, id, records.values(before).get("name"))


def finish(gallery: Gallery) -> bool:
    """Empty the WAL if an erasure has left old pages in it. False if a reader prevents that."""
    if not (latest := gallery.note(_UNFINISHED)):
        return True
    for copy in gallery.home.glob(f"{database.DAMAGED_NAME}*"):
        copy.unlink()
    with database.explained(gallery.path):
        busy, _, _ = gallery.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if not busy:
        with gallery.write():
            if gallery.note(_UNFINISHED) == latest:
                gallery.set_note(_UNFINISHED, None)
    return not busy
