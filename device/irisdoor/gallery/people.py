"""People: who they are, and their groups and dates."""

import difflib
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import msgspec
from msgspec import UNSET, UnsetType

from irisdoor.errors import InputError, RefusedError
from irisdoor.gallery import groups, log, records
from irisdoor.gallery.database import DamagedError
from irisdoor.gallery.names import clean_name, name_key
from irisdoor.gallery.records import ACTIVE, ERASED, PERSON, Record
from irisdoor.gallery.store import Gallery

__all__ = ["clean_name", "name_key"]

SHORT_ID = 9  # characters of an id that are enough to name a person


class Enrolment(msgspec.Struct, frozen=True, gc=False):
    """One capture of a person's eyes."""

    token: bytes  # random; the strips and templates are sealed to it
    eyes: int
    # The enrolling door's counters, this change included: the eyes that it could compare with.
    origin: str
    seen: dict[str, int]


class Person(msgspec.Struct, frozen=True, gc=False):
    """Someone on the roster. With no group they may enter at every door, at any time."""

    id: str
    status: str
    name: str = ""
    groups: tuple[str, ...] = ()
    starts: date | None = None
    ends: date | None = None  # the last day
    consent: str | None = None
    pupil_exempt: bool = False
    enrolment: Enrolment | None = None

    @property
    def eyes(self) -> int:
        """How many eyes are enrolled."""
        return self.enrolment.eyes if self.enrolment else 0

    def summary(self) -> dict[str, Any]:
        """As JSON values."""
        return {
            "name": self.name,
            "status": self.status,
            "id": self.id,
            "eyes": self.eyes,
            "groups": self.groups,
            "starts": self.starts and self.starts.isoformat(),
            "ends": self.ends and self.ends.isoformat(),
            "consent": self.consent,
            "pupil_exempt": self.pupil_exempt,
        }


class Edit(msgspec.Struct, frozen=True):
    """What to change about the person of this name. What is left out stays as it is."""

    name: str
    groups: Sequence[str] | UnsetType = UNSET
    starts: date | UnsetType | None = UNSET
    ends: date | UnsetType | None = UNSET
    consent: str | UnsetType | None = UNSET


@dataclass
class Upserted:
    """Names, by what happened to them."""

    added: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    new_groups: list[str] = field(default_factory=list)


def from_record(id: str, record: Record, status: str) -> Person:
    """A person's record as a value."""
    return msgspec.convert({**records.values(record), "id": id, "status": status}, Person)


def new_person(name: str) -> Person:
    """Someone not stored yet. The id is random, so that it says nothing once they are erased."""
    return Person(PERSON + os.urandom(10).hex(), ACTIVE, clean_name(name))


def get(gallery: Gallery, id: str) -> Person:
    """A person by id. One whose record is damaged has only an id and a status."""
    with gallery.read() as root:
        return from_record(id, gallery.get(id) or {}, root.standings.get(id, ACTIVE))


def everyone(gallery: Gallery) -> list[Person]:
    """Everyone whose record is intact, by name."""
    with gallery.read() as root:
        found = [
            from_record(id, record, root.standings.get(id, ACTIVE))
            for id, record in gallery.scan(PERSON).items()
            if record and "name" in record
        ]
    return sorted(found, key=lambda person: (name_key(person.name), person.id))


def named(gallery: Gallery, name: str) -> list[Person]:
    """Everyone with this name, or the one person whose id starts so."""
    key = name_key(name)
    with gallery.read() as root:
        ids = [id for id, known in log.names_by_id(gallery).items() if name_key(known) == key]
        if not ids and len(key) >= SHORT_ID and key.startswith(PERSON):
            ids = [i for i in root.hashes if i.startswith(key) and root.standings.get(i) != ERASED]
        return [get(gallery, id) for id in sorted(ids)]


def find_all(gallery: Gallery, name: str) -> list[Person]:
    """Like `named`, but an unknown name is an error that suggests near ones."""
    if found := named(gallery, name):
        return found
    require_intact(gallery)
    key = name_key(name)
    names = {name_key(known): known for known in log.names_by_id(gallery).values()}
    near = [k for k in names if key in k.split()][:5] or difflib.get_close_matches(key, names)
    hint = f"; did you mean {' or '.join(names[k] for k in near)}?" if near else ""
    raise InputError(f"nobody is named {name!r}{hint}")


def find(gallery: Gallery, name: str) -> Person:
    """The one person with this name or id."""
    return only(find_all(gallery, name))


def only(namesakes: Sequence[Person]) -> Person:
    """The one person, or a refusal that says how to tell them apart."""
    if len(namesakes) > 1:
        ids = ", ".join(person.id[:SHORT_ID] for person in namesakes)
        raise RefusedError(
            f"{len(namesakes)} people are named {namesakes[0].name}: see `irisdoor conflicts`, "
            f"and give an id in place of the name ({ids})"
        )
    return namesakes[0]


def changes_for(person: Person, edit: Edit) -> dict[str, Any]:
    """The fields that an edit would change, as they are stored."""
    wanted: dict[str, Any] = {}
    if edit.groups is not UNSET:
        names = {name_key(name): clean_name(name, "group") for name in edit.groups}
        if names.keys() != set(map(name_key, person.groups)):
            wanted["groups"] = [names[key] for key in sorted(names)]
    if edit.consent is not UNSET:
        wanted["consent"] = clean_name(edit.consent, "consent") if edit.consent else None
    starts = wanted["starts"] = person.starts if edit.starts is UNSET else edit.starts
    ends = wanted["ends"] = person.ends if edit.ends is UNSET else edit.ends
    changes = {name: value for name, value in wanted.items() if value != getattr(person, name)}
    if starts and ends and ends < starts and changes.keys() & {"starts", "ends"}:
        raise InputError(f"{person.name} would end on {ends}, before starting on {starts}")
    if person.eyes and changes.get("consent", "kept") is None:
        del changes["consent"]  # the record of consent stays for as long as the eyes do
    return msgspec.to_builtins(changes)


def store(gallery: Gallery, person: Person, changes: dict[str, Any]) -> None:
    """Add a person or change them, and log it. Their groups must exist."""
    with gallery.write() as root:
        new = person.id not in root.hashes
        if "groups" in changes:
            changes = {**changes, "groups": groups.spelled(gallery, changes["groups"])}
        if new or changes:
            gallery.edit(person.id, {"name": person.name, **changes} if new else changes)
            log.act(gallery, "added" if new else "changed", person.id, reason=_summary(changes))


def _summary(changes: dict[str, Any]) -> str:
    """Rights with their new values. A name or a consent reference may identify, so not those."""
    shown = {**changes, "groups": ", ".join(changes.get("groups", ()))}
    return "; ".join(
        f"{name}: {shown[name] or 'none'}"
        if name in ("groups", "starts", "ends")
        else f"{name} set"
        for name in changes
    )


def upsert(gallery: Gallery, edits: Iterable[Edit], *, dry_run: bool = False) -> Upserted:
    """Add or change many people, all or none, creating their groups. No status changes."""
    result = Upserted()
    with gallery.write(dry_run=dry_run):
        require_intact(gallery)
        known: dict[str, list[Person]] = {}
        for person in everyone(gallery):
            known.setdefault(name_key(person.name), []).append(person)
        done: set[str] = set()
        for edit in edits:
            key = name_key(edit.name)
            if key in done:
                raise InputError(f"{edit.name} is listed twice")
            done.add(key)
            person = only(known[key]) if key in known else new_person(edit.name)
            changes = changes_for(person, edit)
            result.new_groups += groups.ensure(gallery, changes.get("groups", ()))
            store(gallery, person, changes)
            names = result.changed if changes else result.unchanged
            (names if key in known else result.added).append(person.name)
    return result


def damage(gallery: Gallery) -> DamagedError | None:
    """The error that names people's damaged records, if there are any."""
    ids = [id for id, record in gallery.scan(PERSON).items() if record is None]
    more = f" and {len(ids) - 5} more" if len(ids) > 5 else ""
    return DamagedError(gallery.path, f"cannot read {', '.join(ids[:5])}{more}") if ids else None


def require_intact(gallery: Gallery) -> None:
    """Nobody is added while a record is unreadable, since it may be theirs and revoked."""
    if error := damage(gallery):
        raise error


def change(
    gallery: Gallery, edit: Edit, *, rename: str | None = None, pupil_exempt: bool | None = None
) -> Person:
    """Change one person, who must exist."""
    with gallery.write():
        person = find(gallery, edit.name)
        if person.eyes and edit.consent in ("", None):
            raise InputError(f"{person.name}'s consent is kept with their eyes; `erase` ends both")
        changes = changes_for(person, edit)
        if rename is not None and (name := clean_name(rename)) != person.name:
            if any(other.id != person.id for other in named(gallery, name)):
                raise RefusedError(f"somebody is already named {name}")
            changes["name"] = name
        store(gallery, person, changes)
        if pupil_exempt not in (None, person.pupil_exempt):
            gallery.edit(person.id, {"pupil_exempt": pupil_exempt})
            event = "pupil check waived" if pupil_exempt else "pupil check required"
            log.act(gallery, event, person.id)
        return get(gallery, person.id)
