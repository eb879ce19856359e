"""Whose eye is in this picture? The door's matcher and rights, without liveness or a lock."""

from typing import NamedTuple

from irisdoor.gallery.clock import Clock
from irisdoor.gallery.records import ACTIVE
from irisdoor.gallery.rights import Reason
from irisdoor.gallery.view import View
from irisdoor.iris.geometry import Image
from irisdoor.iris.pipeline import encode

# Refusals that no other door or hour would lift. A script that reads only the name must not see it.
_NAMELESS = {Reason.EXPIRED, Reason.ERASED, Reason.CONFLICT, Reason.DAMAGED}


class Identity(NamedTuple):
    """The answer for one image."""

    reason: str
    distance: float | None = None
    person: str | None = None  # None for a stranger, and for someone who is barred
    matched: str | None = None  # whose eye it is, barred or not
    may_enter: bool = False  # at this door, now


def identify(view: View, image: Image, clock: Clock) -> Identity:
    """Judge the image as a visit of one frame."""
    view.refresh()
    verdict = view.matcher.visit().judge(encode(image))
    if verdict.owner is None:
        return Identity(verdict.reason.value, verdict.distance)
    person = view.people[verdict.owner]
    if person.status != ACTIVE:
        return Identity(person.status, verdict.distance, matched=person.name)
    decision = view.decide(person.id, clock.now, bool(clock.doubt))
    reason = verdict.reason if decision.granted else decision.reason
    name = None if decision.reason in _NAMELESS else person.name
    return Identity(reason.value, verdict.distance, name, person.name, decision.granted)
