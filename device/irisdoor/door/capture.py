"""Keeps one capture worker running. The guard and the controller outlive any number of them."""

import contextlib
import math
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec

from irisdoor.config import Config
from irisdoor.door.events import Denied, Faulted, Guiding, Loan, Orders, Report, Watching
from irisdoor.hardware.clock import Clock
from irisdoor.hardware.guard_link import GuardLink
from irisdoor.hardware.leases import EYE_LIGHTS
from irisdoor.hardware.link import Link, spawn

WORKER = (sys.executable, "-P", "-m", "irisdoor.door.worker")
# A first start may compile every kernel, and derive every template again, on a Pi 4.
START_S = 900.0
UNHEALTHY_AFTER_S = 5.0
# Long enough for a Pi 4 to load a large gallery again after a sync.
KILLED_AFTER_S = 30.0
# The wait after the first, second, ... failure in a row.
RESTART_AFTER_S = (0.5, 2.0, 5.0, 15.0)
# A worker that has lived this long starts the count of failures afresh.
SETTLED_S = 60.0


class Briefing(msgspec.Struct):
    """The worker's first message. It comes with its socket to the guard."""

    home: str
    config: Config


class Returned(msgspec.Struct, tag=True):
    """The borrower of the camera has gone."""


class Capture:
    """`tell` is given the worker's reports, its failures, and the end of each loan."""

    def __init__(
        self,
        command: Sequence[str],
        home: Path,
        config: Config,
        guard: GuardLink,
        clock: Clock,
        tell: Callable[[Report | Loan], Orders],
    ) -> None:
        self._command = command
        self._briefing = Briefing(str(home.absolute()), config)
        self._guard = guard
        self._clock = clock
        self._tell = tell
        self._link: Link | None = None
        self._due_s = self._started_s = -math.inf
        self._heard_s: float | None = None
        self._failures = 0
        self._visiting = False
        self._last_words: str | None = None
        self._borrower: str | None = None
        self._unsent_loan: Link | None = None
        self.process: subprocess.Popen[bytes] | None = None
        self.starts = 0

    @property
    def starting(self) -> bool:
        """Has the first worker still neither reported nor failed?"""
        return self._heard_s is None and self.starts <= 1 and self._failures == 0

    def links(self) -> list[Link]:
        """What to wait on."""
        return [self._link] if self._link else []

    def lend(self, actor: str, client: Link) -> None:
        """Hand this client's connection to the worker, with its next orders."""
        self._borrower, self._unsent_loan = actor, Link(client.socket.dup(), timeout_s=0)
        self._tell(Loan(actor, on=True))

    def attend(self, ready: Sequence[Link]) -> None:
        """Hear the worker, or replace it if it is gone or silent."""
        now_s = self._clock.now()
        try:
            if self._link is None:
                # A worker that is stuck in the kernel still holds the camera: wait for its end.
                if now_s >= self._due_s and (not self.process or self.process.poll() is not None):
                    self._start()
            elif self._link in ready:
                self._hear(self._link)
            elif now_s >= self._due_s:
                self._lose("the capture worker is frozen")
            elif self._heard_s is not None and now_s - self._heard_s > UNHEALTHY_AFTER_S:
                self._tell(Faulted("the capture worker is not answering"))
        except OSError:
            self._lose(self._last_words or "the capture worker has died")

    def close(self) -> None:
        """Stop the worker. It holds nothing that needs saving."""
        if self._link:
            self._link.close()
            self._link = None
        if self.process:
            self.process.kill()
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(0.1)

    def _start(self) -> None:
        self._started_s, self._heard_s = self._clock.now(), None
        self._due_s = self._started_s + START_S
        self.starts += 1
        self._last_words = None
        self.process, self._link = spawn(self._command, timeout_s=0)
        with self._guard.share(EYE_LIGHTS) as lights:
            self._link.send(self._briefing, lights.fileno())

    def _hear(self, link: Link) -> None:
        message = link.receive(Report | Returned)
        self._heard_s = self._clock.now()
        self._due_s = self._heard_s + KILLED_AFTER_S
        if isinstance(message, Returned):
            self._end_loan()
            message = Watching()
        elif self._borrower is None or self._unsent_loan:
            self._visiting = isinstance(message, Guiding)
        self._last_words = message.reason if isinstance(message, Faulted) else None
        orders = self._tell(message)
        if self._unsent_loan and not self._last_words:
            with contextlib.closing(self._unsent_loan) as loan:
                self._unsent_loan = None
                link.send(orders, loan.fileno())
        else:
            link.send(orders)

    def _lose(self, reason: str) -> None:
        self.close()
        if self._visiting:
            self._visiting = False
            self._tell(Denied(reason))
        self._end_loan()
        self._tell(Faulted(reason))
        now_s = self._clock.now()
        earlier = self._failures if now_s - self._started_s < SETTLED_S else 0
        self._failures = min(earlier + 1, len(RESTART_AFTER_S))
        self._due_s = now_s + RESTART_AFTER_S[self._failures - 1]

    def _end_loan(self) -> None:
        if self._unsent_loan:
            self._unsent_loan.close()
        if self._borrower is not None:
            self._tell(Loan(self._borrower, on=False))
        self._borrower = self._unsent_loan = None
