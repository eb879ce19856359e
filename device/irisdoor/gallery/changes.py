"""What one replica tells another, in a sync or through a backup.

A message is a series of parts: a hello, then records and pages of log rows, then a signature
over all of it. The parts are not encrypted here; whoever carries them seals them.
"""

import hashlib
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from irisdoor.errors import InputError, RefusedError
from irisdoor.gallery import eyes, health, identity, log, people, records
from irisdoor.gallery.records import ACTIVE, DOOR, LIMITED, PERSON, RETIRED, Counters, Record
from irisdoor.gallery.store import Gallery

FORMAT = 1
MAX_PART_BYTES = 4 << 20
MAX_RESEND = 200  # damaged records asked for at a time

RecordId = Annotated[str, Meta(pattern=r"\A(?:[pgd][0-9a-f]{20}|h)\Z")]


class Hello(msgspec.Struct, frozen=True):
    """Who is speaking, and what they have."""

    site: bytes
    public_key: bytes
    certificate: bytes
    door: log.Text
    counters: Counters
    log_counters: Counters
    digest: bytes  # of all records
    damaged: list[RecordId]  # to be sent whole
    awaiting_sync: bool


class Signed(msgspec.Struct, frozen=True, array_like=True):
    """A hello on its way. The format comes first in every release."""

    format: int
    hello: bytes
    signature: bytes


class Change(msgspec.Struct, frozen=True, tag="change"):
    """Fields of one record, with the eyes if the enrolment is among them."""

    id: RecordId
    fields: Record
    whole: bool
    strips: list[bytes | None] = []
    templates: list[bytes | None] = []


class Page(msgspec.Struct, frozen=True, tag="log"):
    """Rows of the log."""

    rows: list[log.Row]


class End(msgspec.Struct, frozen=True, tag="end"):
    """`since` is what the receiver was taken to have; None if damage left gaps."""

    since: Counters | None


class Peer(msgspec.Struct, frozen=True):
    """Another replica, whose signature has been checked."""

    replica: str
    limited: bool
    hello: Hello

    @property
    def door(self) -> str:
        """The name that it gives itself."""
        return self.hello.door

    @property
    def counters(self) -> dict[str, int]:
        """The last change that it has from each replica."""
        return self.hello.counters


def hello(gallery: Gallery) -> bytes:
    """Introduce this replica, and ask for what it lacks."""
    with gallery.read() as root:
        public = identity.public_key(root.signing_key)
        body = Hello(
            root.site,
            public,
            identity.sign(root.authority, b"replica " + public) if root.authority else b"",
            root.door,
            root.counters,
            log.counters(gallery),
            _digest(gallery),
            health.wanted(gallery)[:MAX_RESEND],
            root.awaiting_sync,
        )
    plain = msgspec.msgpack.encode(body)
    signature = identity.sign(root.signing_key, b"hello " + plain)
    return msgspec.msgpack.encode(Signed(FORMAT, plain, signature))


def _digest(gallery: Gallery) -> bytes:
    return hashlib.blake2b(records.pack(gallery.root.hashes), digest_size=16).digest()


def decode(part: bytes, kind: Any) -> Any:
    """One part of a message as a value of that type."""
    if len(part) > MAX_PART_BYTES:
        raise InputError(f"a part of the message is over {MAX_PART_BYTES >> 20} MB")
    try:
        return msgspec.msgpack.decode(part, type=kind)
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        raise InputError(f"the message is malformed: {error}") from error


def authenticate(gallery: Gallery, part: bytes) -> Peer:
    """Check that a hello comes from this site, and from the replica that it names."""
    envelope = decode(part, Signed)
    if envelope.format != FORMAT:
        raise RefusedError(
            f"the other side speaks format {envelope.format} and this door {FORMAT}: "
            "upgrade the older one"
        )
    said, root = decode(envelope.hello, Hello), gallery.root
    if said.site != root.site:
        raise RefusedError(f"{said.door} belongs to another site")
    if not identity.signed(said.public_key, b"hello " + envelope.hello, envelope.signature):
        raise RefusedError(f"the message was not signed by {said.door}")
    replica = identity.replica_id(said.public_key)
    standing = root.standings.get(DOOR + replica)
    if DOOR + replica in root.hashes and standing != RETIRED:
        return Peer(replica, standing == LIMITED, said)
    certified = identity.signed(root.site, b"replica " + said.public_key, said.certificate)
    return Peer(replica, not certified, said)


def meet(gallery: Gallery, part: bytes, expected: str | None = None) -> Peer:
    """Read the hello of a replica that this one may sync with."""
    with gallery.read() as root:
        peer = authenticate(gallery, part)
    if peer.replica == root.replica:
        raise RefusedError(
            f"{peer.door} is this same replica, or a copy of its home: make other doors with "
            "`irisdoor restore --door NAME` or a join"
        )
    if expected not in (None, peer.replica):
        raise RefusedError(f"{peer.door} is not the door that this key or address belongs to")
    if root.standings.get(DOOR + peer.replica) == RETIRED:
        raise RefusedError(f"{peer.door} has been retired")
    if peer.limited and DOOR + peer.replica not in root.hashes:
        raise RefusedError(
            f"{peer.door} is not known here: sync with the door that joined it, or join it again"
        )
    return peer


def covers(ours: Mapping[str, int], theirs: Mapping[str, int]) -> bool:
    """Has a replica with our counters heard of everything in theirs?"""
    return all(ours.get(origin, 0) >= counter for origin, counter in theirs.items())


def diverged(gallery: Gallery, peer: Peer) -> bool:
    """Do the counters agree, but not the records? A home put back from an image can do that."""
    with gallery.read() as root:
        return (
            not gallery.limited
            and root.counters == peer.counters
            and _digest(gallery) != peer.hello.digest
        )


def lacks(gallery: Gallery, peer: Peer) -> bool:
    """Is there a change here that the peer should take, and had not when it said hello?"""
    with gallery.read() as root:
        return not covers(peer.counters, offered(gallery, root.counters)) or diverged(gallery, peer)


def offered(gallery: Gallery, counters: Mapping[str, int]) -> dict[str, int]:
    """Nobody takes another replica's changes from a limited one."""
    return {o: c for o, c in counters.items() if o == gallery.replica or not gallery.limited}


def changes(gallery: Gallery, peer: Peer | None, log: bool = True) -> Iterator[bytes]:
    """The parts of a message with what the peer lacks; with no peer, everything."""
    digest = hashlib.blake2b()
    with gallery.read() as root:
        for part in _parts(gallery, peer, log and not (peer and peer.limited)):
            digest.update(len(part).to_bytes(4) + part)
            yield part
    yield identity.sign(root.signing_key, b"changes " + digest.digest())


def _parts(gallery: Gallery, peer: Peer | None, with_log: bool) -> Iterator[bytes]:
    yield hello(gallery)
    root = gallery.root
    since = {} if peer is None or diverged(gallery, peer) else peer.counters
    log_seen = peer.hello.log_counters if peer else {}
    resend = set(peer.hello.damaged if peer and not gallery.limited else ())
    if peer and gallery.limited:
        since = {**root.counters, root.replica: since.get(root.replica, 0)}
        log_seen = {**log.counters(gallery), root.replica: log_seen.get(root.replica, 0)}
    complete = True
    if resend or not covers(since, root.counters):
        for id, record in gallery.scan().items():
            if record is None:
                complete = False
            elif fields := records.unseen(record, since) if since and id not in resend else record:
                yield msgspec.msgpack.encode(_change(gallery, id, fields, fields == record))
    if with_log:
        yield from (msgspec.msgpack.encode(Page(rows)) for rows in log.since(gallery, log_seen))
    yield msgspec.msgpack.encode(End(since if complete else None))


def _change(gallery: Gallery, id: str, fields: Record, whole: bool) -> Change:
    if not (id.startswith(PERSON) and "enrolment" in fields):
        return Change(id, fields, whole)
    person = people.from_record(id, fields, ACTIVE)
    strips, templates = (
        [eyes.load(gallery, table, person, eye) for eye in range(person.eyes)]
        for table in eyes.TABLES
    )
    return Change(id, fields, whole, strips, templates)
