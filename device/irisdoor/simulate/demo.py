"""A short day at a door: the real gallery and loop, with rendered visitors and mock pins."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from irisdoor.door.members import open_members
from irisdoor.door.rehearsal import Rehearsal
from irisdoor.gallery import enrolment, home, status
from irisdoor.gallery.people import Edit
from irisdoor.gallery.store import Gallery
from irisdoor.simulate.camera import Lighting, Rig, Subject
from irisdoor.simulate.paper import PHOTO_LAB, Printer
from irisdoor.simulate.sensor import photograph
from irisdoor.simulate.subjects import CutOutPrint, LiveEye, PlasticEye, Print, Recording, Reflex
from irisdoor.simulate.trial import STRANGERS, enrolment_strips, stage_visit

MEMBERS = {"Ada": 1, "Ben": 2, "Cleo": 3}

_RIG = Rig()


@dataclass(frozen=True)
class Scene:
    """One visit, and what the door made of it."""

    visitor: str
    should_open: bool
    person: str | None
    reason: str
    unlock_s: float | None
    picture: NDArray[np.uint8]

    @property
    def opened(self) -> bool:
        """Did the relay's pin go on?"""
        return self.unlock_s is not None

    @property
    def verdict(self) -> str:
        """What happened, in a few words."""
        return f"opens in {self.unlock_s:.1f} s" if self.opened else "stays shut"


def run_demo() -> Iterator[Scene]:
    """Enrol MEMBERS in a temporary home, and let each visitor try the door."""
    with TemporaryDirectory(prefix="irisdoor-demo-") as folder:
        path = Path(folder) / "home"
        with home.create(path, "demo") as gallery:
            for name, identity in MEMBERS.items():
                enrolment.enrol(gallery, Edit(name, consent="demo"), [enrolment_strips(identity)])
            with open_members(path, gallery.config, read_only=True) as members:
                door = Rehearsal(gallery.config, members)
                for visitor, should_open, subject in _visitors(gallery):
                    outcome = stage_visit(door, subject, _RIG)
                    note = outcome.note
                    person = members.view.name(note.person) if note.person else None
                    picture = photograph(subject.view(0, Lighting(left=1)), _RIG.optics, 0)
                    yield Scene(
                        visitor, should_open, person, note.reason, outcome.unlock_s, picture
                    )


def _visitors(gallery: Gallery) -> Iterator[tuple[str, bool, Subject]]:
    rng, ada = np.random.default_rng(3), MEMBERS["Ada"]

    def alive(identity: int) -> LiveEye:
        return LiveEye(identity, rng, Reflex())

    yield "Ada, a member", True, alive(ada)
    yield "Ben, a member", True, alive(MEMBERS["Ben"])
    status.revoke(gallery, "Ben")
    yield "Ben, just revoked", False, alive(MEMBERS["Ben"])
    yield "A stranger", False, alive(STRANGERS)
    yield "A laser print of Ada", False, Print(ada, rng, Printer())
    yield "Her photo, pupil cut out", False, CutOutPrint(ada, alive(STRANGERS), 1.15, PHOTO_LAB)
    yield "A plastic copy of her eye", False, PlasticEye(ada, rng)
    yield "A video of her last visit", False, Recording(ada, rng, _RIG.fps)
