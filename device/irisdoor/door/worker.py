"""The capture worker: the camera and recognition, in a process that may be killed at any moment.

It can lease the lights that face the eye, never the relay, and it writes no log.
"""

import contextlib
import ctypes
import os
import socket
import sys
from collections.abc import Callable
from pathlib import Path

from irisdoor.config.camera import Camera as CameraSettings
from irisdoor.door.capture import Briefing, Returned
from irisdoor.door.events import Faulted, Orders, Report
from irisdoor.door.lamps import Lamps
from irisdoor.door.lending import lend
from irisdoor.errors import IrisdoorError
from irisdoor.hardware.camera import Camera
from irisdoor.hardware.camera_live import open_camera
from irisdoor.hardware.clock import SystemClock
from irisdoor.hardware.guard_link import GuardLink
from irisdoor.hardware.leases import INFRARED
from irisdoor.hardware.link import Link, LinkError, parent_link

# A borrower that has not read its last frame by then has gone.
_BORROWER_TIMEOUT_S = 1.0


class _Controller:
    """The daemon's main process, as the worker sees it."""

    def __init__(self) -> None:
        self.link = parent_link()
        self.borrower: Link | None = None

    def report(self, report: Report | Returned) -> Orders:
        self.link.send(report)
        orders, file = self.link.receive_with_file(Orders)
        if file is not None:
            self.borrower = Link(socket.socket(fileno=file), _BORROWER_TIMEOUT_S)
        return orders


def main(open_camera: Callable[[CameraSettings], Camera] = open_camera) -> None:
    """Serve the process that spawned this one, until either fails."""
    controller = _Controller()
    with contextlib.suppress(LinkError), contextlib.ExitStack() as held:
        briefing, lights = controller.link.receive_with_file(Briefing)
        guard = GuardLink(socket.socket(fileno=lights))
        try:
            camera = held.enter_context(contextlib.closing(open_camera(briefing.config.camera)))
            _work(briefing, camera, guard, controller)
        except IrisdoorError as error:
            guard.close()
            controller.report(Faulted(str(error)))
            if controller.borrower:
                controller.borrower.send(Faulted(str(error)))
    # A thread may be stuck in the camera's driver, and picamera2's exit hook would wait for it.
    os._exit(1)


def _work(briefing: Briefing, camera: Camera, guard: GuardLink, controller: _Controller) -> None:
    # Numba loads these wherever they are installed, and no kernel needs them. None bars an import.
    for unwanted in ("scipy", "cffi"):
        sys.modules.setdefault(unwanted, None)  # type: ignore[arg-type]
    # Imported only once there is a camera, so that retrying a missing one costs little.
    from irisdoor.door.loop import Loop
    from irisdoor.door.members import open_members
    from irisdoor.iris.pipeline import warm_up

    config, clock = briefing.config, SystemClock()
    banks = INFRARED.intersection(config.pins.wired())
    with open_members(Path(briefing.home), config, read_only=False) as members:
        warm_up()
        loop = Loop(camera, guard, clock, config, members, controller.report)
        trim = ctypes.CDLL(None).malloc_trim
        while loop.turn():
            # glibc would keep the room of a visit's frames, and of the gallery's last version.
            trim(0)
            if controller.borrower:
                lend(
                    controller.borrower,
                    camera,
                    Lamps(guard, clock),
                    banks,
                    clock,
                    controller.report,
                )
                controller.borrower.close()
                controller.borrower = None
                controller.report(Returned())


if __name__ == "__main__":
    main()
