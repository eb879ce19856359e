"""The daemon's main process: the policy, the inputs, the control socket and the log.

It starts the guard, which owns the pins, and the capture worker, which owns the camera. Nothing
here waits for the camera, the disk or the network.
"""

import contextlib
import os
import select
import signal
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from irisdoor.config import Config
from irisdoor.door.capture import WORKER, Capture
from irisdoor.door.control import ControlSocket
from irisdoor.door.controller import TICK_S, Controller
from irisdoor.door.events import Loan, Note
from irisdoor.door.journal import Echo, Journal
from irisdoor.door.lock import sole_daemon
from irisdoor.door.requests import Answer, Request, Status
from irisdoor.errors import InputError, IrisdoorError
from irisdoor.hardware.clock import SystemClock
from irisdoor.hardware.guard_link import GuardLink, running_guard
from irisdoor.hardware.link import Link
from irisdoor.hardware.notify import notify
from irisdoor.hardware.signals import Input, Output

PING_EVERY_S = 1.0


def serve(
    home: Path,
    config: Config,
    *,
    mock_gpio: bool = False,
    echo: Echo = lambda _: None,
    worker: Sequence[str] = WORKER,
) -> None:
    """Run the door until SIGTERM or SIGINT. Raises HardwareError if the guard is lost."""
    config.liveness.require_lights(config.pins.wired())
    if config.door.start == "button" and Input.START_BUTTON not in config.pins.wired():
        raise InputError('`start = "button"` needs a pin for `start_button` under [pins]')
    with (
        _stop_signals() as stops,
        sole_daemon(home),
        # Bound before the lockdown is read, so that one set meanwhile arrives by either way.
        contextlib.closing(ControlSocket(home)) as control,
        contextlib.closing(Journal(home, config, echo)) as journal,
        running_guard(config, mock=mock_gpio) as guard,
    ):
        journal.write(Note("started", "on mock pins" if mock_gpio else ""))
        try:
            daemon = _Daemon(home, config, guard, journal, worker, mock_gpio=mock_gpio)
            with contextlib.closing(daemon):
                while not stops:
                    daemon.turn(control)
        except IrisdoorError as error:
            journal.write(Note("stopped", str(error)))
            raise
        notify("STOPPING=1")
        journal.write(Note("stopped", stops[0].name))


@contextlib.contextmanager
def _stop_signals() -> Iterator[list[signal.Signals]]:
    """Collect these signals, so that none can fall between a pin and its row in the log."""
    stops: list[signal.Signals] = []
    before = {
        number: signal.signal(number, lambda caught, _: stops.append(signal.Signals(caught)))
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
        if signal.getsignal(number) is not signal.SIG_IGN
    }
    try:
        yield stops
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


class _Daemon:
    def __init__(
        self,
        home: Path,
        config: Config,
        guard: GuardLink,
        journal: Journal,
        worker: Sequence[str],
        *,
        mock_gpio: bool,
    ) -> None:
        self._config = config
        self._journal = journal
        self._mock_gpio = mock_gpio
        self._clock = SystemClock()
        self._started_s = self._tick_s = self._ping_s = self._clock.now()
        self._unlocked = self._announced = False
        self._controller = Controller(
            guard, self._clock, config, journal.write, lockdown=journal.lockdown
        )
        self._capture = Capture(worker, home, config, guard, self._clock, self._controller.report)

    def turn(self, control: ControlSocket) -> None:
        links = [*control.links(), *self._capture.links()]
        ready = select.select(links, [], [], max(self._tick_s - self._clock.now(), 0.0))[0]
        self._capture.attend(ready)
        control.serve(ready, self._answer)
        now_s = self._clock.now()
        if now_s >= self._tick_s:
            self._tick_s = now_s + TICK_S
            self._controller.tick()
        unlocked = Output.RELAY in self._controller.panel.lit
        switched, self._unlocked = unlocked != self._unlocked, unlocked
        if switched:
            self._journal.relay(unlocked)
        if switched or now_s >= self._ping_s or not (self._announced or self._capture.starting):
            self._ping_s = now_s + PING_EVERY_S
            self._announce()

    def close(self) -> None:
        """The guard is stopped next, which ends any opening."""
        self._capture.close()
        if self._unlocked:
            self._journal.relay(False)

    def _answer(self, request: Request, client: Link) -> Answer:
        refusal = None
        if isinstance(request, Loan):
            refusal = self._loan_refusal()
            if refusal is None:
                self._capture.lend(request.actor, client)
        elif not isinstance(request, Status):
            refusal = self._controller.ask(request)
        return Answer(refusal, self._status())

    def _loan_refusal(self) -> str | None:
        state = self._controller.state
        if state.lent:
            return "somebody else is using the camera"
        if self._capture.starting:
            return "the camera is still starting. Try again in a moment"
        return state.fault

    def _announce(self) -> None:
        """The watchdog is pinged while the guard answers: a restart would not mend a camera."""
        state, problems = self._controller.state, self._problems()
        self._announced = not self._capture.starting
        # The worker's own deadline bounds a first start, which compiles every kernel.
        ready = "READY=1" if self._announced else "EXTEND_TIMEOUT_USEC=30000000"
        notify(ready, "WATCHDOG=1", f"STATUS={'; '.join(problems) or self._camera()}")
        if not (mqtt := self._journal.mqtt):
            return
        contact = Input.DOOR_CONTACT in self._config.pins.wired()
        mqtt.health(problems)
        mqtt.state(
            unlocked=self._unlocked,
            is_open=state.ajar_since_s is not None if contact else None,
            alarm=bool(state.alarm or state.tampered),
            lockdown=state.lockdown,
        )

    def _camera(self) -> str:
        state = self._controller.state
        if state.fault:
            return "failed"
        return "starting" if self._capture.starting else "lent" if state.lent else "watching"

    def _problems(self) -> list[str]:
        state = self._controller.state
        problems = [
            state.fault,
            state.alarm and f"the door has been {state.alarm}",
            "the tamper switch is open" if state.tampered else None,
            *state.problems,
            *self._journal.problems(),
        ]
        return [problem for problem in problems if problem]

    def _status(self) -> dict[str, Any]:
        state, now_s, problems = self._controller.state, self._clock.now(), self._problems()
        warnings = [
            "the pins are mock pins, so no lock is driven" if self._mock_gpio else None,
            *self._config.liveness.warnings(),
            self._journal.mqtt.problem if self._journal.mqtt else None,
        ]
        return {
            "pid": os.getpid(),
            "uptime_s": round(now_s - self._started_s, 1),
            "healthy": not problems,
            "problems": problems,
            "warnings": [warning for warning in warnings if warning],
            "camera": self._camera(),
            "worker_starts": self._capture.starts,
            "unlocked": state.opening is not None,
            "unlocked_for_s": round(state.opening.until_s - now_s, 1) if state.opening else 0,
            "lockdown": state.lockdown,
            "lost_log_rows": self._journal.lost_rows,
            "pins": self._controller.pins(),
        }
