"""Making a home: its settings, the site key and a new replica's gallery."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.resources import files
from pathlib import Path

import msgspec

from irisdoor import config
from irisdoor.errors import InputError, RefusedError, StorageError
from irisdoor.gallery import clock, database, doors, identity, sealing
from irisdoor.gallery.database import DAMAGED_NAME, FILE_NAME, DamagedError
from irisdoor.gallery.identity import Invitation
from irisdoor.gallery.names import clean_name
from irisdoor.gallery.records import DOOR
from irisdoor.gallery.store import MARK_NAME, Gallery, Root, root_row

_DRAFT_NAME = "gallery.draft"
_SUFFIXES = ("-wal", "-shm", "-journal", "")


def invitation(gallery: Gallery, limited: bool = False) -> bytes:
    """The site's secrets, for `create` at a new door. A limited one gets no authority key."""
    root = gallery.root
    return msgspec.msgpack.encode(
        Invitation(gallery.key, root.site, None if limited else root.authority)
    )


def read_invitation(data: bytes) -> Invitation:
    """The inverse of `invitation`."""
    try:
        invited = msgspec.msgpack.decode(data, type=Invitation)
    except msgspec.DecodeError as error:
        raise InputError(f"the invitation is malformed: {error}") from error
    keys = (invited.key, invited.site, invited.authority or invited.key)
    if any(len(key) != sealing.KEY_BYTES for key in keys):
        raise InputError("the invitation is malformed: a key has the wrong length")
    return invited


def create(home: Path, door: str, invitation: bytes | None = None) -> Gallery:
    """Start a new site, or with an invitation a new replica of one."""
    invited = None if invitation is None else read_invitation(invitation)
    with building(home, door, invited) as draft:
        if not draft.limited:
            doors.set_door(draft, draft.replica, name=draft.door, role="door")
    return Gallery(home)


def open_if_live(home: Path) -> Gallery | None:
    """The home's gallery; None if it has none, or one that is too damaged to open."""
    if not (home / FILE_NAME).exists() or not _key_path(home).exists():
        return None
    try:
        gallery = Gallery(home)
    except DamagedError:
        return None
    try:
        gallery.scan()
    except DamagedError:
        gallery.close()
        return None
    return gallery


def is_unused(gallery: Gallery) -> bool:
    """Has nothing happened here since `init`?"""
    return gallery.root.hashes.keys() <= {DOOR + gallery.replica}


@contextmanager
def building(home: Path, door: str, invited: Invitation | None) -> Iterator[Gallery]:
    """A new replica's gallery, which becomes the home's only if the block ends well."""
    door, draft = clean_name(door, "door's name"), home / _DRAFT_NAME
    try:
        home.mkdir(0o700, parents=True, exist_ok=True)
        with _locked(home):
            spare = _check_vacant(home, invited)
            invited = invited or Invitation.new_site(_existing_key(home) or os.urandom(32))
            if not spare and _existing_key(home) not in (None, invited.key):
                raise RefusedError(f"{_key_path(home)} is another site's key: move it away first")
            try:
                _start(draft, door, invited)
                with Gallery(home, draft=(draft, invited.key)) as gallery:
                    clock.remember(gallery, clock.check(gallery))
                    yield gallery
                    with database.explained(draft):
                        gallery.db.execute("PRAGMA journal_mode = WAL")
                _install(home, draft, invited.key, spare)
            finally:
                _remove(draft)
    except OSError as error:
        raise StorageError(f"cannot write {error.filename or home}: {error.strerror}") from error


@contextmanager
def _locked(home: Path) -> Iterator[None]:
    descriptor = os.open(home, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _key_path(home: Path) -> Path:
    return sealing.key_path(home, config.load(home).site)


def _existing_key(home: Path) -> bytes | None:
    return sealing.read_key(_key_path(home)) if _key_path(home).exists() else None


def _check_vacant(home: Path, invited: Invitation | None) -> bool:
    """Refuse a home that is in use. True if it holds an unused site, which can simply go."""
    if invited is None:
        if (home / FILE_NAME).exists() or (home / MARK_NAME).exists():
            Gallery(home).close()  # says so, if it is damaged
            raise RefusedError(f"{home} already holds a gallery")
    elif gallery := open_if_live(home):
        with gallery:
            if not is_unused(gallery):
                raise RefusedError(f"{home} already holds the gallery of door {gallery.door}")
        return True
    return False


def _start(draft: Path, door: str, invited: Invitation) -> None:
    from irisdoor.gallery.schema import migrate

    _remove(draft)
    sealing.create_private(draft).close()
    signing_key = os.urandom(sealing.KEY_BYTES)
    replica = identity.replica_id(identity.public_key(signing_key))
    root = Root(invited.site, invited.authority, signing_key, replica, door)
    with closing(database.connect(draft)) as db, database.transaction(db, draft, "IMMEDIATE"):
        migrate(db, database.FORMAT)
        db.execute(*root_row(invited.key, 0, root))


def _install(home: Path, draft: Path, key: bytes, spare: bool) -> None:
    """The last step, a rename, is the one that counts. Any before it can be run again."""
    settings, path, key_path = home / config.FILE_NAME, home / FILE_NAME, _key_path(home)
    home.chmod(0o700)
    if not settings.exists():
        _write(settings, (files("irisdoor.config") / config.FILE_NAME).read_bytes())
    if spare:
        (home / MARK_NAME).unlink(missing_ok=True)
        _remove(path)
    for suffix in _SUFFIXES:
        if (old := home / (FILE_NAME + suffix)).exists():
            old.replace(home / (DAMAGED_NAME + suffix))
    if _existing_key(home) != key:
        _write(key_path, key.hex().encode() + b"\n")
    (home / MARK_NAME).unlink(missing_ok=True)
    database.keep_reserve(home)
    _hand_over(home, [draft, settings, key_path, home / database.RESERVE_NAME])
    sealing.publish(draft, path)
    _write(home / MARK_NAME, b"")
    _hand_over(home, [home / MARK_NAME])


def _write(path: Path, content: bytes) -> None:
    with sealing.replacing(path) as file:
        file.write(content)


def _hand_over(home: Path, paths: list[Path]) -> None:
    """What root makes in the service's home must belong to the service."""
    owner = home.stat()
    if os.geteuid() == 0 and owner.st_uid != 0:
        for path in paths:
            if path.parent == home and path.exists():
                os.chown(path, owner.st_uid, owner.st_gid, follow_symlinks=False)


def _remove(path: Path) -> None:
    for suffix in _SUFFIXES:
        path.with_name(path.name + suffix).unlink(missing_ok=True)
