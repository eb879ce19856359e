"""One passphrase-sealed file that holds the site key and a message with everything in it.

Format 1: the line MAGIC, a salt, then parts. Each part is a four-byte length and that many
sealed bytes, bound to its position. The first holds a Cover; the rest are as in `changes`.
"""

import hashlib
import os
import time
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import BinaryIO

import msgspec

from irisdoor.errors import InputError, RefusedError, StorageError
from irisdoor.gallery import changes, doors, erasure, health, log, merge, people, sealing
from irisdoor.gallery import home as homes
from irisdoor.gallery.database import DAMAGED_NAME, DamagedError
from irisdoor.gallery.names import name_key
from irisdoor.gallery.store import Gallery

MAGIC = b"irisdoor backup 1\n"
_SALT_BYTES = 16
_SCRYPT = {"n": 2**16, "r": 8, "p": 2, "maxmem": 80 << 20}  # 64 MB, which any Pi can spare


class Cover(msgspec.Struct, frozen=True):
    """What a backup says about itself."""

    invitation: bytes
    door: str
    time: float
    people: int
    limited: bool


@dataclass(frozen=True)
class Restored:
    """What a restore did."""

    cover: Cover
    door: str
    merged: merge.Merged | None  # None in a fresh home
    awaiting_sync: bool
    damaged_copy: Path | None = None


def _stretch(passphrase: str, salt: bytes) -> bytes:
    secret = unicodedata.normalize("NFKC", passphrase).encode(errors="surrogateescape")
    return hashlib.scrypt(secret, salt=salt, dklen=sealing.KEY_BYTES, **_SCRYPT)


def write(gallery: Gallery, path: Path, passphrase: str) -> Cover:
    """Back up one state of the gallery, and read the file back before it replaces any other."""
    if not passphrase.strip():
        raise InputError("the passphrase is empty")
    salt = os.urandom(_SALT_BYTES)
    key = _stretch(passphrase, salt)
    try:
        _refuse_overwrite(path)
        with sealing.replacing(path) as file, gallery.read():
            everyone = people.everyone(gallery)
            if health.wanted(gallery) or any(health.lost_strips(gallery, p) for p in everyone):
                raise DamagedError(gallery.path, "a backup of it would have gaps")
            cover = Cover(
                homes.invitation(gallery), gallery.door, time.time(), len(everyone), gallery.limited
            )
            file.write(MAGIC + salt)
            parts = chain([msgspec.msgpack.encode(cover)], changes.changes(gallery, None), [b""])
            for position, part in enumerate(parts):
                sealed = sealing.seal(key, b"part %d" % position, part)
                file.write(len(sealed).to_bytes(4) + sealed)
            file.seek(len(MAGIC + salt))
            _exhaust(_parts(file, key, path))
    except OSError as error:
        raise StorageError(f"cannot write {path}: {error.strerror}") from error
    with suppress(StorageError):  # a full disk is a good moment for a backup
        log.act(gallery, "backup made")
    return cover


def _refuse_overwrite(path: Path) -> None:
    if path.is_file():
        with path.open("rb") as file:
            if not MAGIC.startswith(file.read(len(MAGIC))):
                raise InputError(f"{path} exists and is not a backup: choose another name")


@contextmanager
def _opened(path: Path, passphrase: str) -> Iterator[tuple[Cover, Iterator[bytes]]]:
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    with file:
        if (magic := file.read(len(MAGIC))) != MAGIC:
            newer = magic.startswith(MAGIC[:-2])
            what = "needs a newer irisdoor, or is damaged" if newer else "is not an irisdoor backup"
            raise InputError(f"{path} {what}")
        parts = _parts(file, _stretch(passphrase, file.read(_SALT_BYTES)), path)
        yield changes.decode(next(parts), Cover), parts


def _parts(file: BinaryIO, key: bytes, path: Path) -> Iterator[bytes]:
    """An empty part ends the file, so that a cut between two parts shows."""
    for position in count():
        length = min(int.from_bytes(file.read(4)), 2 * changes.MAX_PART_BYTES)
        part = sealing.unseal(key, b"part %d" % position, file.read(length))
        if part is None and position == 0:
            raise InputError(f"the passphrase is wrong, or {path} is damaged; nothing was changed")
        if part is None or (not part and file.read(1)):
            raise InputError(f"{path} is damaged or cut short; nothing was changed")
        if not part:
            return
        yield part


def _exhaust(parts: Iterable[bytes]) -> None:
    for _ in parts:
        pass


def verify(path: Path, passphrase: str) -> Cover:
    """Read a whole backup, which needs no home."""
    with _opened(path, passphrase) as (cover, parts):
        _exhaust(parts)
    return cover


def restore(
    home: Path, path: Path, passphrase: str, *, door: str | None = None, trust: bool = False
) -> Restored:
    """Make a fresh or ruined home a new replica, or merge into a live one."""
    with _opened(path, passphrase) as (cover, parts):
        _exhaust(parts)  # before a fresh home's folder is made
        invited = homes.read_invitation(cover.invitation)
    homes.put_back_key(home, invited.key)
    with _opened(path, passphrase) as (cover, parts):
        if gallery := homes.open_if_live(home):
            with gallery:
                if gallery.root.site == invited.site:
                    return _into_live(gallery, cover, parts, door, trust)
                if not homes.is_unused(gallery):
                    raise RefusedError(f"{path} is a backup of another site than {home}")
        with homes.building(home, door or cover.door, invited) as draft, draft.write() as root:
            first = next(parts)
            peer = msgspec.structs.replace(changes.authenticate(draft, first), limited=False)
            merge.take(draft, peer, first, parts)
            _take_place(draft)
            draft.changing_root().awaiting_sync = bool(doors.others(draft)) and not trust
            log.act(draft, "restored", reason=_summary(cover, trust))
    ruin = home / DAMAGED_NAME
    return Restored(cover, root.door, None, root.awaiting_sync, ruin if ruin.exists() else None)


def _into_live(
    gallery: Gallery, cover: Cover, parts: Iterator[bytes], door: str | None, trust: bool
) -> Restored:
    if door and name_key(door) != name_key(gallery.door):
        raise RefusedError(f"{gallery.home} is door {gallery.door}; --door needs a fresh home")
    with gallery.write():
        first = next(parts)
        merged = merge.take(gallery, changes.authenticate(gallery, first), first, parts)
        log.act(gallery, "restored", reason=_summary(cover, False))
        if trust:
            trust_backup(gallery)
    erasure.finish(gallery)
    return Restored(cover, gallery.door, merged, gallery.awaiting_sync)


def _take_place(draft: Gallery) -> None:
    """Enter the new replica in the list of doors, in place of any that had its name."""
    if draft.limited:
        return
    same = [d for d in doors.others(draft) if name_key(d.name) == name_key(draft.door)]
    for old in same:
        doors.set_door(draft, old.id, replaced=True)
    role: doors.Role = "laptop" if any(old.role == "laptop" for old in same) else "door"
    doors.set_door(draft, draft.replica, name=draft.door, role=role)


def _summary(cover: Cover, trust: bool) -> str:
    made = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(cover.time))
    return f"backup of {made}" + (", trusted without a sync" if trust else "")


def trust_backup(gallery: Gallery) -> bool:
    """Let a restored door admit people before it has synced. False if it did already."""
    with gallery.write() as root:
        if not root.awaiting_sync:
            return False
        gallery.changing_root().awaiting_sync = False
        log.act(gallery, "backup trusted")
    return True
