"""May this person enter here, now? Pure, and the same for the door and for `irisdoor why`."""

from collections.abc import Mapping
from datetime import date, datetime
from enum import StrEnum
from typing import NamedTuple

from irisdoor.gallery import hours
from irisdoor.gallery.groups import Group, group_id
from irisdoor.gallery.names import name_key
from irisdoor.gallery.people import Person
from irisdoor.gallery.records import ACTIVE


class Reason(StrEnum):
    """What the log says."""

    ALLOWED = "allowed"
    REVOKED = "revoked"
    SUSPENDED = "suspended"
    ERASED = "erased"
    NOT_STARTED = "not started"
    EXPIRED = "expired"
    WRONG_DOOR = "not allowed at this door"
    OUTSIDE_HOURS = "outside hours"
    HOLIDAY = "holiday"
    CLOCK_DOUBTFUL = "clock doubtful"
    NOT_ENROLLED = "no eyes enrolled"
    CONFLICT = "conflict"
    LOCKDOWN = "lockdown"
    AWAITING_SYNC = "awaiting sync"
    DOOR_RETIRED = "door retired"
    DAMAGED = "gallery damaged"


class Decision(NamedTuple):
    """The explanation is for the admin; it may hold names, so it is never logged."""

    granted: bool
    reason: Reason
    explanation: str


class Occasion(NamedTuple):
    """Where and when. `local` is on the door's wall clock, and None if that is doubtful."""

    door: str
    local: datetime | None


def refusal(reason: Reason, explanation: str) -> Decision:
    """A decision that keeps the door shut."""
    return Decision(False, reason, explanation)


_NO_CLOCK = refusal(Reason.CLOCK_DOUBTFUL, "these rights depend on the time, which is in doubt")


def decide(
    person: Person,
    occasion: Occasion,
    groups: Mapping[str, Group | None],
    holidays: Mapping[date, str] | None,
) -> Decision:
    """Status, then dates, then any one group that allows it. None stands for a damaged record."""
    if person.status != ACTIVE:
        return refusal(Reason(person.status), f"{person.name or person.id} is {person.status}")
    if person.starts or person.ends:
        if occasion.local is None:
            return _NO_CLOCK
        if person.starts and occasion.local.date() < person.starts:
            return refusal(Reason.NOT_STARTED, f"the first day is {person.starts}")
        if person.ends and occasion.local.date() > person.ends:
            return refusal(Reason.EXPIRED, f"the last day was {person.ends}")
    if not person.groups:
        return Decision(True, Reason.ALLOWED, "in no group, so not limited to any door or hours")
    decisions = [
        _by_group(name, groups.get(group_id(name), Group()), occasion, holidays)
        for name in person.groups
    ]
    best = min(decisions, key=lambda d: (not d.granted, d.reason == Reason.WRONG_DOOR))
    if best.granted:
        return best
    return refusal(best.reason, "; ".join(dict.fromkeys(d.explanation for d in decisions)))


def _by_group(
    name: str, group: Group | None, occasion: Occasion, holidays: Mapping[date, str] | None
) -> Decision:
    if group is None:
        return refusal(Reason.DAMAGED, f"the record of group {name} is damaged")
    if not group.name:
        return refusal(Reason.WRONG_DOOR, f"group {name} has been removed")
    rule = f"group {name} may enter at {group}"
    if group.doors and name_key(occasion.door) not in map(name_key, group.doors):
        return refusal(Reason.WRONG_DOOR, rule)
    if group.hours:
        if occasion.local is None:
            return _NO_CLOCK
        if holidays is None:
            return refusal(Reason.DAMAGED, "the record of holidays is damaged")
        if not hours.is_open(group.hours, occasion.local, holidays):
            if hours.is_open(group.hours, occasion.local, ()):
                return refusal(Reason.HOLIDAY, f"it is a holiday, and {rule}")
            return refusal(Reason.OUTSIDE_HOURS, rule)
    return Decision(True, Reason.ALLOWED, rule)
