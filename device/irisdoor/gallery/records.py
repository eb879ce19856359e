"""What replicates, and the one rule that merges it.

A record (a person, a group, a door, the holidays) is a set of fields. Of two versions of a
field the higher wins, and a tie goes by replica id. Each revocation or suspension is a field of
its own, which only a later version of that same field lifts, so no concurrent edit touches it.
A record with the field "erased" has no other.
"""

import os
import time
from collections.abc import Mapping
from typing import Annotated, Any

import msgspec
from msgspec import Meta

Count = Annotated[int, Meta(ge=0, le=2**62)]
Replica = Annotated[str, Meta(pattern=r"\A[0-9a-f]{20}\Z")]
Counters = dict[Replica, Count]

# A record's id starts with its kind.
PERSON, GROUP, DOOR, HOLIDAYS = "p", "g", "d", "h"
ACTIVE, SUSPENDED, REVOKED, ERASED = "active", "suspended", "revoked", "erased"
LIMITED, RETIRED = "limited", "retired"


class Field(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """One value, and the change that wrote it: number `counter` at replica `origin`."""

    version: Count
    origin: str
    counter: Count
    value: Any

    def rank(self) -> tuple[int, str, int, bytes]:
        """The higher wins. The value only counts if a copied home has used a counter twice."""
        return self.version, self.origin, self.counter, pack(self.value)


Record = dict[str, Field]

pack = msgspec.msgpack.Encoder(order="sorted").encode
unpack_record = msgspec.msgpack.Decoder(Record).decode


def merged(ours: Record, theirs: Record) -> Record:
    """The merge rule. It commutes, associates and can be repeated, so replicas converge."""
    record = dict(ours)
    for name, field in theirs.items():
        if name not in record or field.rank() > record[name].rank():
            record[name] = field
    return {ERASED: record[ERASED]} if ERASED in record else record


def unseen(record: Record, counters: Mapping[str, int]) -> Record:
    """The fields that a replica with these counters has not heard of."""
    return {name: f for name, f in record.items() if f.counter > counters.get(f.origin, 0)}


def next_counter(last: int) -> int:
    """A replica's next counter. It skips ahead to the clock's milliseconds if those are more,
    only so that a home put back from a disk image does not use a number twice.
    """
    return max(last + 1, int(time.time() * 1000))


def values(record: Record) -> dict[str, Any]:
    """The record without its history."""
    return {name: field.value for name, field in record.items()}


def new_mark(kind: str) -> str:
    """The name of a field for one revocation or suspension. Its value is True until lifted."""
    return f"{kind}/{os.urandom(8).hex()}"


def marks(record: Record, kind: str) -> list[str]:
    """The revocations or suspensions in force."""
    return [name for name, f in record.items() if f.value and name.startswith(f"{kind}/")]


def standing(record: Record) -> str:
    """The gravest thing that the record says."""
    for final in (ERASED, RETIRED):
        if final in record:
            return final
    for kind in (REVOKED, SUSPENDED):
        if marks(record, kind):
            return kind
    return LIMITED if "role" in record and record["role"].value == LIMITED else ACTIVE
