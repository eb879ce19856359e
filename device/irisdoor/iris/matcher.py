"""Who is this? Bray-Curtis KNN under a threshold that refuses strangers."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from irisdoor.iris.search import NO_MATCH, Index, distances
from irisdoor.iris.stable import merge
from irisdoor.iris.template import Template
from irisdoor.iris.threshold import chance, chance_of_both, frame_share

K = 3

_SAME_EYE_CHANCE = 1e-6
_RIVALS_SEEN = 32  # neighbours searched for a second person, who may lie beyond the K that vote
_FRAMES_MERGED = 3
_EYES_TRACKED = 4
_LEAST_OF_A_PAIR = 1e-3  # each of two eyes must be this unlikely by itself

# How a frame's risk is divided between its three ways to match.
_ALONE, _MERGED, _BOTH_EYES = 0.5, 0.25, 0.25


class Reason(StrEnum):
    """Why a frame named somebody, or nobody."""

    MATCH = "match"
    NO_EYE = "no eye"
    TOO_FEW_BITS = "too little iris visible"
    UNKNOWN = "not recognised"
    AMBIGUOUS = "matches more than one person"


@dataclass(frozen=True)
class Verdict:
    """What a visit's frames say so far."""

    owner: str | None
    distance: float | None
    reason: Reason
    eye: int | None = None  # which of the frame's templates matched


class Neighbour(NamedTuple):
    """A known template near one of a frame's eyes."""

    distance: float
    position: int
    owner: str
    eye: int


def same_eye(a: Template, b: Template) -> bool:
    """Do two templates show one eye?"""
    return chance(distances([a], [b])[0, 0]) < _SAME_EYE_CHANCE


class Matcher:
    """A gallery's templates and their owners, revoked people included."""

    def __init__(
        self, templates: Sequence[Template], owners: Sequence[str], stranger_risk: float
    ) -> None:
        self._index = Index(templates)
        self._owners = list(owners)
        # Every known template is one more chance for a stranger.
        self.risk_each = stranger_risk / max(1, len(owners))

    def neighbours(self, template: Template, eye: int = 0) -> list[Neighbour]:
        """The nearest known templates, nearest first."""
        return [
            Neighbour(distance, position, self._owners[position], eye)
            for position, distance in self._index.nearest(template, _RIVALS_SEEN)
        ]

    def owners_among(self, neighbours: Sequence[Neighbour]) -> set[str]:
        """Everyone near enough that some frame of some visit could be taken for them."""
        return {each.owner for each in neighbours if chance(each.distance) < self.risk_each}

    def owners_of(self, templates: Sequence[Template]) -> set[str]:
        """Everyone whom any of these templates matches."""
        return self.owners_among([near for each in templates for near in self.neighbours(each)])

    def visit(self) -> "Visit":
        """Start judging one person's frames."""
        return Visit(self)


class Visit:
    """One person's time at the door. However long it is, it spends one stranger's risk."""

    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher
        self._frames = 0
        self._tracks: list[list[Template]] = []  # the last frames of each eye seen
        self._suspects: set[str] = set()

    def judge(self, templates: Sequence[Template]) -> Verdict:
        """Add one frame's eyes. Try each alone, then with its earlier frames, then both at once."""
        if not templates:
            return Verdict(None, None, Reason.NO_EYE)
        self._frames += 1
        budget = self._matcher.risk_each * frame_share(self._frames)
        tracks = [self._follow(template) for template in templates]

        near = [self._search(template, eye) for eye, template in enumerate(templates)]
        winner = _vote(near, _ALONE * budget)
        if winner is None:
            near = [
                self._search(merge(track), eye) if len(track) > 1 else near[eye]
                for eye, track in enumerate(tracks)
            ]
            winner = _vote(near, _MERGED * budget)
        if winner is None and len(templates) == 2 and not same_eye(*templates):
            winner = _pair(near[0], near[1], _BOTH_EYES * budget)
        if winner is not None:
            self._suspects.add(winner.owner)

        nearest = min((each[0].distance for each in near if each), default=None)
        if len(self._suspects) > 1:
            return Verdict(None, nearest, Reason.AMBIGUOUS)
        if winner is not None:
            return Verdict(winner.owner, winner.distance, Reason.MATCH, winner.eye)
        if nearest == NO_MATCH:
            return Verdict(None, None, Reason.TOO_FEW_BITS)
        return Verdict(None, nearest, Reason.UNKNOWN)

    def _search(self, template: Template, eye: int) -> list[Neighbour]:
        neighbours = self._matcher.neighbours(template, eye)
        self._suspects |= self._matcher.owners_among(neighbours)
        return neighbours[:K]

    def _follow(self, template: Template) -> list[Template]:
        """This eye's last frames. Only frames that match one another are ever merged."""
        earlier = next((track for track in self._tracks if same_eye(template, track[-1])), [])
        track = [*earlier, template][-_FRAMES_MERGED:]
        self._tracks = [track, *(t for t in self._tracks if t is not earlier)][:_EYES_TRACKED]
        return track


def _vote(near: Sequence[Sequence[Neighbour]], budget: float) -> Neighbour | None:
    """The nearest voter. Only neighbours under the threshold vote, so one template can win.

    The vote must be unanimous: `Visit` refuses once it has seen two people.
    """
    return min(
        (n for each in near for n in each if chance(n.distance) < budget / len(near)), default=None
    )


def _pair(
    first: Sequence[Neighbour], second: Sequence[Neighbour], budget: float
) -> Neighbour | None:
    """The nearer of two eyes that lie close to two different templates of one person."""
    convincing = (
        min(a, b)
        for a in first
        for b in second
        if a.owner == b.owner
        and a.position != b.position
        and chance(max(a.distance, b.distance)) < _LEAST_OF_A_PAIR
        and chance_of_both(a.distance, b.distance) < budget
    )
    return min(convincing, default=None)
