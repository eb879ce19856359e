"""One name or one eye that was enrolled at two doors before they had synced."""

from dataclasses import dataclass
from typing import Literal

import msgspec

from irisdoor.errors import InputError, RefusedError
from irisdoor.gallery import erasure, eyes, log, people, records
from irisdoor.gallery.people import SHORT_ID, Person
from irisdoor.gallery.records import ERASED, REVOKED, SUSPENDED
from irisdoor.gallery.store import Gallery
from irisdoor.gallery.view import View


@dataclass(frozen=True)
class Conflict:
    """People who share a name or an eye."""

    kind: Literal["name", "eye"]
    people: tuple[Person, ...]

    def __str__(self) -> str:
        each = (f"{p.name} ({p.id[:SHORT_ID]}, {p.status}, eyes: {p.eyes})" for p in self.people)
        return f"same {self.kind}: {' and '.join(each)}"


def conflicts(gallery: Gallery) -> list[Conflict]:
    """Every conflict. They follow from the records, so every door sees the same ones."""
    view = View(gallery)
    found: dict[tuple[str, ...], Conflict] = {}
    for person in view.people.values():
        for conflict in (
            Conflict("name", (person, *view.namesakes(person))),
            Conflict("eye", (person, *view.twins(person))),
        ):
            if len(conflict.people) > 1:
                ordered = tuple(sorted(conflict.people, key=lambda p: (p.name, p.id)))
                key = (ordered[0].name, conflict.kind, *(p.id for p in ordered))
                found[key] = Conflict(conflict.kind, ordered)
    return [found[key] for key in sorted(found)]


def unite(gallery: Gallery, keep: str, drop: str) -> Person:
    """Make two records of one person into one. A revocation or suspension of either stays."""
    with gallery.write():
        kept, dropped = people.find(gallery, keep), people.find(gallery, drop)
        if kept.id == dropped.id:
            raise InputError("name two different records")
        if dropped.eyes and not kept.eyes:
            _move_eyes(gallery, dropped, kept.id)
        for kind in (REVOKED, SUSPENDED):
            if records.marks(gallery.get(dropped.id) or {}, kind):
                gallery.edit(kept.id, {records.new_mark(kind): True})
        erasure.erase_record(gallery, dropped.id)
        log.act(gallery, "united", kept.id, reason=f"record {dropped.id} {ERASED}")
    erasure.finish(gallery)
    return people.get(gallery, kept.id)


def _move_eyes(gallery: Gallery, source: Person, id: str) -> None:
    assert source.enrolment is not None
    enrolment = msgspec.structs.asdict(source.enrolment)
    gallery.edit(id, {"enrolment": enrolment, "consent": source.consent})
    target = people.get(gallery, id)
    for table in eyes.TABLES:
        for eye in range(source.eyes):
            if (plain := eyes.load(gallery, table, source, eye)) is None:
                raise RefusedError(f"the eyes of {source.name} are damaged: sync or restore first")
            eyes.save(gallery, table, target, eye, plain)
