"""The sealed row that lists every record.

Sealing a row shows that it was changed, but not that it was deleted or put back as it once
was. So the root holds every record's hash, and a mark beside the database holds the root's
latest revision.
"""

import sqlite3
from contextlib import suppress
from pathlib import Path

import msgspec

from irisdoor.gallery import sealing

MARK_NAME = "gallery.revision"


class Root(msgspec.Struct):
    """What this replica is, and what it holds. It does not replicate."""

    site: bytes
    authority: bytes | None
    signing_key: bytes
    replica: str
    door: str
    lockdown: bool = False
    awaiting_sync: bool = False
    counters: dict[str, int] = {}
    hashes: dict[str, bytes] = {}
    # Of those not active. Kept here too, so that a revocation outlives damage to its record.
    standings: dict[str, str] = {}


def save(db: sqlite3.Connection, key: bytes, revision: int, root: Root) -> None:
    """Store the root, inside a transaction."""
    sealed = sealing.seal(key, b"root %d" % revision, msgspec.msgpack.encode(root))
    db.execute("REPLACE INTO root VALUES (1, ?, ?)", [revision, sealed])


def load(db: sqlite3.Connection, key: bytes, revision: int) -> Root | None:
    """The root, or None if it was altered."""
    (sealed,) = db.execute("SELECT sealed FROM root").fetchone()
    plain = sealing.unseal(key, b"root %d" % revision, sealed)
    return None if plain is None else msgspec.msgpack.decode(plain, type=Root)


def leave_mark(path: Path, key: bytes, revision: int) -> None:
    """Note a revision that is committed. A mark that lags behind only detects less."""
    with suppress(OSError):
        path.touch(0o600)
        with path.open("r+b") as file:  # in place, so that it works on a full disk
            file.write(sealing.seal(key, b"revision", revision.to_bytes(8)))


def read_mark(path: Path, key: bytes) -> int:
    """A revision that the database has reached, or 0."""
    with suppress(OSError):
        return int.from_bytes(sealing.unseal(key, b"revision", path.read_bytes()) or b"")
    return 0
