"""Simulated visits to the real door loop, by members and by artefacts of them."""

from collections.abc import Collection
from dataclasses import dataclass, field
from enum import StrEnum
from random import Random

import numpy as np

from irisdoor.config import Config
from irisdoor.door.attempt import Attempt, Retries
from irisdoor.door.events import Note
from irisdoor.door.rehearsal import Rehearsal
from irisdoor.hardware.signals import Output
from irisdoor.iris.lbp import derive_templates
from irisdoor.iris.matcher import Matcher
from irisdoor.iris.pipeline import find_eyes
from irisdoor.iris.strip import Strip
from irisdoor.simulate.camera import Rig, SimulatedCamera, Subject
from irisdoor.simulate.eyes import Optics, random_pose, render_eye
from irisdoor.simulate.paper import Printer, random_printer
from irisdoor.simulate.subjects import CutOutPrint, LiveEye, PlasticEye, Print, Recording

STRANGERS = 1_000_000  # identities from here up are never enrolled


class Kind(StrEnum):
    """Who or what comes to the door."""

    LIVE = "live member"
    PRINT = "print"
    CUT_OUT = "cut-out print"
    PLASTIC = "plastic eye"
    RECORDING = "replayed video"


@dataclass(frozen=True)
class Outcome:
    """A visit's row in the log, and the time from its first light to the relay, if that closed."""

    note: Note
    unlock_s: float | None


def enrolment_strips(identity: int, images: int = 3) -> list[Strip]:
    """What enrolment would keep of this rendered eye."""
    rng = np.random.default_rng([identity, images])
    pictures = (render_eye(identity, random_pose(rng)).image for _ in range(images))
    return [eye.strip for picture in pictures for eye in find_eyes(picture)[:1]]


@dataclass
class Club:
    """Rendered members held in memory. A member's id is the eye's number, as text."""

    config: Config
    identities: Collection[int]
    pupil_exempt: Collection[str] = ()
    retries: Retries = field(default_factory=Retries)
    rng: Random = field(default_factory=lambda: Random(0))

    def __post_init__(self) -> None:
        known = [
            (t, str(i)) for i in self.identities for t in derive_templates(enrolment_strips(i))
        ]
        risk = self.config.recognition.stranger_risk
        self._matcher = Matcher([t for t, _ in known], [owner for _, owner in known], risk)

    def attempt(self) -> Attempt:
        return Attempt(self.config.liveness, self.retries, self.pupil_exempt, self.rng)

    def matcher(self) -> Matcher:
        return self._matcher

    def objection(self, person: str) -> str | None:
        return None

    def problems(self) -> list[str]:
        return []


def random_rig(rng: np.random.Generator, fps: float) -> Rig:
    """A camera with the eye anywhere in its middle half, on a faster or a slower computer."""
    return Rig(
        fps=fps,
        eye_height=rng.uniform(0.25, 0.65),
        pipeline_s=rng.uniform(0.01, 0.04),
        work_s=rng.uniform(0.008, 0.028),
        optics=Optics(
            rng.uniform(0.6, 1.1), noise=rng.uniform(1.5, 3.5), gain=rng.uniform(0.8, 1.15)
        ),
    )


def random_subject(
    kind: Kind, member: int, rng: np.random.Generator, fps: float, printer: Printer | None = None
) -> Subject:
    """A member, or an artefact made from a good picture of that member."""
    match kind:
        case Kind.LIVE:
            return LiveEye(member, rng)
        case Kind.PRINT:
            return Print(member, rng, printer or random_printer(rng))
        case Kind.CUT_OUT:
            behind = LiveEye(STRANGERS + int(rng.integers(STRANGERS)), rng)
            hole = rng.uniform(0.7, 1.0) if rng.random() < 0.5 else rng.uniform(1.0, 1.9)
            return CutOutPrint(member, behind, hole, printer or random_printer(rng))
        case Kind.PLASTIC:
            return PlasticEye(member, rng)
        case Kind.RECORDING:
            return Recording(member, rng, fps)


def stage_visit(door: Rehearsal, subject: Subject, rig: Rig) -> Outcome:
    """Put a subject before the door for one visit, and watch the relay's pin."""
    camera, began_s = SimulatedCamera(subject, door.clock, rig), door.clock.now()
    unlocks_s: list[float] = []

    def watch(time_s: float, output: Output, on: bool) -> None:
        camera.on_pin(time_s, output, on)
        if on and output is Output.RELAY:
            unlocks_s.append(time_s - began_s)

    door.guard.watchers.append(watch)
    try:
        return Outcome(door.visit(camera), min(unlocks_s, default=None))
    finally:
        door.guard.watchers.remove(watch)
