"""Making a home: its settings, the site key and a new replica's gallery."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from importlib.resources import files
from pathlib import Path

import msgspec

from irisdoor import config
from irisdoor.errors import InputError, RefusedError, StorageError
from irisdoor.gallery import clock, database, doors, health, identity, merge, roots, sealing
from irisdoor.gallery.database import DAMAGED_NAME, FILE_NAME, DamagedError
from irisdoor.gallery.identity import Invitation
from irisdoor.gallery.names import clean_name
from irisdoor.gallery.records import DOOR
from irisdoor.gallery.roots import MARK_NAME, Root
from irisdoor.gallery.store import Gallery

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
    """The home's gallery; None if it has none, or one that is ruined and must be rebuilt."""
    if not (home / FILE_NAME).exists():
        return None
    with suppress(DamagedError), ExitStack() as stack:
        gallery = stack.enter_context(Gallery(home))
        if not health.structural_damage(gallery):
            stack.pop_all()
            return gallery
    return None


def put_back_key(home: Path, key: bytes) -> None:
    """Give a gallery whose key file is lost its key again, if this is the one."""
    if not _key_path(home).exists() and _readable_root(home, key):
        with _writing(home):
            _write_key(home, key)


def _readable_root(home: Path, key: bytes) -> Root | None:
    with suppress(StorageError), Gallery(home, draft=(home / FILE_NAME, key)) as gallery:
        return gallery.root
    return None


def is_unused(gallery: Gallery) -> bool:
    """Has nothing happened here since `init`?"""
    return gallery.root.hashes.keys() <= {DOOR + gallery.replica}


@contextmanager
def building(home: Path, door: str, invited: Invitation | None) -> Iterator[Gallery]:
    """A new replica's gallery, which becomes the home's only if the block ends well."""
    door, draft = clean_name(door, "door's name"), home / _DRAFT_NAME
    with _writing(home):
        unused = _check_vacant(home, invited)
        key = _existing_key(home)
        invited = invited or Invitation.new_site(key or os.urandom(sealing.KEY_BYTES))
        if key not in (None, invited.key) and not (unused and _key_path(home).parent == home):
            raise RefusedError(f"{_key_path(home)} is another site's key: move it away first")
        try:
            _start(draft, door, invited)
            with Gallery(home, draft=(draft, invited.key)) as gallery:
                clock.remember(gallery, clock.check(gallery))
                yield gallery
                if ruin := _readable_root(home, invited.key):
                    _salvage(gallery, ruin)
                with database.explained(draft):
                    gallery.db.execute("PRAGMA journal_mode = WAL")
            _install(home, draft, invited.key, unused)
        finally:
            _remove(draft)


def _salvage(gallery: Gallery, ruin: Root) -> None:
    gallery.set_lockdown(ruin.lockdown)
    if not gallery.limited:
        merge.keep_barred(gallery, ruin.standings)


@contextmanager
def _writing(home: Path) -> Iterator[None]:
    """Have the folder, one process at a time."""
    try:
        home.mkdir(0o700, parents=True, exist_ok=True)
        descriptor = os.open(home, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)
    except OSError as error:
        raise StorageError(f"cannot write {error.filename or home}: {error.strerror}") from error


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
        roots.save(db, invited.key, 0, root)


def _install(home: Path, draft: Path, key: bytes, unused: bool) -> None:
    """Publishing the draft is the step that counts. A cut before it can be run again."""
    if not (home / config.FILE_NAME).exists():
        _write(home / config.FILE_NAME, (files("irisdoor.config") / config.FILE_NAME).read_bytes())
    if _existing_key(home) != key:
        _write_key(home, key)
    if unused:
        _remove(home / FILE_NAME)
    for suffix in _SUFFIXES:
        if (ruin := home / (FILE_NAME + suffix)).exists():
            ruin.replace(home / (DAMAGED_NAME + suffix))
    (home / MARK_NAME).unlink(missing_ok=True)
    _hand_over(draft)
    sealing.publish(draft, home / FILE_NAME)
    with suppress(OSError):  # the home works without these
        home.chmod(0o700)
        _write(home / MARK_NAME, b"")
        database.keep_reserve(home)


def _write_key(home: Path, key: bytes) -> None:
    _write(_key_path(home), key.hex().encode() + b"\n")


def _write(path: Path, content: bytes) -> None:
    with sealing.replacing(path) as file:
        file.write(content)
    _hand_over(path)


def _hand_over(path: Path) -> None:
    """What root makes in the service's folder must belong to the service."""
    owner = path.parent.stat()
    if os.geteuid() == 0 and owner.st_uid != 0:
        os.chown(path, owner.st_uid, owner.st_gid, follow_symlinks=False)


def _remove(path: Path) -> None:
    for suffix in _SUFFIXES:
        path.with_name(path.name + suffix).unlink(missing_ok=True)
