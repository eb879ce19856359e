"""Pulsing outputs and reading inputs, through the daemon if one runs and without it if not."""

import contextlib
import time
from collections.abc import Generator, Iterator
from pathlib import Path

from irisdoor.config import Config
from irisdoor.door import client
from irisdoor.door.controller import TICK_S, Controller
from irisdoor.door.events import Pulse
from irisdoor.door.journal import Journal
from irisdoor.door.lock import sole_daemon
from irisdoor.door.requests import Status
from irisdoor.errors import RefusedError
from irisdoor.hardware.clock import SystemClock
from irisdoor.hardware.guard_link import running_guard


@contextlib.contextmanager
def _own_controller(home: Path, config: Config, *, mock_gpio: bool) -> Iterator[Controller]:
    """The same guard, policy and log as the daemon's, with no camera."""
    with (
        sole_daemon(home),
        contextlib.closing(Journal(home, config, lambda _: None)) as journal,
        running_guard(config, mock=mock_gpio) as guard,
    ):
        yield Controller(guard, SystemClock(), config, journal.write, lockdown=journal.lockdown)


def pulse(home: Path, config: Config, request: Pulse, *, mock_gpio: bool) -> None:
    """Switch one output on for a moment. It is logged."""
    with contextlib.suppress(client.NotRunningError):
        if not mock_gpio:
            client.ask(home, request)
            return
    with _own_controller(home, config, mock_gpio=mock_gpio) as controller:
        if refusal := controller.ask(request):
            raise RefusedError(refusal)
        end_s = time.monotonic() + request.seconds
        while time.monotonic() < end_s:
            time.sleep(TICK_S)
            controller.tick()


def watch(
    home: Path, config: Config, *, mock_gpio: bool
) -> Generator[dict[str, dict[str, int]], None, None]:
    """The state of the pins, every TICK_S."""
    if not mock_gpio and client.status(home):
        while True:
            yield client.ask(home, Status())["pins"]
            time.sleep(TICK_S)
    with _own_controller(home, config, mock_gpio=mock_gpio) as controller:
        while True:
            yield controller.pins()
            time.sleep(TICK_S)
            controller.tick()
