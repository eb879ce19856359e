"""A month at a door in a minute or two, with faults: `python -m irisdoor.simulate.month`.

The loop, the policy, the guard's rules, the rights and the SQLite log are the real ones. What
each visit's frames show is scripted, because 50,000 rendered visits would take hours.
"""

import contextlib
import gc
import resource
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np

from irisdoor.config import Config
from irisdoor.config.door import Door, Pins
from irisdoor.door import events
from irisdoor.door.attempt import Attempt, Guidance, Identified, Refused, Retries
from irisdoor.door.members import GalleryMembers
from irisdoor.door.rehearsal import Rehearsal
from irisdoor.errors import HardwareError, StorageError
from irisdoor.gallery import enrolment, home, log, people, status
from irisdoor.gallery.store import Gallery
from irisdoor.gallery.view import View
from irisdoor.gallery.writer import LogWriter
from irisdoor.hardware.camera import Frame
from irisdoor.hardware.signals import Input, Output
from irisdoor.iris.matcher import Matcher
from irisdoor.iris.pipeline import find_eyes
from irisdoor.simulate.eyes import render_eye

VISITS = 50_000
SECONDS_A_VISIT = 30 * 24 * 3600 / VISITS
_CONFIG = Config(door=Door(lock="maglock"), pins=Pins(exit_button=5, door_contact=6))
_OPENINGS = ("granted", "exit", "unlock", "hold-open")
_NAMES = ("Ada", "Ben", "Cleo", "Dev")
_BLANK = np.zeros((2, 2), np.uint8)


@dataclass(frozen=True)
class Month:
    """What happened. A sound month has no `wrong`, `disagreements` or `lost_rows`."""

    days: float
    scenes: Counter[str]
    rows: int
    openings: int
    wrong: int
    disagreements: int
    lost_rows: int
    memory_mb: tuple[float, float]
    objects: tuple[int, int]


class _Script(Attempt):
    """A visit whose second frame gives a set outcome, or a fault."""

    def __init__(self, outcome: Callable[[], Identified | Refused]) -> None:
        super().__init__(_CONFIG.liveness, Retries())
        self._outcome, self._frames = outcome, 0

    def see(self, frame: Frame, matcher: Matcher) -> Guidance | Identified | Refused:
        self._frames += 1
        return self._outcome() if self._frames > 1 else Guidance(None, eye_seen=True)


class _Site(GalleryMembers):
    """The door, its camera, and the things that befall it. Each returns whether it should open."""

    def __init__(self, gallery: Gallery, write: Callable[[events.Note], None], rng: Random) -> None:
        super().__init__(View(gallery), _CONFIG)
        self.door = Rehearsal(_CONFIG, self, write)
        self._loop = self.door.loop(self)
        self._rng = rng
        self._outcome: Callable[[], Identified | Refused] = self._member

    def attempt(self) -> Attempt:
        return _Script(self._outcome)

    def capture(self) -> Frame:
        self.door.clock.sleep(0.07)
        return Frame(_BLANK, self.door.clock.now() - 0.07, 0.01, 0.0)

    glance = capture

    def close(self) -> None:
        pass

    def _member(self, name: str | None = None) -> Identified:
        name = name or self._rng.choice(_NAMES)
        return Identified(next(id for id, p in self.view.people.items() if p.name == name), 0.2)

    def _visit(self, outcome: Callable[[], Identified | Refused]) -> None:
        self._outcome = outcome
        self._loop.visit()

    def _raise(self, error: Exception) -> Refused:
        raise error

    def member(self) -> bool:
        self._visit(self._member)
        return True

    def stranger(self) -> bool:
        self._visit(lambda: Refused("unknown"))
        return False

    def spoof(self) -> bool:
        self._visit(lambda: Refused("print", self._member().person, spoof=True))
        return False

    def suspended(self) -> bool:
        status.suspend(self.view.gallery, _NAMES[0])
        self._visit(lambda: self._member(_NAMES[0]))
        status.resume(self.view.gallery, _NAMES[0])
        return False

    def lockdown(self) -> bool:
        self.door.controller.ask(events.Lockdown("admin", on=True))
        self.member()
        self.door.controller.ask(events.Unlock("admin"))
        self.door.controller.ask(events.Lockdown("admin", on=False))
        return False

    def exit(self) -> bool:
        for pressed in (True, False):
            self.door.guard.drive(Input.EXIT_BUTTON, pressed)
        self.door.controller.tick()
        return True

    def hold_open(self) -> bool:
        self.door.controller.ask(events.HoldOpen("admin", 20))
        return self.exit()

    def forced(self) -> bool:
        for is_open in (True, False):
            self.door.guard.drive(Input.DOOR_CONTACT, is_open)
            self.door.controller.tick()
        return False

    def camera_fault(self) -> bool:
        with contextlib.suppress(HardwareError):
            self._visit(lambda: self._raise(HardwareError("no frame")))
        self.door.controller.report(events.Faulted("no frame"))
        self._loop = self.door.loop(self)
        self.door.controller.report(events.Watching())
        return False

    def gallery_fault(self) -> bool:
        self._visit(lambda: self._raise(StorageError("unreadable")))
        return False

    def frozen_worker(self) -> bool:
        def late() -> Identified:
            self.door.clock.sleep(self._rng.uniform(2, 20))
            return self._member()

        self._visit(late)
        return False

    def frozen_daemon(self) -> bool:
        self.member()
        self.door.clock.sleep(self._rng.uniform(1, 10))
        return True

    def killed_daemon(self) -> bool:
        self.member()
        self.door.clock.sleep(self._rng.uniform(0, 1))
        self.door.restart()
        self._loop = self.door.loop(self)
        return True


_VISITS = {
    _Site.member: 160,
    _Site.stranger: 20,
    _Site.spoof: 4,
    _Site.suspended: 1,
    _Site.lockdown: 2,
    _Site.camera_fault: 4,
    _Site.gallery_fault: 2,
    _Site.frozen_worker: 3,
    _Site.frozen_daemon: 2,
    _Site.killed_daemon: 2,
}
_BETWEEN_VISITS = {_Site.exit: 20, _Site.hold_open: 1, _Site.forced: 1, None: 178}


class _RelayRecord:
    """When the pin rose and fell, in memory that is taken before the month starts."""

    def __init__(self, visits: int) -> None:
        self.times_s = np.full(4 * visits, np.inf)
        self.changes = 0

    def watch(self, time_s: float, output: Output, _on: bool) -> None:
        if output is Output.RELAY:
            self.times_s[self.changes] = time_s
            self.changes += 1

    def disagreements(self, rows: list[tuple[float, str]]) -> int:
        """Rises with no opening in the log, and openings in the log with the pin off."""
        logged_s = np.array([time_s for time_s, event in rows if event in _OPENINGS])
        rises_s = self.times_s[: self.changes : 2]
        pin_on = np.searchsorted(self.times_s, logged_s, side="right") % 2 == 1
        return int(np.sum(~np.isin(rises_s, logged_s)) + np.sum(~pin_on))


def _memory() -> tuple[float, int]:
    gc.collect()
    resident_pages = int(Path("/proc/self/statm").read_text().split()[1])
    return resident_pages * resource.getpagesize() / 1e6, sys.getallocatedblocks()


def live_a_month(folder: Path, visits: int = VISITS, seed: int = 0) -> Month:
    """Make a home in this folder, and run it. Memory is read after a fifth and at the end."""
    rng, relay, scenes, wrong = Random(seed), _RelayRecord(visits), Counter[str](), 0
    began = time.time() - visits * SECONDS_A_VISIT
    with home.create(folder, "front") as gallery:
        for identity, name in enumerate(_NAMES):
            strip = find_eyes(render_eye(identity).image)[0].strip
            enrolment.enrol(gallery, people.Edit(name, consent="simulated"), [[strip]])

        def write(note: events.Note) -> None:
            at = began + site.door.clock.now()
            writer.record(log.Event(note.event, note.person, note.reason, note.actor, time=at))

        with LogWriter(folder) as writer:
            site = _Site(gallery, write, rng)
            site.door.guard.watchers.append(lambda at_s, *pin: relay.watch(began + at_s, *pin))
            for visit in range(visits):
                for table in (_VISITS, _BETWEEN_VISITS):
                    if scene := rng.choices(list(table), list(table.values()))[0]:
                        before, should_open = relay.changes, scene(site)
                        site.door.settle()
                        site.door.clock.sleep(3)
                        wrong += relay.changes - before != 2 * should_open
                        wrong += bool(site.door.guard.lit())
                        scenes[scene.__name__] += 1
                site.door.clock.sleep((visit + 1) * SECONDS_A_VISIT - site.door.clock.now())
                if visit == visits // 5:
                    early = _memory()
        late = _memory()
        rows = [(row.time, row.event) for page in log.since(gallery, {}) for row in page]
    unlogged = abs(visits - sum(event in ("granted", "denied") for _, event in rows))
    return Month(
        days=site.door.clock.now() / (24 * 3600),
        scenes=scenes,
        rows=len(rows),
        openings=relay.changes // 2,
        wrong=wrong,
        disagreements=relay.disagreements(rows) + unlogged,
        lost_rows=writer.lost,
        memory_mb=(early[0], late[0]),
        objects=(early[1], late[1]),
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for key, value in vars(live_a_month(Path(scratch))).items():
            print(f"{key}: {value}")
