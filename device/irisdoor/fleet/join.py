"""Adding a door or a laptop to the site, over the admin's own login.

Either end may be the newcomer. It says what it is, is handed the site key, and answers with its
link; the member records that, and the two sync over the same connection.
"""

import socket
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta

from irisdoor import config
from irisdoor.errors import InputError, RefusedError
from irisdoor.fleet import contacts, keys, ssh, sync
from irisdoor.fleet.exchange import Exchanged, exchange
from irisdoor.fleet.wire import SyncError, Wire
from irisdoor.gallery import doors
from irisdoor.gallery import home as homes
from irisdoor.gallery.doors import Door, Role
from irisdoor.gallery.names import clean_name, name_key
from irisdoor.gallery.records import DOOR, RETIRED, Replica
from irisdoor.gallery.store import Gallery

# A laptop waits for its door, which first waits for the other doors.
_PUSH_SILENCES = 4


@dataclass(frozen=True)
class Terms:
    """What the newcomer is to be. With no `name` or `role`, it keeps the one it has."""

    name: str | None = None
    role: Role | None = None
    address: str = ""
    replace: bool = False


class _Opening(msgspec.Struct, frozen=True, tag=True):
    """The caller's wish: to be taken in on these terms, or with none to take the other end in."""

    terms: Terms | None = None
    # Where the caller found the other end.
    address: str = ""


class _Newcomer(msgspec.Struct, frozen=True, tag=True):
    """What a home holds, if anything."""

    name: Annotated[str, Meta(max_length=200)] = ""
    site: bytes | None = None
    replica: Replica | None = None
    in_use: bool = False


class _Invitation(msgspec.Struct, frozen=True, tag=True):
    """With no `secrets`, the home is of this site already and stays as it is."""

    name: str
    secrets: bytes | None


class _Acceptance(msgspec.Struct, frozen=True, tag=True):
    replica: Replica
    link: keys.Link


def join(gallery: Gallery, target: ssh.Target, terms: Terms, own_address: str | None) -> Exchanged:
    """Make the machine at the target a door of this site."""
    _require_authority(gallery)
    address = keys.check_address(terms.address or ssh.resolve(target.destination))
    own_address = own_address and keys.check_address(own_address)
    with ssh.connect(target, "join-serve", gallery.config.sync) as wire:
        wire.send(_Opening())
        replica = _take_in(gallery, wire, Terms(terms.name, terms.role, address, terms.replace))
        _publish_self(gallery, own_address, socket.gethostname())
        done = exchange(gallery, wire, calling=True, expected=replica)
    if not terms.address:
        sync.remember_route(gallery, replica, target.destination)
    call = sync.call_to(gallery, contacts.door_of(gallery, replica))
    if call and (error := sync.attempt(gallery.home, call).error):
        raise SyncError(
            f"{done.peer.door} has joined, but this door's own key does not get in at "
            f"{call.target.destination}: {error}\nMend that, and run this command again."
        )
    return done


def clone(home: Path, target: ssh.Target, name: str, replace: bool = False) -> Exchanged:
    """Make this home a laptop of the site that the machine at the target belongs to."""
    address = keys.check_address(ssh.resolve(target.destination))
    with ssh.connect(target, "join-serve", config.load(home).sync) as wire:
        wire.send(_Opening(Terms(clean_name(name), "laptop", replace=replace), address))
        with _come_in(home, wire) as gallery:
            wire.timeout_s *= _PUSH_SILENCES
            done = exchange(gallery, wire, calling=True)
            sync.remember_route(gallery, done.peer.replica, target.destination)
    return done


def serve(home: Path) -> None:
    """Answer one `join` or `clone`, on standard input and output."""
    with ssh.answer(config.load(home).sync) as wire:
        opening = wire.receive(_Opening)
        with Gallery(home) if opening.terms else _come_in(home, wire) as gallery:
            if opening.terms:
                _require_authority(gallery)
                _take_in(gallery, wire, opening.terms)
                _publish_self(gallery, None, opening.address)
                sync.sync(gallery)  # So that every door lets the laptop's key in from the start.
            exchange(gallery, wire, calling=False)


def _require_authority(gallery: Gallery) -> None:
    gallery.require_full()
    if gallery.root.authority is None:
        raise RefusedError(f"{gallery.door} was once a limited door: join from another one")


def _take_in(gallery: Gallery, wire: Wire, terms: Terms) -> str:
    """The member's part. The site key leaves only after every check."""
    newcomer = wire.receive(_Newcomer)
    known = next((door for door in doors.doors(gallery) if door.id == newcomer.replica), None)
    stays = newcomer.in_use or known is not None
    if not (terms.name or newcomer.name):
        raise InputError("the new door has no name yet: give it one with --door NAME")
    name = clean_name(terms.name or newcomer.name, "door's name")
    if stays:
        _check_stays(gallery, newcomer, known, name)
    namesakes = _namesakes(gallery, newcomer, name, terms.replace)
    # A door that takes a limited one's place hangs where that one hung.
    was_limited = any(door.role == "limited" for door in ([known] if known else namesakes))
    role = terms.role or ("limited" if was_limited else "door")
    wire.send(_Invitation(name, None if stays else homes.invitation(gallery, role == "limited")))
    accepted = wire.receive(_Acceptance)
    with gallery.write() as root:
        if accepted.replica != newcomer.replica and DOOR + accepted.replica in root.hashes:
            raise RefusedError("the other end claims to be another door")
        for old in namesakes:
            doors.set_door(gallery, old.id, replaced=True)
        if known is None and (stays or role == "laptop"):
            # It has recorded itself as a door. Another role must be the later version.
            doors.set_door(gallery, accepted.replica, name=name, role="door")
        doors.set_door(gallery, accepted.replica, name=name, role=role)
        keys.publish(gallery, accepted.replica, accepted.link, terms.address)
    return accepted.replica


def _check_stays(gallery: Gallery, newcomer: _Newcomer, known: Door | None, name: str) -> None:
    if newcomer.site != gallery.root.site:
        raise RefusedError(f"{newcomer.name} holds the gallery of another site: move its home away")
    if newcomer.replica == gallery.replica:
        raise RefusedError("that is this same door, or a copy of its home")
    if known and (known.retired or known.replaced):
        what = RETIRED if known.retired else "replaced"
        raise RefusedError(f"{known.name} has been {what}: move its home away, and join it afresh")
    if name_key(name) != name_key(newcomer.name):
        raise RefusedError(f"that home is already {newcomer.name} of this site")


def _namesakes(gallery: Gallery, newcomer: _Newcomer, name: str, replace: bool) -> list[Door]:
    """The replicas whose place the newcomer takes."""
    if name_key(name) == name_key(gallery.door):
        raise RefusedError(f"{name} is the name of the door that it would join: choose another")
    others = [door for door in doors.others(gallery) if door.id != newcomer.replica]
    found = [door for door in others if name_key(door.name) == name_key(name)]
    if found and not replace:
        raise RefusedError(f"the site already has a {name}: choose another name, or --replace it")
    return found


def _come_in(home: Path, wire: Wire) -> Gallery:
    """The newcomer's part. `create` refuses a home that is in use, whatever the member says."""
    newcomer = _Newcomer()
    if live := homes.open_if_live(home):
        with live:
            newcomer = _Newcomer(live.door, live.root.site, live.replica, not homes.is_unused(live))
    wire.send(newcomer)
    invited = wire.receive(_Invitation)
    gallery = (
        homes.create(home, invited.name, invited.secrets) if invited.secrets else Gallery(home)
    )
    wire.send(_Acceptance(gallery.replica, keys.own_link(gallery)))
    return gallery


def _publish_self(gallery: Gallery, address: str | None, default: str) -> None:
    own = contacts.door_of(gallery, gallery.replica)
    link = keys.link_of(own)
    address = address or (link and link.address) or ("" if own.role == "laptop" else default)
    keys.publish(gallery, own.id, keys.own_link(gallery), address)
