"""One replica's gallery: sealed records under a sealed root, read and written in transactions."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from irisdoor import config
from irisdoor.errors import RefusedError, StorageError
from irisdoor.gallery import database, records, roots, sealing
from irisdoor.gallery.database import DamagedError
from irisdoor.gallery.records import Field, Record
from irisdoor.gallery.roots import MARK_NAME, Root


class Gallery:
    """An open home. Use it from one thread."""

    def __init__(
        self, home: Path, *, read_only: bool = False, draft: tuple[Path, bytes] | None = None
    ) -> None:
        """Open the home's gallery, or a draft (its file and key) that is to become it."""
        self.home, self.read_only = home, read_only
        self.path = draft[0] if draft else home / database.FILE_NAME
        self._mark = None if draft else home / MARK_NAME
        self.config = config.load(home)
        self._inode = self._find()
        self.key = draft[1] if draft else sealing.read_key(sealing.key_path(home, self.config.site))
        self._cached: tuple[int, Root] | None = None
        self._opened: dict[str, tuple[bytes, object, Record | None]] = {}
        self._writing = self._dirty = False
        self._counter: int | None = None
        self._connect()
        try:
            root = self.root
        except StorageError:
            self.close()
            raise
        self.door, self.replica = root.door, root.replica

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the file."""
        self.db.close()

    def _find(self) -> int:
        try:
            return self.path.stat().st_ino
        except FileNotFoundError:
            if (self.home / MARK_NAME).exists():
                raise DamagedError(self.path, "the file is gone") from None
            raise StorageError(
                f"there is no gallery in {self.home}: run `irisdoor init --door NAME`, or name "
                "another home with --home"
            ) from None
        except OSError as error:
            raise StorageError(f"cannot open {self.path}: {error.strerror}") from error

    def _connect(self) -> None:
        self.db = database.connect(self.path)
        with database.explained(self.path):
            (found,) = self.db.execute("PRAGMA user_version").fetchone()
            if 0 < found < database.FORMAT:
                from irisdoor.gallery.schema import migrate

                with database.transaction(self.db, self.path, "IMMEDIATE"):
                    migrate(self.db, database.FORMAT)
            self.db.execute(f"PRAGMA query_only = {self.read_only}")
        if found > database.FORMAT:
            self.close()
            raise StorageError(f"{self.path} has format {found}: upgrade irisdoor to open it")

    def _follow_rebuild(self) -> None:
        if (inode := self._find()) != self._inode:
            self.close()
            self._connect()
            self._inode, self._cached = inode, None

    def _load_root(self, least: int) -> None:
        row = self.db.execute("SELECT revision FROM root").fetchone()
        if row is None or not isinstance(revision := row[0], int):
            raise DamagedError(self.path, "its root is gone")
        if revision < max(least, self._cached[0] if self._cached else 0):
            raise DamagedError(self.path, "it is older than it was, and may lack revocations")
        if self._cached is None or self._cached[0] != revision:
            if (root := roots.load(self.db, self.key, revision)) is None:
                raise DamagedError(self.path, "its root was altered, or the site key is another")
            self._cached, self.door, self.replica = (revision, root), root.door, root.replica

    @contextmanager
    def _transaction(self, mode: str) -> Iterator[Root]:
        self._follow_rebuild()
        # Before the snapshot, so that the mark is never the newer of the two.
        least = roots.read_mark(self._mark, self.key) if self._mark else 0
        with database.transaction(self.db, self.path, mode):
            self._load_root(least)
            yield self.root

    @contextmanager
    def read(self) -> Iterator[Root]:
        """See one state throughout the block. Blocks nest."""
        if self.db.in_transaction:
            yield self.root
        else:
            with self._transaction("DEFERRED") as root:
                yield root

    @contextmanager
    def write(self, *, dry_run: bool = False) -> Iterator[Root]:
        """Make all of the block's changes or none. Blocks nest; the outermost commits."""
        if self._writing:
            yield self.root
            return
        self._writing, self._dirty, self._counter = True, False, None
        try:
            with self._transaction("IMMEDIATE") as root:
                yield root
                if dry_run:
                    self.db.rollback()
                elif self._dirty:
                    revision = self.revision + 1
                    roots.save(self.db, self.key, revision, root)
            if self._dirty and not dry_run and self._mark:
                roots.leave_mark(self._mark, self.key, revision)
        finally:
            self._writing = False
            if self._dirty:
                self._cached = None

    def _current(self) -> tuple[int, Root]:
        if not self.db.in_transaction:
            with self._transaction("DEFERRED"):
                pass
        assert self._cached is not None
        return self._cached

    @property
    def root(self) -> Root:
        """The root as it is now, or as the open transaction sees it."""
        return self._current()[1]

    @property
    def revision(self) -> int:
        """Rises with each change to anything but the log and the notes."""
        return self._current()[0]

    def changing_root(self) -> Root:
        """The root, to be changed inside `write`."""
        assert self._writing
        self._dirty = True
        return self.root

    @property
    def lockdown(self) -> bool:
        """Is this door refusing everybody?"""
        return self.root.lockdown

    def set_lockdown(self, on: bool) -> None:
        """Start or end a lockdown of this door. It outlasts a restart."""
        with self.write():
            self.changing_root().lockdown = on

    @property
    def awaiting_sync(self) -> bool:
        """Was this home restored, and has it yet to hear from another door?"""
        return self.root.awaiting_sync

    @property
    def limited(self) -> bool:
        """May this replica only suspend people?"""
        root, own = self.root, records.DOOR + self.replica
        return own in root.standings if own in root.hashes else root.authority is None

    def subkey(self, label: str) -> bytes:
        """A key that every door of the site derives alike."""
        return sealing.subkey(self.key, b"subkey " + label.encode())

    def note(self, key: str) -> Any:
        """A local JSON value, or None. Notes are not sealed: nothing in one may grant."""
        with database.explained(self.path), suppress(ValueError, TypeError):
            row = self.db.execute("SELECT value FROM notes WHERE key = ?", [key]).fetchone()
            return json.loads(row[0]) if row else None
        return None

    def set_note(self, key: str, value: Any) -> None:
        """Keep a local JSON value."""
        with self.write():
            self.db.execute("REPLACE INTO notes VALUES (?, ?)", [key, json.dumps(value)])

    def _open(self, id: str, digest: bytes, sealed: object) -> Record | None:
        """Rows are read afresh each time, so damage shows, but the same bytes are opened once."""
        known = self._opened.get(id)
        if known is None or known[0] != digest or known[1] != sealed:
            plain = sealing.unseal(self.key, b"record " + digest + id.encode(), sealed)
            record = None if plain is None else records.unpack_record(plain)
            known = self._opened[id] = digest, sealed, record
        return known[2]

    def get(self, id: str) -> Record | None:
        """One record: empty if there never was one, None if it is damaged."""
        with self.read() as root:
            if id not in root.hashes:
                return {}
            row = self.db.execute("SELECT sealed FROM records WHERE id = ?", [id]).fetchone()
            return self._open(id, root.hashes[id], row and row[0])

    def scan(self, kind: str = "") -> dict[str, Record | None]:
        """Every record of a kind, by id; None where it is damaged."""
        with self.read() as root:
            found = self.db.execute("SELECT id, sealed FROM records WHERE id GLOB ?", [f"{kind}*"])
            rows = dict(found)
            return {
                id: self._open(id, digest, rows.get(id))
                for id, digest in root.hashes.items()
                if id.startswith(kind)
            }

    def put(self, id: str, record: Record) -> None:
        """Store a record as it is, inside `write`. An empty one is as if it had never been."""
        root, plain = self.changing_root(), records.pack(record)
        for by_id in (root.hashes, root.standings, self._opened):
            by_id.pop(id, None)
        if not record:
            self.db.execute("DELETE FROM records WHERE id = ?", [id])
            return
        root.hashes[id] = digest = hashlib.blake2b(plain, digest_size=16).digest()
        if (standing := records.standing(record)) != records.ACTIVE:
            root.standings[id] = standing
        sealed = sealing.seal(self.key, b"record " + digest + id.encode(), plain)
        self.db.execute("REPLACE INTO records VALUES (?, ?)", [id, sealed])

    def counter(self) -> int:
        """The number of the change that this `write` makes."""
        if self._counter is None:
            counters = self.changing_root().counters
            self._counter = records.next_counter(counters.get(self.replica, 0))
            counters[self.replica] = self._counter
        return self._counter

    def stamped(self, record: Record, values: Mapping[str, Any]) -> Record:
        """The record with these values as changes made here, inside `write`."""
        fields = {}
        for name, value in values.items():
            version = record[name].version + 1 if name in record else 1
            fields[name] = Field(version, self.replica, self.counter(), value)
        return records.merged(record, fields)

    def edit(self, id: str, values: Mapping[str, Any]) -> None:
        """Change some of a record's fields, or start a record."""
        with self.write():
            if not all(v and n.startswith(records.SUSPENDED) for n, v in values.items()):
                self.require_full()
            record = self.get(id)
            if record is None:
                raise DamagedError(self.path, f"record {id} was altered")
            if values:
                self.put(id, self.stamped(record, values))

    def require_full(self) -> None:
        """Refuse an act that the other doors would not take from this one."""
        if self.limited:
            raise RefusedError(
                f"{self.door} is a limited or retired door, which can only suspend people: "
                "do this at another door, and sync"
            )
