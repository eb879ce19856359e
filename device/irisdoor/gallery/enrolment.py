"""Storing a person's eyes: with consent, all or nothing, and never under a second name."""

import os
from collections.abc import Sequence

import msgspec

from irisdoor.errors import InputError, RefusedError
from irisdoor.gallery import eyes, groups, log, people, templates
from irisdoor.gallery.database import DamagedError
from irisdoor.gallery.people import Edit, Enrolment, Person
from irisdoor.gallery.records import ACTIVE, REVOKED
from irisdoor.gallery.store import Gallery
from irisdoor.gallery.view import View
from irisdoor.iris import lbp
from irisdoor.iris.strip import Strip
from irisdoor.iris.template import Template

MAX_STRIPS = 32  # of one eye; it bounds a message between doors


def check(gallery: Gallery, edit: Edit, replace: bool = False) -> Person:
    """Refuse what can be refused before any eye is seen, and say who would be enrolled."""
    with gallery.read():
        gallery.require_full()
        people.require_intact(gallery)
        found = people.named(gallery, edit.name)
        if replace and not found:
            people.find_all(gallery, edit.name)
        person = people.only(found) if found else people.new_person(edit.name)
        changes = people.changes_for(person, edit)
        groups.spelled(gallery, changes.get("groups", ()))
    if person.status == REVOKED:
        raise RefusedError(f"{person.name} is revoked: only `irisdoor reinstate` undoes that")
    if person.eyes and not replace:
        raise RefusedError(f"{person.name} is already enrolled: --replace renews their eyes")
    if not changes.get("consent", person.consent):
        raise InputError(f"say where {person.name}'s consent is recorded, with --consent")
    return person


def enrol(
    gallery: Gallery, edit: Edit, strips: Sequence[Sequence[Strip]], replace: bool = False
) -> Person:
    """Enrol one or two eyes, each from its own strips, for a new person or one on the roster."""
    if not (1 <= len(strips) <= 2 and all(1 <= len(eye) <= MAX_STRIPS for eye in strips)):
        raise InputError(f"a person has one or two eyes, of 1 to {MAX_STRIPS} strips each")
    check(gallery, edit, replace)
    made = [lbp.derive_templates(eye) for eye in strips]
    probes = [each for eye in made for each in eye]
    view = View(gallery)
    view.matcher.owners_of(probes)  # the slow first use, before other writers have to wait
    with gallery.write():
        person = check(gallery, edit, replace)
        view.refresh()
        _refuse_duplicate(view, person, probes)
        people.store(gallery, person, people.changes_for(person, edit))
        log.act(gallery, "eyes replaced" if person.eyes else "enrolled", person.id)
        packed = [[strip.to_bytes() for strip in eye] for eye in strips]
        return store_eyes(gallery, person.id, packed, made)


def _refuse_duplicate(view: View, person: Person, probes: Sequence[Template]) -> None:
    if others := [view.people[id] for id in view.matcher.owners_of(probes) - {person.id}]:
        names = sorted(p.name if p.status == ACTIVE else f"{p.name} ({p.status})" for p in others)
        raise RefusedError(f"these eyes are already enrolled as {' and '.join(names)}")
    for id in view.unreadable_eyes - {person.id}:
        if view.people[id].status != ACTIVE:
            raise DamagedError(view.gallery.path, f"the eyes of {view.name(id)} cannot be compared")


def store_eyes(
    gallery: Gallery,
    id: str,
    strips: Sequence[Sequence[bytes]],
    made: Sequence[Sequence[Template]],
) -> Person:
    """Put these eyes in place of any that a person has, without comparing them with others."""
    with gallery.write() as root:
        seen = {**root.counters, gallery.replica: gallery.counter()}
        enrolment = Enrolment(os.urandom(16), len(strips), gallery.replica, seen)
        gallery.edit(id, {"enrolment": msgspec.structs.asdict(enrolment)})
        person = people.get(gallery, id)
        eyes.drop(gallery, id)
        for eye, (its_strips, its_templates) in enumerate(zip(strips, made, strict=True)):
            eyes.save(gallery, "strips", person, eye, msgspec.msgpack.encode(its_strips))
            eyes.save(gallery, "templates", person, eye, templates.packed(its_templates))
    return person
