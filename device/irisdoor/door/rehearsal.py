"""The whole door in one process, on mock pins and simulated time."""

from collections.abc import Callable

from irisdoor.config import Config
from irisdoor.door.controller import Controller
from irisdoor.door.events import Note
from irisdoor.door.loop import Loop, Members
from irisdoor.hardware.camera import Camera
from irisdoor.hardware.clock import SimulatedClock
from irisdoor.hardware.leases import EYE_LIGHTS, LEASE_S
from irisdoor.hardware.mock_guard import MockGuard
from irisdoor.hardware.signals import Output


class Rehearsal:
    """The daemon's loop, policy and caps. Rows for the log go to `write`, and nowhere else."""

    def __init__(
        self,
        config: Config,
        members: Members,
        write: Callable[[Note], None] = lambda _: None,
    ) -> None:
        self._config = config
        self._members = members
        self._write = write
        self._outcome = Note("denied")
        self.clock = SimulatedClock()
        self.guard = MockGuard(config, self.clock)
        self._lights = self.guard.admit(EYE_LIGHTS)
        self._outputs = self.guard.admit(list(Output))
        self.controller = Controller(self._outputs, self.clock, config, self._note)

    def restart(self) -> None:
        """Kill the daemon and start it again."""
        self.guard.dismiss(self._outputs)
        self._outputs = self.guard.admit(list(Output))
        lockdown = self.controller.state.lockdown
        self.controller = Controller(
            self._outputs, self.clock, self._config, self._note, lockdown=lockdown
        )

    def loop(self, camera: Camera) -> Loop:
        """The real loop on this camera."""
        report = self.controller.report
        return Loop(camera, self._lights, self.clock, self._config, self._members, report)

    def visit(self, camera: Camera) -> Note:
        """One visit and its row in the log. The door has settled by the time this returns."""
        self.loop(camera).visit()
        self.settle()
        return self._outcome

    def watch(self, camera: Camera) -> None:
        """Wait for people and judge them, until the camera's recording ends."""
        loop = self.loop(camera)
        while loop.turn():
            pass
        self.settle()

    def settle(self) -> None:
        """Let time pass until the relay has closed and any back-off has ended."""
        while self.controller.state.opening or self.clock.now() < self.controller.state.ready_s:
            self.clock.sleep(LEASE_S / 2)
            self.controller.tick()

    def _note(self, note: Note) -> None:
        if note.event in ("granted", "denied"):
            self._outcome = note
        self._write(note)
