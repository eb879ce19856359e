"""Guided enrolment: gather frames of each eye, choose the best, and test them on fresh ones.

It stores nothing, and takes its time from the frames.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from irisdoor.door.enrolment_files import PRINTED
from irisdoor.door.sight import Sight
from irisdoor.errors import RefusedError
from irisdoor.iris.lbp import derive_templates
from irisdoor.iris.liveness.prints import looks_printed
from irisdoor.iris.matcher import Matcher, same_eye
from irisdoor.iris.pipeline import Eye
from irisdoor.iris.selection import select

FRAMES_WANTED = 10  # of each eye, to choose the best from
GATHER_S = 90.0  # time enough to walk from the desk to the door
OTHER_EYE_S = 10.0  # how long one finished eye waits for the other
TEST_S = 15.0

_SPACING_S = 0.15  # frames closer together than this share their flaws
_PATIENCE_S = 8.0  # after this, advice that is not followed no longer holds frames back
_REST_S = 1.5  # between the last enrolled frame and the first of the test
_SURE_FRAMES = 3  # fewer that agree only with each other are a blink or a blur, not another eye
_MOST_PILES = 8


class Progress(NamedTuple):
    """What to show beside a frame."""

    sight: Sight
    step: str
    advice: str | None
    frames: list[int]  # gathered so far, for each eye


class Captured(NamedTuple):
    """The best frames of each eye, and the distance of the test match."""

    eyes: list[list[Eye]]
    distance: float


@dataclass
class _Pile:
    """The best frames so far of one eye, best first."""

    eyes: list[Eye] = field(default_factory=list)
    added_s: float = -math.inf

    def add(self, eye: Eye, now_s: float) -> None:
        if now_s - self.added_s >= _SPACING_S:
            self.eyes = sorted([*self.eyes, eye], key=lambda e: -e.quality.score)[:FRAMES_WANTED]
            self.added_s = now_s


class _Gathering:
    """Sorts frames into piles, and knows when there are enough."""

    def __init__(self, eyes_wanted: int) -> None:
        self._wanted = eyes_wanted
        self._piles: list[_Pile] = []
        self._seen_s = self._first_done_s = math.inf

    def add(self, sight: Sight) -> str | None:
        """Keep the frame's good eyes. Returns the advice to give."""
        now_s = sight.frame.start_s
        if any(looks_printed(sight.frame.image, eye.segmentation) for eye in sight.eyes):
            return PRINTED
        for eye in sight.eyes:
            self._seen_s = min(self._seen_s, now_s)
            if eye.quality.advice is None or now_s - self._seen_s > _PATIENCE_S:
                self._pile_of(eye).add(eye, now_s)
        self._piles = sorted(self._piles, key=lambda p: (-len(p.eyes), -p.added_s))[:_MOST_PILES]
        if FRAMES_WANTED in self.counts():
            self._first_done_s = min(self._first_done_s, now_s)
        return sight.advice

    def _pile_of(self, eye: Eye) -> _Pile:
        for pile in self._piles:
            if any(same_eye(eye.template, kept.template) for kept in pile.eyes):
                return pile
        self._piles.append(_Pile())
        return self._piles[-1]

    def counts(self) -> list[int]:
        return [len(pile.eyes) for pile in self._piles[: self._wanted]]

    def seconds_left(self, now_s: float) -> float:
        """Until gathering ends; infinite until one eye is finished."""
        if self.counts() == [FRAMES_WANTED] * self._wanted:
            return 0
        growing = (p.added_s for p in self._piles if _SURE_FRAMES <= len(p.eyes) < FRAMES_WANTED)
        return max([self._first_done_s, *growing]) + OTHER_EYE_S - now_s

    def best(self) -> list[list[Eye]]:
        """The frames to enrol. Refused if they show more eyes than were asked for."""
        eyes = [eye for pile in self._piles if len(pile.eyes) >= _SURE_FRAMES for eye in pile.eyes]
        return [[eyes[p] for p in group] for group in select(eyes).groups[: self._wanted]]


def capture_eyes(
    sights: Iterator[Sight],
    show: Callable[[Progress], None],
    stranger_risk: float,
    eyes_wanted: int = 2,
) -> Captured:
    """Guide one person through enrolment. RefusedError says why it did not work."""
    gathering = _Gathering(eyes_wanted)
    advice: str | None = None
    for _, sight in _for(sights, GATHER_S):
        advice = gathering.add(sight)
        if (left_s := gathering.seconds_left(sight.frame.start_s)) <= 0:
            break
        step = "Look into the camera"
        if left_s < math.inf:
            step = f"Now the other eye, or wait {math.ceil(left_s)} s to finish"
        show(Progress(sight, step, advice, gathering.counts()))
    if not (eyes := gathering.best()):
        raise RefusedError(f"no good picture of an eye was taken ({advice or 'try again'})")
    templates = [t for frames in eyes for t in derive_templates([eye.strip for eye in frames])]
    matcher = Matcher(templates, ["new"] * len(templates), stranger_risk)
    return Captured(eyes, _test(sights, matcher, show, gathering.counts()[: len(eyes)]))


def _test(
    sights: Iterator[Sight], matcher: Matcher, show: Callable[[Progress], None], counts: list[int]
) -> float:
    """The distance at which frames that were not enrolled first match."""
    visit = matcher.visit()
    for elapsed_s, sight in _for(sights, _REST_S + TEST_S):
        if elapsed_s < _REST_S:
            show(Progress(sight, "Blink, and move your head a little", None, counts))
            continue
        show(Progress(sight, "Test: look into the camera again", sight.advice, counts))
        if sight.eyes:
            verdict = visit.judge([eye.template for eye in sight.eyes])
            if verdict.owner and verdict.distance is not None:
                return verdict.distance
    raise RefusedError("the test match failed, so the door would not know these eyes: try again")


def _for(sights: Iterator[Sight], seconds: float) -> Iterator[tuple[float, Sight]]:
    """The next frames for this long, each with the time since the first."""
    start_s = math.inf
    for sight in sights:
        start_s = min(start_s, sight.frame.start_s)
        if sight.frame.start_s - start_s > seconds:
            return
        yield sight.frame.start_s - start_s, sight
