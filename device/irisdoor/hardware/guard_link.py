"""Starting the guard process, and taking leases from it."""

import contextlib
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping

import msgspec

from irisdoor.config import Config
from irisdoor.config.door import Door, Pins
from irisdoor.errors import HardwareError
from irisdoor.hardware import outputs_off
from irisdoor.hardware.leases import LEASE_S, Panel
from irisdoor.hardware.link import Link, LinkError, pair, spawn
from irisdoor.hardware.signals import Output

START_S = 30.0
# A guard that is silent for a whole lease can no longer be trusted to end one.
ANSWER_S = LEASE_S


class Setup(msgspec.Struct):
    """The guard's first message. It answers with what is wrong, or with null."""

    door: Door
    pins: Pins
    mock: bool


class Lease(msgspec.Struct, tag=True):
    """Answered with a Panel."""

    pulses: dict[Output, float]


class Admit(msgspec.Struct, tag=True):
    """Comes with the socket of another holder."""

    allowed: frozenset[Output]


class GuardLostError(HardwareError):
    """The guard process is dead or frozen."""


class GuardLink:
    """The `Outputs` of a process other than the guard's."""

    def __init__(self, end: socket.socket) -> None:
        self._link = Link(end, ANSWER_S)

    def lease(self, pulses: Mapping[Output, float]) -> Panel:
        with self._talking():
            self._link.send(Lease(dict(pulses)))
            return self._link.receive(Panel)

    def share(self, allowed: frozenset[Output]) -> socket.socket:
        """A socket through which another process can lease these outputs, and no others."""
        guards, guests = pair()
        with guards, self._talking():
            self._link.send(Admit(allowed), guards.fileno())
        return guests

    def close(self) -> None:
        """Give up every lease at once."""
        self._link.close()

    @contextlib.contextmanager
    def _talking(self) -> Iterator[None]:
        try:
            yield
        except LinkError as error:
            # A late answer must never be taken for the answer to the next request.
            self._link.close()
            raise GuardLostError(f"the guard process has stopped answering ({error})") from error


@contextlib.contextmanager
def running_guard(config: Config, *, mock: bool) -> Iterator[GuardLink]:
    """A guard process. If it does not end well, this process switches the outputs off itself."""
    process, link = spawn([sys.executable, "-P", "-m", "irisdoor.hardware.guard"], START_S)
    try:
        if not mock:
            outputs_off.note_wiring(config.pins)
        try:
            link.send(Setup(config.door, config.pins, mock))
            problem = link.receive(str | None)
        except LinkError as error:
            problem = f"the guard process did not start ({error})"
        if problem:
            raise HardwareError(problem)
        yield GuardLink(link.socket)
    except GuardLostError:
        process.kill()
        raise
    finally:
        link.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(ANSWER_S)
        process.kill()
        if process.wait() != 0 and not mock:
            outputs_off.switch_off(config.pins)
