"""Suspend and resume, revoke and reinstate."""

from irisdoor.errors import RefusedError
from irisdoor.gallery import database, log, people, records
from irisdoor.gallery.people import Person
from irisdoor.gallery.records import REVOKED, SUSPENDED
from irisdoor.gallery.store import Gallery


def revoke(gallery: Gallery, name: str, reason: str | None = None) -> list[Person]:
    """Bar everyone of this name. Their eyes stay, so that they cannot enrol under another."""
    return _bar(gallery, name, REVOKED, reason)


def suspend(gallery: Gallery, name: str, reason: str | None = None) -> list[Person]:
    """Bar everyone of this name for a while. A limited door may do this too."""
    return _bar(gallery, name, SUSPENDED, reason)


def reinstate(gallery: Gallery, name: str, reason: str | None = None) -> Person:
    """Undo the revocations that this door has heard of."""
    return _lift(gallery, name, REVOKED, "reinstated", reason)


def resume(gallery: Gallery, name: str, reason: str | None = None) -> Person:
    """Undo the suspensions that this door has heard of. A revocation stays."""
    return _lift(gallery, name, SUSPENDED, "resumed", reason)


def _bar(gallery: Gallery, name: str, kind: str, reason: str | None) -> list[Person]:
    database.release_reserve(gallery.home)
    with gallery.write():
        found = people.find_all(gallery, name)
        for person in found:
            # A new mark even if there is one, which another door may be lifting just now.
            gallery.edit(person.id, {records.new_mark(kind): True})
            log.act(gallery, kind, person.id, note=reason)
        return [people.get(gallery, person.id) for person in found]


def _lift(gallery: Gallery, name: str, kind: str, event: str, reason: str | None) -> Person:
    with gallery.write():
        person = people.find(gallery, name)
        marks = records.marks(gallery.get(person.id) or {}, kind)
        if not marks:
            hint = ": only `irisdoor reinstate` undoes that" if person.status == REVOKED else ""
            raise RefusedError(f"{person.name} is not {kind}, but {person.status}{hint}")
        gallery.edit(person.id, dict.fromkeys(marks, False))
        log.act(gallery, event, person.id, note=reason)
        return people.get(gallery, person.id)
