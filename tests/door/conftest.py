import contextlib
import itertools
import json
import os
import select
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import irisdoor
from irisdoor.config.door import Pins
from irisdoor.door import client
from irisdoor.gallery import audit, home
from irisdoor.gallery.store import Gallery

STANDINS = Path(__file__).with_name("standins")
GPIO = Pins(exit_button=5, start_button=6, door_contact=13, tamper=16).wired()


def _enrol(folder, name, identity, **rights):
    from irisdoor.gallery import enrolment, people
    from irisdoor.iris.pipeline import find_eyes
    from irisdoor.simulate.eyes import random_pose, render_eye

    rng = np.random.default_rng(identity)
    strips = [find_eyes(render_eye(identity, random_pose(rng)).image)[0].strip for _ in range(3)]
    with Gallery(folder) as gallery:
        return enrolment.enrol(gallery, people.Edit(name, consent="test", **rights), [strips])


@pytest.fixture
def door_home(tmp_path):
    home.create(tmp_path / "home", "front").close()
    return tmp_path / "home"


@pytest.fixture
def enrol_rendered(door_home):
    """(name, identity, **rights) -> Person, in `door_home`."""
    return lambda *args, **rights: _enrol(door_home, *args, **rights)


class ProcessRig:
    """The real daemon's processes, on the recording lgpio of standins/."""

    def __init__(self, door_home, folder):
        self.home, self.folder, self.daemon = door_home, folder, None
        self._children = set()
        folder.mkdir()
        self.env = os.environ | {
            "PYTHONPATH": os.pathsep.join([str(STANDINS), str(Path(irisdoor.__file__).parents[1])]),
            "GPIO_FOLDER": str(folder),
            "RUNTIME_DIRECTORY": str(folder),
            "IRISDOOR_HOME": str(door_home),
        }
        self.set_chips({0: "pinctrl-rp1"})
        self.configure()
        self.show("empty")
        (folder / "levels").touch()
        self.ground("door_contact")
        self.ground("tamper")

    def set_chips(self, labels):
        (self.folder / "chips.json").write_text(json.dumps(labels))

    def configure(self, active_high=True, door=""):
        self._active_high = active_high
        pins = "\n".join(f"{name} = {gpio}" for name, gpio in GPIO.items())
        (self.home / "door.toml").write_text(
            f"[pins]\n{pins}\nrelay_active_high = {json.dumps(active_high)}\n[door]\n{door}\n"
            '[liveness]\nwithout = ["glint", "pupil", "print"]\n'
        )

    def show(self, scene):
        (self.folder / "next").write_text(str(scene))
        (self.folder / "next").replace(self.folder / "scene")

    def ground(self, name, grounded=True):
        wire = self.folder / f"grounded-{GPIO[name]}"
        wire.touch() if grounded else wire.unlink()

    def start(self, worker="busy_worker", wait=True):
        command = [sys.executable, "-m", "daemon_main", self.home, worker]
        with (self.folder / "errors").open("w") as errors:
            self.daemon = subprocess.Popen(command, env=self.env, stderr=errors)
        if wait:
            self.until(lambda: (client.status(self.home) or {}).get("camera") == "watching")

    def stop(self, number=signal.SIGTERM):
        """As systemd does: signal the main process, then kill whatever is left."""
        self._note_children()
        self.daemon.send_signal(number)
        self.daemon.wait(30)
        self.kill_all()

    def kill_all(self):
        self._note_children()
        if self.daemon:
            self.daemon.kill()
            self.daemon.wait()
        while self._children:
            child = self._children.pop()
            with contextlib.suppress(ProcessLookupError):
                signal.pidfd_send_signal(child, signal.SIGKILL)
            select.select([child], [], [], 30)
            os.close(child)

    def _note_children(self):
        """The daemon's children by command line. A pidfd outlives the reuse of a number."""
        found = {}
        if self.daemon and self.daemon.poll() is None:
            pid = self.daemon.pid
            for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
                with contextlib.suppress(OSError):
                    self._children.add(os.pidfd_open(int(child)))
                    found[Path(f"/proc/{child}/cmdline").read_text()] = int(child)
        return found

    def child(self, name):
        return next(pid for command, pid in self._note_children().items() if name in command)

    def outputs_off(self):
        command = [sys.executable, "-m", "irisdoor.hardware.outputs_off", self.home]
        return subprocess.run(command, env=self.env)

    def until(self, condition, timeout_s=120):
        deadline_s = time.monotonic() + timeout_s
        while not (result := condition()):
            assert time.monotonic() < deadline_s, f"timed out\n{self.errors()}"
            time.sleep(0.05)
        return result

    def errors(self):
        return (self.folder / "errors").read_text()

    def levels(self, output):
        rows = map(str.split, (self.folder / "levels").read_text().splitlines())
        return [(float(at_s), level) for at_s, gpio, level in rows if int(gpio) == GPIO[output]]

    def _off_level(self, output):
        return "1" if output == "relay" and not self._active_high else "0"

    def is_on(self, output):
        return self.levels(output)[-1][1] != self._off_level(output)

    def off_since(self, output):
        """When the output went off for the last time, or None if it is on."""
        off = self._off_level(output)
        last = list(itertools.takewhile(lambda row: row[1] == off, reversed(self.levels(output))))
        return last[-1][0] if last else None

    def openings(self):
        return sum(level != self._off_level("relay") for _, level in self.levels("relay"))

    def last_lease_s(self, pid, before_s):
        times_s = map(float, (self.folder / f"leases-{pid}").read_text().split())
        return max(at_s for at_s in times_s if at_s < before_s)

    def log(self):
        with Gallery(self.home) as gallery:
            return list(audit.read(gallery, audit.Query()))

    def events(self):
        return [entry.event for entry in self.log()]


@pytest.fixture
def rig(door_home, tmp_path):
    rig = ProcessRig(door_home, tmp_path / "gpio")
    yield rig
    rig.kill_all()
