"""The site's replicas: doors and admins' laptops. Their records replicate like any other."""

from typing import Literal

import msgspec

from irisdoor.errors import InputError, RefusedError
from irisdoor.gallery import log, records
from irisdoor.gallery.names import clean_name, name_key
from irisdoor.gallery.records import DOOR, RETIRED, Record
from irisdoor.gallery.store import Gallery

Role = Literal["door", "limited", "laptop"]


class Door(msgspec.Struct, frozen=True):
    """One replica."""

    id: str
    name: str = ""
    role: Role = "door"
    retired: bool = False  # shut out for good
    replaced: bool = False  # a restore took its place, so nobody waits for it
    link: bytes = b""  # how to reach it


def from_record(id: str, record: Record) -> Door:
    """A door's record as a value."""
    return msgspec.convert({**records.values(record), "id": id.removeprefix(DOOR)}, Door)


def doors(gallery: Gallery) -> list[Door]:
    """Every replica that the site has had, this one included, by name."""
    found = [from_record(id, record) for id, record in gallery.scan(DOOR).items() if record]
    return sorted(found, key=lambda door: (name_key(door.name), door.id))


def others(gallery: Gallery) -> list[Door]:
    """The other replicas that are in service."""
    return [d for d in doors(gallery) if d.id != gallery.replica and not (d.retired or d.replaced)]


def known_name(gallery: Gallery, name: str) -> str:
    """A door's name as the site spells it."""
    names = {name_key(door.name): door.name for door in doors(gallery)}
    names[name_key(gallery.door)] = gallery.door
    if name_key(name) not in names:
        raise InputError(f"there is no door {name!r}; the doors are {', '.join(names.values())}")
    return names[name_key(name)]


def set_door(
    gallery: Gallery,
    replica: str,
    *,
    name: str | None = None,
    role: Role | None = None,
    link: bytes | None = None,
    replaced: bool | None = None,
) -> Door:
    """Add a replica or change its record. What is not given, or is the same, is left alone."""
    id = DOOR + replica
    given = {"name": name and clean_name(name), "role": role, "link": link, "replaced": replaced}
    with gallery.write():
        before = records.values(gallery.get(id) or {})
        values = {k: v for k, v in given.items() if v is not None and v != before.get(k)}
        gallery.edit(id, values)
        door = from_record(id, gallery.get(id) or {})
        if values:
            what = ", ".join(f"role {door.role}" if key == "role" else key for key in values)
            event = "door changed" if before else "door added"
            log.act(gallery, event, reason=what if before else f"role {door.role}", note=door.name)
    return door


def retire(gallery: Gallery, replica: str) -> None:
    """Shut a replica out of every sync, for good."""
    if replica == gallery.replica:
        raise RefusedError("a door cannot retire itself, since nobody would hear: use another door")
    with gallery.write():
        door = from_record(replica, gallery.get(DOOR + replica) or {})
        if not door.retired:
            gallery.edit(DOOR + replica, {RETIRED: True})
            log.act(gallery, "door retired", note=door.name)
