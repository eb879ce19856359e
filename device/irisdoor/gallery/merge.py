"""Taking in another replica's changes, in one transaction. Sync and restore both end here."""

import hashlib
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import msgspec

from irisdoor.errors import InputError, RefusedError
from irisdoor.gallery import doors, erasure, eyes, groups, health, identity, log, people, records
from irisdoor.gallery.changes import Change, End, Page, Peer, covers, decode, meet
from irisdoor.gallery.records import ACTIVE, DOOR, ERASED, GROUP, PERSON, SUSPENDED, Record
from irisdoor.gallery.store import Gallery
from irisdoor.gallery.upkeep import LAST_SYNC

# A limited door cannot bloat a record until it no longer fits in a message.
MAX_LIMITED_FIELDS = 1000


@dataclass
class Merged:
    """How much was new."""

    peer: Peer
    people: int = 0  # added or changed
    eyes: int = 0  # of those, with new eyes
    erased: int = 0
    other: int = 0  # groups, doors and holidays
    events: int = 0
    refused: int = 0  # what a limited door may not send
    complete: bool = True  # nothing was left for a later sync


def merge(
    gallery: Gallery, parts: Iterable[bytes], expected: str | None = None, dry_run: bool = False
) -> Merged:
    """Merge a peer's message: all of it, or on any error nothing."""
    stream = iter(parts)
    first = next(stream, b"")
    with gallery.write(dry_run=dry_run) as root:
        peer = meet(gallery, first, expected)
        result = take(gallery, peer, first, stream)
        if result.complete and not (peer.limited or peer.hello.awaiting_sync):
            if root.awaiting_sync:
                gallery.changing_root().awaiting_sync = False
            if abs(time.time() - (gallery.note(LAST_SYNC) or 0)) > 3600:
                gallery.set_note(LAST_SYNC, time.time())
    if not dry_run:
        erasure.finish(gallery)
    return result


def take(gallery: Gallery, peer: Peer, first: bytes, rest: Iterator[bytes]) -> Merged:
    """Apply the parts that follow a hello, inside `write`. The signature is checked last."""
    result, sent = Merged(peer), set[str]()
    # A full door that has heard all that this one has shows which of its edits the site took.
    settled = not peer.limited and covers(peer.counters, gallery.root.counters)
    disown = settled and gallery.limited
    digest = hashlib.blake2b(len(first).to_bytes(4) + first)
    for data in rest:
        digest.update(len(data).to_bytes(4) + data)
        part = decode(data, Change | Page | End)
        if isinstance(part, Change):
            sent.add(part.id)
            _take_change(gallery, part, result, disown and part.whole)
        elif isinstance(part, Page):
            _take_rows(gallery, part.rows, result)
        else:
            message = b"changes " + digest.digest()
            if not identity.signed(peer.hello.public_key, message, next(rest, b"")):
                raise RefusedError(f"the message was not signed by {peer.door}")
            if next(rest, None) is not None:
                raise InputError("the message is malformed: it goes on after its end")
            _advance(gallery, part, result)
            if disown and part.since == {}:
                for id in gallery.root.hashes.keys() - sent:
                    _take_change(gallery, Change(id, {}, True), result, disown)
            if gallery.root.authority and gallery.limited:
                gallery.changing_root().authority = None
            return result
    raise InputError("the message was cut short")


def _advance(gallery: Gallery, end: End, result: Merged) -> None:
    """Counters promise that nothing before them is missing, so they move only without gaps."""
    peer, ours = result.peer, gallery.root.counters
    theirs = {o: c for o, c in peer.counters.items() if o == peer.replica or not peer.limited}
    since = {o: c for o, c in (end.since or {}).items() if o in theirs}
    result.complete &= end.since is not None and covers(ours, since)
    for origin, counter in theirs.items():
        if result.complete and counter > ours.get(origin, 0):
            gallery.changing_root().counters[origin] = counter


def _take_change(gallery: Gallery, change: Change, result: Merged, disown: bool) -> None:
    id, ours, theirs = change.id, gallery.get(change.id), change.fields
    if result.peer.limited:
        theirs = _suspensions(id, ours, theirs, result, gallery.root.counters)
    if not theirs and not (disown and ours):
        return
    if ours is None and ERASED not in theirs and not change.whole:
        result.complete = False  # the next hello asks for all of it
        return
    kept = {n: f for n, f in (ours or {}).items() if not (disown and f.origin == gallery.replica)}
    record = records.merged(kept, theirs)
    _validate(id, record)
    if ours is None:
        record = _still_barred(gallery, record, gallery.root.standings.get(id))
    if record != ours:
        gallery.put(id, record)
        if not id.startswith(PERSON):
            result.other += 1
        elif ERASED not in record:
            result.people += 1
            if "enrolment" not in record:
                eyes.drop(gallery, id)
        elif ERASED not in (ours or {}):
            erasure.purge(gallery, id, ours or {})
            result.erased += 1
    if "enrolment" in theirs and record.get("enrolment") == theirs["enrolment"]:
        new = (ours or {}).get("enrolment") != theirs["enrolment"]
        _take_eyes(gallery, people.from_record(id, record, ACTIVE), change, new)
        result.eyes += new


def _suspensions(
    id: str, ours: Record | None, theirs: Record, result: Merged, counters: Mapping[str, int]
) -> Record:
    """All that a limited door may change: new suspensions in its own name, easy to lift."""
    sender = result.peer.replica
    theirs = {name: field for name, field in theirs.items() if field != (ours or {}).get(name)}
    allowed = {
        name: field
        for name, field in theirs.items()
        if id.startswith(PERSON)
        and name.startswith(f"{SUSPENDED}/")
        and len(name) <= len(records.new_mark(SUSPENDED))
        and (field.version, field.origin) == (1, sender)
        and counters.get(sender, 0) < field.counter <= result.peer.counters.get(sender, 0)
        and field.value is True
    }
    if len(allowed) + len(ours or {}) > MAX_LIMITED_FIELDS:
        allowed = {}
    result.refused += len(theirs) - len(allowed)
    if allowed and not ours:
        result.complete = False  # somebody whom this door has yet to hear of
        return {}
    return allowed


def _validate(id: str, record: Record) -> None:
    try:
        if id.startswith(PERSON):
            people.from_record(id, record, ACTIVE)
        elif ERASED in record:
            raise InputError(f"the message is malformed: {id} is not a person")
        elif id.startswith(GROUP):
            groups.from_record(record)
        elif id.startswith(DOOR):
            doors.from_record(id, record)
        else:
            groups.holidays_from(record)
    except msgspec.ValidationError as error:
        raise InputError(f"the message is malformed: record {id}: {error}") from error


def keep_barred(gallery: Gallery, standings: Mapping[str, str]) -> None:
    """Carry over who was barred in a ruined gallery to the one that takes its place."""
    with gallery.write():
        for id, was in standings.items():
            before = gallery.get(id) or {}
            gallery.put(id, _still_barred(gallery, before, was))
            if was == ERASED:
                erasure.purge(gallery, id, before)


def _still_barred(gallery: Gallery, record: Record, was: str | None) -> Record:
    """A damaged record is repaired from a copy that may be older. That must lift nothing."""
    if was in (None, records.standing(record)):
        return record
    if was == records.LIMITED:
        return gallery.stamped(record, {"role": was})
    final = was in (ERASED, records.RETIRED)
    return gallery.stamped(record, {was if final else records.new_mark(was): True})


def _take_eyes(gallery: Gallery, person: people.Person, change: Change, new: bool) -> None:
    if not len(change.strips) == len(change.templates) == person.eyes:
        raise InputError(f"the message is malformed: the eyes of {person.id} are missing")
    if new:
        eyes.drop(gallery, person.id)
    for table, kind, contents in (
        (eyes.TABLES[0], list[bytes], change.strips),
        (eyes.TABLES[1], eyes.Templates, change.templates),
    ):
        for eye, plain in enumerate(contents):
            if plain is not None and (new or eyes.load(gallery, table, person, eye) is None):
                decode(plain, kind)
                eyes.save(gallery, table, person, eye, plain)
                gallery.changing_root()  # so that a running door notices a repair
    if None in change.strips:
        health.want_strips(gallery, [person.id])


def _take_rows(gallery: Gallery, rows: list[log.Row], result: Merged) -> None:
    peer, seen = result.peer, log.counters(gallery)
    if peer.limited:
        name = doors.from_record(peer.replica, gallery.get(DOOR + peer.replica) or {}).name
        own = [msgspec.structs.replace(r, door=name) for r in rows if r.origin == peer.replica]
        result.refused += len(rows) - len(own)
        rows = own
    new = []
    for row in rows:
        if row.counter > seen.get(row.origin, 0):
            seen[row.origin] = row.counter
            new.append(row)
    log.insert(gallery, new)
    result.events += len(new)
