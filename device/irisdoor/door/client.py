"""Talking to the running daemon. Cheap to import."""

import contextlib
import os
import socket
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from irisdoor.door.events import Faulted, Loan
from irisdoor.door.requests import Answer, Request, Shoot, Shot, Status, socket_address
from irisdoor.errors import HardwareError, RefusedError, StorageError
from irisdoor.gallery.log import actor
from irisdoor.hardware.leases import INFRARED
from irisdoor.hardware.link import Link, LinkError
from irisdoor.hardware.signals import Output

if TYPE_CHECKING:
    from irisdoor.hardware.camera import Frame

# Longer than a camera's deadline, and than a spent illuminator's rest.
TIMEOUT_S = 10.0


class NotRunningError(RefusedError):
    """No daemon serves this home."""


@contextlib.contextmanager
def _connected(home: Path) -> Iterator[Link]:
    link = Link(socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET), TIMEOUT_S)
    with contextlib.closing(link):
        try:
            with socket_address(home) as address:
                link.socket.connect(address)
        except (FileNotFoundError, ConnectionRefusedError):
            raise NotRunningError(
                f"the door is not running ({home}). Start it with `sudo systemctl start irisdoor`"
                " or `irisdoor run`"
            ) from None
        except BlockingIOError:
            raise HardwareError("the daemon is not answering") from None
        except OSError as error:
            raise StorageError(f"{home}: {error.strerror}") from error
        yield link


def _exchange(link: Link, request: Request) -> dict[str, Any]:
    try:
        link.send(request)
        answer: Answer = link.receive(Answer)
    except LinkError as error:
        raise HardwareError(f"the daemon is not answering ({error})") from error
    if answer.refusal:
        raise RefusedError(answer.refusal)
    return answer.status


def ask(home: Path, request: Request) -> dict[str, Any]:
    """Have the daemon do this. Returns its status afterwards, or raises RefusedError."""
    with _connected(home) as link:
        return _exchange(link, request)


def status(home: Path) -> dict[str, Any] | None:
    """The daemon's status, or None if none runs."""
    try:
        return ask(home, Status())
    except NotRunningError:
        return None


class BorrowedCamera:
    """The daemon's camera, with both infrared banks lit for each frame."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._advice: str | None = None
        self._banks = INFRARED

    def guide(self, advice: str | None) -> None:
        """Show this advice on the door's status lights, from the next frame on."""
        self._advice = advice and str(advice)

    def light(self, banks: frozenset[Output]) -> None:
        """Light only these infrared banks, from the next frame on."""
        self._banks = banks

    def glance(self) -> "Frame":
        return self._shoot(small=True)

    def capture(self) -> "Frame":
        return self._shoot(small=False)

    def close(self) -> None:
        self._link.close()

    def _shoot(self, *, small: bool) -> "Frame":
        import numpy as np

        from irisdoor.hardware.camera import Frame

        try:
            self._link.send(Shoot(small, self._banks, self._advice))
            shot, file = self._link.receive_with_file(Shot | Faulted)
        except LinkError as error:
            raise HardwareError(
                f"the door has taken its camera back ({error}). See `irisdoor status`"
            ) from error
        if file is None:
            raise HardwareError(shot.reason)
        with os.fdopen(file, "rb") as pixels:
            pixels.seek(0)
            image = np.fromfile(pixels, np.uint8).reshape(shot.shape)
        return Frame(image, shot.start_s, shot.exposure_s, shot.readout_s, shot.scale)


@contextlib.contextmanager
def borrow_camera(home: Path) -> Iterator[BorrowedCamera]:
    """The running daemon's camera. No eye opens the door until it is given back."""
    with _connected(home) as link:
        _exchange(link, Loan(actor(), on=True))
        yield BorrowedCamera(link)
