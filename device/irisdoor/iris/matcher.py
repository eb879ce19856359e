"""Who is this? Bray-Curtis KNN under a threshold that refuses strangers."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from irisdoor.iris.search import NO_MATCH, Index, distances
from irisdoor.iris.template import Template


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


def same_eye(a: Template, b: Template) -> bool:
    """Do two templates show one eye?"""
    return bool(distances([a], [b])[0, 0] < 0.37)


class Matcher:
    """A gallery's templates and their owners, revoked people included."""

    def __init__(
        self, templates: Sequence[Template], owners: Sequence[str], stranger_risk: float
    ) -> None:
        self.index = Index(templates)
        self.owners = list(owners)
        self.stranger_risk = stranger_risk

    def owners_of(self, templates: Sequence[Template]) -> set[str]:
        """Everyone whom any of these templates matches."""
        return {self.owners[i] for t in templates for i, d in self.index.nearest(t, 32) if d < 0.34}

    def visit(self) -> "Visit":
        """Start judging one person's frames."""
        return Visit(self)


class Visit:
    """One person's time at the door."""

    def __init__(self, matcher: Matcher) -> None:
        self.matcher = matcher

    def judge(self, templates: Sequence[Template]) -> Verdict:
        """Add one frame's eyes."""
        if not templates:
            return Verdict(None, None, Reason.NO_EYE)
        near = [
            (d, eye) for eye, t in enumerate(templates) for _, d in self.matcher.index.nearest(t, 1)
        ]
        if not near:
            return Verdict(None, None, Reason.UNKNOWN)
        distance, eye = min(near)
        owners = self.matcher.owners_of(templates)
        if len(owners) == 1:
            return Verdict(owners.pop(), distance, Reason.MATCH, eye)
        if distance >= NO_MATCH:
            return Verdict(None, None, Reason.TOO_FEW_BITS)
        return Verdict(None, distance, Reason.AMBIGUOUS if owners else Reason.UNKNOWN)
