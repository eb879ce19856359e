"""A door at its default settings: half of the subjects are members, and the rest strangers."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from irisdoor.config.recognition import Recognition
from irisdoor.errors import RefusedError
from irisdoor.iris.lbp import derive_templates
from irisdoor.iris.matcher import Matcher
from irisdoor.iris.selection import select
from irisdoor.iris.template import Template
from irisdoor.research import datasets
from irisdoor.research.datasets import Sample
from irisdoor.research.door_method import Frame
from irisdoor.research.extraction import Settings
from irisdoor.research.metrics import Estimate, share
from irisdoor.research.parallel import spread

ENROLMENT_IMAGES = 3
VISIT_FRAMES = 3


@dataclass(frozen=True)
class Visits:
    """How visits of one length ended. A share is None where there was no such visit."""

    members_admitted: Estimate | None
    members_misnamed: Estimate | None
    strangers_admitted: Estimate | None


@dataclass(frozen=True)
class DoorTrial:
    """The halves swap once, so every subject is counted as a member and as a stranger."""

    subjects_enrolled: Estimate
    one_frame: Visits
    three_frames: Visits


class _Person(NamedTuple):
    name: str
    templates: list[Template]
    later_frames: list[Frame]  # those not shown at enrolment
    frames: list[Frame]


class _Ending(NamedTuple):
    subject: str
    member: bool
    named: str | None


def door_trial(
    samples: Sequence[Sample], frames: Sequence[Frame | None], settings: Settings
) -> DoorTrial:
    """Enrol from the first three images of each eye. Whoever cannot enrol is turned away."""
    people = [
        _enrol(subject, [(samples[n].eye, frames[n] or []) for n in positions])
        for subject, positions in groupby(range(len(samples)), lambda n: samples[n].subject)
    ]
    first = datasets.half_of_subjects(samples, settings.seed)
    halves = [first, {person.name for person in people} - first]
    doors = [(members, _matcher(people, members)) for members in halves]

    def visits(length: int) -> Visits:
        def call(person: _Person) -> list[_Ending]:
            return [end for door in doors for end in _call(person, *door, length)]

        endings = spread(call, people, "Visiting", settings.jobs, threads=True)
        return _count([ending for each in endings for ending in each])

    enrolled = share([bool(person.templates) for person in people], range(len(people)))
    return DoorTrial(enrolled, visits(1), visits(VISIT_FRAMES))


def _enrol(name: str, pictures: Sequence[tuple[str, Frame]]) -> _Person:
    sides = [[frame for _, frame in side] for _, side in groupby(pictures, lambda each: each[0])]
    eyes = [eye for side in sides for frame in side[:ENROLMENT_IMAGES] for eye in frame]
    try:
        groups = select(eyes).groups
    except RefusedError:
        groups = []
    return _Person(
        name,
        [each for group in groups for each in derive_templates([eyes[n].strip for n in group])],
        [frame for side in sides for frame in side[ENROLMENT_IMAGES:]],
        [frame for _, frame in pictures],
    )


def _matcher(people: Sequence[_Person], members: set[str]) -> Matcher:
    enrolled = [person for person in people if person.name in members]
    return Matcher(
        [template for person in enrolled for template in person.templates],
        [person.name for person in enrolled for _ in person.templates],
        Recognition().stranger_risk,
    )


def _call(person: _Person, members: set[str], matcher: Matcher, length: int) -> list[_Ending]:
    """The person's visits to one door. No frame is used in two of them."""
    member = person.name in members
    frames = person.later_frames if member else person.frames
    return [
        _Ending(person.name, member, _visit(matcher, frames[end - length : end]))
        for end in range(length, len(frames) + 1, length)
    ]


def _visit(matcher: Matcher, frames: Sequence[Frame]) -> str | None:
    visit = matcher.visit()
    owners = (visit.judge([eye.template for eye in frame]).owner for frame in frames)
    return next((owner for owner in owners if owner is not None), None)


def _count(endings: Sequence[_Ending]) -> Visits:
    def rate(counted: list[tuple[bool, str]]) -> Estimate | None:
        return share(*zip(*counted, strict=True)) if counted else None

    members = [ending for ending in endings if ending.member]
    return Visits(
        rate([(end.named == end.subject, end.subject) for end in members]),
        rate([(end.named not in (None, end.subject), end.subject) for end in members]),
        rate([(end.named is not None, end.subject) for end in endings if not end.member]),
    )
