"""Finding damage. SQLite's own check misses a changed blob, so every record is opened too."""

from irisdoor.gallery import database, erasure, eyes, log, people
from irisdoor.gallery.people import Person
from irisdoor.gallery.store import Gallery

_WANTED = "damaged strips"


def wanted(gallery: Gallery) -> list[str]:
    """The records to ask other doors for: damaged ones, and people whose strips were missed."""
    damaged = [id for id, record in gallery.scan().items() if record is None]
    return damaged + [
        id for id in gallery.note(_WANTED) or () if lost_strips(gallery, people.get(gallery, id))
    ]


def want_strips(gallery: Gallery, ids: list[str]) -> None:
    """Ask for these people's strips in later syncs, until they are intact."""
    known = gallery.note(_WANTED) or []
    if set(ids) - set(known):
        gallery.set_note(_WANTED, sorted({*known, *ids}))


def lost_strips(gallery: Gallery, person: Person) -> bool:
    """Are the strips of one of their eyes missing or altered?"""
    return any(eyes.load(gallery, "strips", person, eye) is None for eye in range(person.eyes))


def structural_damage(gallery: Gallery) -> list[str]:
    """What is wrong with the file's pages and indexes. Only a rebuild mends that."""
    with gallery.read():
        verdicts = gallery.db.execute("PRAGMA integrity_check(5)").fetchall()
    return [f"SQLite says: {verdict}" for (verdict,) in verdicts if verdict != "ok"]


def check(gallery: Gallery) -> list[str]:
    """Read everything, and say what is wrong. The next sync asks for what another door has."""
    with gallery.read():
        found = structural_damage(gallery)
        found += [f"record {id} is damaged" for id, r in gallery.scan().items() if r is None]
        everyone = people.everyone(gallery)
        lost = [person for person in everyone if lost_strips(gallery, person)]
        found += [f"the strips of {person.name} are damaged" for person in lost]
        found += [
            f"a template of {person.name} is damaged; the door derives it again when it starts"
            for person in everyone
            for eye in range(person.eyes)
            if eyes.load(gallery, "templates", person, eye) is None
        ]
        altered = last = 0
        while page := log.select(gallery, f"WHERE id > ? ORDER BY id LIMIT {log.PAGE}", [last]):
            altered += sum(row is None for _, row in page)
            last = max(last + 1, page[-1][0])
    if altered:
        found.append(f"log rows that are damaged: {altered}")
    want_strips(gallery, [person.id for person in lost])
    database.keep_reserve(gallery.home)
    if not erasure.finish(gallery):
        found.append("an erasure is still in the WAL, which another command is reading")
    return found
