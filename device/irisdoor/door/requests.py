"""What travels over the control socket."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from irisdoor.door.events import HoldOpen, Loan, Lockdown, Pulse, Unlock
from irisdoor.hardware.signals import Output

SOCKET_NAME = "control.sock"


class Status(msgspec.Struct, tag=True):
    """Asks how the door is."""


Request = Status | Pulse | Unlock | HoldOpen | Lockdown | Loan


class Answer(msgspec.Struct):
    """Why a request was refused, if it was, and how the door is after it."""

    refusal: str | None
    status: dict[str, Any]


class Shoot(msgspec.Struct):
    """Asks a borrowed camera for a frame, and says what the status lights should advise."""

    small: bool
    banks: frozenset[Output]
    advice: str | None


class Shot(msgspec.Struct, tag=True):
    """A Frame, whose pixels come with it as a file in memory."""

    shape: tuple[int, int]
    start_s: float
    exposure_s: float
    readout_s: float
    scale: float


@contextlib.contextmanager
def socket_address(home: Path) -> Iterator[str]:
    """The control socket, by a name that fits in 108 bytes however deep the home lies."""
    folder = os.open(home, os.O_PATH | os.O_DIRECTORY)
    try:
        yield f"/proc/self/fd/{folder}/{SOCKET_NAME}"
    finally:
        os.close(folder)
