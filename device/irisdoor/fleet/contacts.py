"""What this replica knows of each other one: when it last answered, and what it had then."""

import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import msgspec

from irisdoor.errors import StorageError
from irisdoor.gallery import changes, doors
from irisdoor.gallery.doors import Door
from irisdoor.gallery.records import DOOR
from irisdoor.gallery.store import Gallery


class Heard(msgspec.Struct, frozen=True):
    """A local note about one replica."""

    time: float | None = None
    counters: dict[str, int] = {}
    # Why the last attempt failed, if there has been no contact since.
    error: str | None = None
    # The destination as the admin gave it, and the address in the door's record at that time.
    route: str | None = None
    route_for: str = ""
    # It answered although a restore had taken its place, so it is not dead after all.
    outlived: bool = False


@dataclass(frozen=True)
class Contact:
    """Another replica. It is `behind` until it has confirmed every change that is here."""

    door: Door
    heard: Heard
    behind: bool

    @property
    def counts(self) -> bool:
        """Is it a door that a revocation must reach?"""
        return self.door.role != "laptop"

    @property
    def last_contact(self) -> str:
        """When it last synced, in words."""
        if self.heard.time is None:
            return "no contact yet"
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(self.heard.time))
        return f"last contact {when} ({_ago(time.time() - self.heard.time)})"

    def as_json(self) -> dict[str, Any]:
        """The same as `str`, for a program."""
        when = None if self.heard.time is None else datetime.fromtimestamp(self.heard.time, UTC)
        return {
            "door": self.door.name,
            "role": self.door.role,
            "last_contact": when and when.isoformat(timespec="seconds"),
            "behind": self.behind,
            "error": self.heard.error,
        }

    @property
    def summary(self) -> str:
        """Its last contact, whether it is behind, and why."""
        state = "changes not confirmed" if self.behind else "up to date"
        error = f"; {self.heard.error}" if self.heard.error else ""
        return f"{self.last_contact}, {state}{error}"

    def failed(self, error: str) -> "Contact":
        """The same door, as one that has not confirmed for this reason."""
        return Contact(self.door, msgspec.structs.replace(self.heard, error=error), behind=True)

    def __str__(self) -> str:
        return f"{self.door.name}: {self.summary}"


def contacts(gallery: Gallery, counters: dict[str, int] | None = None) -> list[Contact]:
    """The other replicas in service, judged against `counters` or else against all that is here."""
    with gallery.read() as root:
        wanted = changes.offered(gallery, root.counters if counters is None else counters)
        others = [door for door in doors.doors(gallery) if door.id != gallery.replica]
        notes = [(door, heard(gallery, door.id)) for door in others if not door.retired]
    return [
        Contact(door, note, not changes.covers(note.counters, wanted))
        for door, note in notes
        if note.outlived or not door.replaced
    ]


def door_of(gallery: Gallery, replica: str) -> Door:
    """A replica, as the site knows it."""
    return doors.from_record(DOOR + replica, gallery.get(DOOR + replica) or {})


def heard(gallery: Gallery, replica: str) -> Heard:
    """The note about a replica. One that cannot be read counts as none."""
    try:
        return msgspec.convert(gallery.note(f"contact {replica}") or {}, Heard)
    except msgspec.ValidationError:
        return Heard()


def remember(gallery: Gallery, replica: str, **news: Any) -> None:
    """Change some of the note. On a full disk it stays as it was, which errs towards `behind`."""
    with suppress(StorageError), gallery.write():
        before = heard(gallery, replica)
        if (after := msgspec.structs.replace(before, **news)) != before:
            gallery.set_note(f"contact {replica}", msgspec.to_builtins(after))


def _ago(seconds: float) -> str:
    if seconds < -60:
        return "by a clock that has since gone back"
    for unit, length in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds // length:.0f} {unit} ago"
    return "just now"
