"""One sync, as both of its ends run it: introductions, changes each way, a merge, receipts."""

import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import IO, Annotated

import msgspec

from irisdoor.errors import StorageError
from irisdoor.fleet import contacts, keys
from irisdoor.fleet.wire import SyncError, Wire
from irisdoor.gallery import changes, database, identity, log, merge
from irisdoor.gallery.changes import Peer
from irisdoor.gallery.records import DOOR, RETIRED
from irisdoor.gallery.store import Gallery

# Changes this small never touch the disk before they are merged, so a full one does not stop them.
_IN_MEMORY_BYTES = 1 << 20
# All that a limited door has to send is its log: this is years of it.
MAX_FROM_LIMITED_BYTES = 64 << 20
# A slow card's pace at merging. The wait for a receipt grows by it.
_MERGE_BYTES_PER_S = 250_000
# Stands for a hello that is the same as in the introduction, as it is when nothing is new.
_SAME = b""

# SQLite's waiting writers sleep and poll, so the threads of one process queue here instead.
_writing = threading.Lock()


class Introduction(msgspec.Struct, frozen=True, tag=True):
    """A hello, and a signature that shows it is not a recording of another door's."""

    hello: bytes
    proof: bytes
    dry_run: bool


class Welcome(msgspec.Struct, frozen=True, tag=True):
    """The answer to an introduction. A retired door is told so, and nothing else."""

    retired: bool = False


class Tally(msgspec.Struct, frozen=True, omit_defaults=True):
    """What was new to one end; see `merge.Merged`."""

    people: int = 0
    erased: int = 0
    other: int = 0
    events: int = 0
    refused: int = 0


class Receipt(msgspec.Struct, frozen=True, tag=True):
    """Sent once the merge is on the disk, with a hello that shows what this end now has."""

    tally: Tally
    hello: bytes
    complete: bool
    trouble: Annotated[str, msgspec.Meta(max_length=5000)] | None


@dataclass(frozen=True)
class Exchanged:
    """What a sync did. Unless it is `settled`, another would move more."""

    peer: Peer
    received: Tally
    sent: Tally
    settled: bool


class DismissedError(SyncError):
    """The other end is retired, and now knows it."""


def exchange(
    gallery: Gallery,
    wire: Wire,
    *,
    calling: bool,
    expected: str | None = None,
    dry_run: bool = False,
) -> Exchanged:
    """Sync over a greeted wire. `expected` is the replica that the key or address belongs to."""
    wire.seal(gallery.subkey("sync"))
    revision, ours = gallery.revision, changes.hello(gallery)
    proof = identity.sign(gallery.root.signing_key, b"session " + wire.outward)
    wire.send(Introduction(ours, proof, dry_run))
    theirs = wire.receive(Introduction)
    dry_run |= theirs.dry_run and not calling
    peer = _welcome(gallery, wire, theirs, expected, dry_run)
    with SpooledTemporaryFile(_IN_MEMORY_BYTES, dir=str(gallery.home)) as spool:
        if calling:
            _send_changes(gallery, wire, peer, ours)
        parts = _receive_changes(gallery, wire, peer, spool)
        if not calling:
            _send_changes(gallery, wire, peer, ours)
        with _writing:
            database.release_reserve(gallery.home)
            merged = merge.merge(gallery, _restored(parts, theirs.hello), peer.replica, dry_run)
            trouble = None if dry_run else keys.install(gallery)
    tally = msgspec.convert(merged, Tally, from_attributes=True)
    now = _SAME if gallery.revision == revision else changes.hello(gallery)
    wire.send(Receipt(tally, now, merged.complete, trouble))
    wire.timeout_s += database.WAIT_S + wire.bytes_moved / _MERGE_BYTES_PER_S
    receipt = wire.receive(Receipt)
    agreed = dry_run or _note_contact(gallery, peer.replica, receipt.hello or theirs.hello)
    if trouble or receipt.trouble:
        where = gallery.door if trouble else peer.door
        raise SyncError(f"the changes arrived, but {where} {trouble or receipt.trouble}")
    return Exchanged(peer, tally, receipt.tally, agreed and merged.complete and receipt.complete)


def _welcome(
    gallery: Gallery, wire: Wire, theirs: Introduction, expected: str | None, dry_run: bool
) -> Peer:
    with gallery.read() as root:
        claimed = changes.authenticate(gallery, theirs.hello)
    if not identity.signed(claimed.hello.public_key, b"session " + wire.inward, theirs.proof):
        raise SyncError(f"the other end cannot prove that it is {claimed.door}")
    if root.standings.get(DOOR + claimed.replica) == RETIRED:
        wire.send(Welcome(retired=True))
        wire.receive(Welcome)
        raise DismissedError(f"{claimed.door} has been retired")
    peer = changes.meet(gallery, theirs.hello, expected)
    wire.send(Welcome())
    if wire.receive(Welcome).retired:
        if not (peer.limited or dry_run):
            _stand_down(gallery, peer)
        raise SyncError(f"{peer.door} says that {gallery.door} has been retired")
    return peer


def _stand_down(gallery: Gallery, peer: Peer) -> None:
    """A retired door hears of no more revocations, so it must stop admitting people."""
    own = DOOR + gallery.replica
    with _writing, gallery.write() as root:
        if root.standings.get(own) != RETIRED:
            gallery.put(own, gallery.stamped(gallery.get(own) or {}, {RETIRED: True}))
            log.act(gallery, "door retired", note=f"{gallery.door}, says {peer.door}")


def _send_changes(gallery: Gallery, wire: Wire, peer: Peer, hello: bytes) -> None:
    with gallery.read():  # Ends the snapshot even if the sending is cut short.
        parts = changes.changes(gallery, peer)
        wire.send_records(_SAME if part == hello else part for part in parts)


def _receive_changes(gallery: Gallery, wire: Wire, peer: Peer, spool: IO[bytes]) -> Iterator[bytes]:
    # The spool, the WAL and the database each hold a copy for a while.
    room = max(_IN_MEMORY_BYTES, database.free_bytes(gallery.home) // 3)
    try:
        return wire.receive_records(
            spool, min(room, MAX_FROM_LIMITED_BYTES) if peer.limited else room
        )
    except OSError as error:
        raise StorageError(f"cannot write in {gallery.home}: {error.strerror}") from error


def _restored(parts: Iterator[bytes], hello: bytes) -> Iterator[bytes]:
    yield next(parts, _SAME) or hello
    yield from parts


def _note_contact(gallery: Gallery, replica: str, hello: bytes) -> bool:
    """Record what the peer has. False if its counters claim changes that it does not hold."""
    with _writing:
        with gallery.read():
            peer = changes.authenticate(gallery, hello)
            if peer.replica != replica:
                raise SyncError("the receipt comes from another door")
            agreed = not changes.diverged(gallery, peer)
            door = contacts.door_of(gallery, replica)
        contacts.remember(
            gallery,
            replica,
            time=time.time(),
            counters=peer.counters if agreed else {},
            error=None,
            outlived=door.replaced,
        )
    return agreed
