"""The worker's side of a loan: lit frames for `aim` and enrolment, and no matching."""

import contextlib
import os
import select
from collections.abc import Callable

from irisdoor.door.events import Guiding, Orders, Report, Watching
from irisdoor.door.lamps import DARK, Lamps
from irisdoor.door.requests import Shoot, Shot
from irisdoor.errors import HardwareError
from irisdoor.hardware.camera import Camera, Frame
from irisdoor.hardware.clock import Clock
from irisdoor.hardware.leases import LEASE_S
from irisdoor.hardware.link import Link, LinkError
from irisdoor.hardware.signals import Output

# A borrower that is stopped or has lost its terminal must not keep members out.
SILENCE_S = 30.0
_PAUSE_S = LEASE_S / 4


def lend(
    client: Link,
    camera: Camera,
    lamps: Lamps,
    banks: frozenset[Output],
    clock: Clock,
    report: Callable[[Report], Orders],
) -> None:
    """Serve frames until the client leaves or falls silent."""
    heard_s = clock.now()
    while clock.now() - heard_s < SILENCE_S:
        if not select.select([client], [], [], _PAUSE_S)[0]:
            lamps.show(DARK)
            report(Watching())
            continue
        try:
            request: Shoot = client.receive(Shoot)
        except LinkError:
            return
        report(Guiding(request.advice))
        # Once the banks have used up their duty, wait for them: a dark frame would mislead.
        while not (frame := _lit_frame(camera, lamps, banks & request.banks, small=request.small)):
            lamps.show(DARK)
            clock.sleep(_PAUSE_S)
            report(Guiding(request.advice))
        with contextlib.suppress(LinkError):
            _send(client, frame)
        heard_s = clock.now()


def _lit_frame(
    camera: Camera, lamps: Lamps, banks: frozenset[Output], *, small: bool
) -> Frame | None:
    if lamps.show(banks)[-1].lit != banks:
        return None
    frame = lamps.expose(banks, camera.glance if small else camera.capture)
    if frame is None:
        raise HardwareError("the camera has stopped")
    return frame if all(switch.lit == banks for switch in lamps.show(banks)) else None


def _send(client: Link, frame: Frame) -> None:
    height, width = frame.image.shape
    shot = Shot((height, width), frame.start_s, frame.exposure_s, frame.readout_s, frame.scale)
    with os.fdopen(os.memfd_create("frame"), "wb") as pixels:
        frame.image.tofile(pixels)
        client.send(shot, pixels.fileno())
