"""Changing a door's role or address, and retiring it."""

from irisdoor.errors import InputError, RefusedError
from irisdoor.fleet import keys, sync
from irisdoor.fleet.exchange import DismissedError
from irisdoor.gallery import doors
from irisdoor.gallery.doors import Door, Role
from irisdoor.gallery.names import name_key
from irisdoor.gallery.store import Gallery


def find(gallery: Gallery, name: str) -> Door:
    """The replica with this name or id. One in service goes before one that is not."""
    key, everyone = name_key(name), doors.doors(gallery)
    found = [
        d for d in everyone if name_key(d.name) == key or (len(key) > 5 and d.id.startswith(key))
    ]
    found = [door for door in found if not (door.retired or door.replaced)] or found
    if not found:
        names = ", ".join(dict.fromkeys(door.name for door in everyone))
        raise InputError(f"there is no door {name!r}; the doors are {names}")
    if len(found) > 1:
        ids = ", ".join(door.id for door in found)
        raise RefusedError(f"{len(found)} doors are named {name}: give an id instead ({ids})")
    return found[0]


def change(gallery: Gallery, door: Door, role: Role | None, address: str | None) -> None:
    """Give a replica another role or address."""
    link = keys.link_of(door)
    if role == "limited" and door.id == gallery.replica:
        raise RefusedError("a door cannot limit itself, since nobody would hear: use another door")
    if address and not (link and link.host_keys):
        raise RefusedError(f"{door.name} has no host key on record: `irisdoor join` it first")
    if role == "limited" and (call := sync.call_to(gallery, door)):
        sync.attempt(gallery.home, call)  # Its last chance to hand over enrolments.
    with gallery.write():
        doors.set_door(gallery, door.id, role=role)
        if link and address:
            keys.publish(gallery, door.id, link, address)


def retire(gallery: Gallery, door: Door) -> None:
    """Shut a replica out here, with no last sync: it may be stolen. A push tells the others."""
    doors.retire(gallery, door.id)
    keys.install(gallery)


def dismiss(gallery: Gallery, door: Door) -> bool:
    """Tell a retired door to admit nobody any more. False if it did not answer."""
    call = sync.call_to(gallery, door)
    return call is not None and isinstance(sync.attempt(gallery.home, call).error, DismissedError)
