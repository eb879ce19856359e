"""The SQLite file: durable settings, errors in the admin's words, and room for a full disk."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from irisdoor.errors import StorageError

FILE_NAME = "gallery.db"
DAMAGED_NAME = "gallery.damaged"
FORMAT = 1  # SQLite's user_version; raise it with each migration
WAIT_S = 30  # for another writer, such as a large merge

# Given up when the disk is full, so that the door can still start and a revocation be saved.
RESERVE_NAME = "gallery.reserve"
_RESERVE_BYTES = 2 << 20

_DAMAGE = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR}


class DamagedError(StorageError):
    """What was read is not what was written."""

    def __init__(self, path: Path, what: str) -> None:
        super().__init__(
            f"{path} is damaged: {what}. Rebuild it with `irisdoor restore FILE`, or from another "
            "door; `irisdoor check` says what is affected."
        )


def _code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn SQLite's errors into ones that say what to do."""
    try:
        yield
    except sqlite3.ProgrammingError:
        raise
    except sqlite3.DatabaseError as error:
        if _code(error) in _DAMAGE:
            raise DamagedError(path, str(error)) from error
        if _code(error) == sqlite3.SQLITE_BUSY:
            raise StorageError(f"{path} is busy with another command; try again") from error
        full = _code(error) == sqlite3.SQLITE_FULL or free_bytes(path.parent) < _RESERVE_BYTES
        fix = "Make room" if full else "Check the card and the file's owner"
        raise StorageError(
            f"cannot use {path}: {'the disk is full' if full else error}. Nothing was changed. "
            f"{fix}, then try again."
        ) from error
    except UnicodeDecodeError as error:  # SQLite's own message quoted a damaged schema
        raise DamagedError(path, "its schema is unreadable") from error


def connect(path: Path) -> sqlite3.Connection:
    """Open a file that exists. Transactions are explicit."""
    with explained(path):
        try:
            return _connect(path)
        except sqlite3.OperationalError as error:
            if _code(error) not in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
                raise
            release_reserve(path.parent)
            return _connect(path)


def _connect(path: Path) -> sqlite3.Connection:
    uri = f"{path.absolute().as_uri()}?mode=rw"
    connection = sqlite3.connect(uri, timeout=WAIT_S, isolation_level=None, uri=True)
    # A flipped byte in one row's text must not hide every other row.
    connection.text_factory = lambda text: text.decode(errors="replace")
    try:
        connection.executescript(
            """PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;
            PRAGMA journal_size_limit = 4194304; PRAGMA cell_size_check = ON;"""
        )
    except BaseException:
        connection.close()
        raise
    return connection


@contextmanager
def transaction(connection: sqlite3.Connection, path: Path, mode: str) -> Iterator[None]:
    """Commit if the block ends well, and otherwise roll back."""
    with explained(path):
        connection.execute(f"BEGIN {mode}")
        try:
            yield
            connection.commit()
        finally:
            connection.rollback()


@contextmanager
def impatient(connection: sqlite3.Connection) -> Iterator[None]:
    """Fail at once rather than wait for another writer."""
    connection.execute("PRAGMA busy_timeout = 0")
    try:
        yield
    finally:
        connection.execute(f"PRAGMA busy_timeout = {WAIT_S * 1000}")


def free_bytes(home: Path) -> int:
    """The room that is left on the home's disk."""
    disk = os.statvfs(home)
    return disk.f_bavail * disk.f_frsize


def keep_reserve(home: Path) -> None:
    """Set the reserve aside, if there is room to spare."""
    path = home / RESERVE_NAME
    if not path.exists() and free_bytes(home) > 4 * _RESERVE_BYTES:
        with suppress(OSError):
            path.touch(0o600)
            path.write_bytes(bytes(_RESERVE_BYTES))


def release_reserve(home: Path) -> None:
    """Give the reserve up, if the disk is full."""
    if free_bytes(home) < _RESERVE_BYTES:
        (home / RESERVE_NAME).unlink(missing_ok=True)
