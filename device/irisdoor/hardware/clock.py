"""The door's monotonic time, real or simulated. No timer uses the time of day."""

import math
import time
from collections.abc import Callable
from typing import Protocol


class Clock(Protocol):
    """Seconds from an arbitrary start."""

    def now(self) -> float: ...

    def sleep(self, seconds: float) -> None:
        """Wait. Zero or less returns at once."""


class SystemClock:
    """CLOCK_MONOTONIC, which all processes and the camera's timestamps share."""

    def now(self) -> float:
        return time.monotonic()

    def sleep(self, seconds: float) -> None:
        time.sleep(max(seconds, 0.0))


class SimulatedClock:
    """Time that passes only in `sleep`, and at once."""

    def __init__(self, start_s: float = 0.0) -> None:
        self._now_s = start_s
        self._timers: list[Callable[[], float]] = []

    def now(self) -> float:
        return self._now_s

    def drive(self, timer: Callable[[], float]) -> None:
        """Run `timer` as time passes. It does what is due, and returns when it is next due."""
        self._timers.append(timer)

    def sleep(self, seconds: float) -> None:
        end_s = self._now_s + max(seconds, 0.0)
        while (due_s := min((timer() for timer in self._timers), default=math.inf)) <= end_s:
            self._now_s = due_s
        self._now_s = end_s
