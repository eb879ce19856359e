"""The lights that face the eye, and frames taken by them."""

import math
from collections.abc import Callable

from irisdoor.errors import HardwareError
from irisdoor.hardware.camera import Frame
from irisdoor.hardware.clock import Clock
from irisdoor.hardware.leases import EYE_LIGHTS, LEASE_S, Outputs, Switch
from irisdoor.hardware.signals import Output

DARK = frozenset[Output]()
# More frames than a camera can have in flight.
_QUEUED_FRAMES = 16


class Lamps:
    """Remembers when the lights last changed, so that frames can be tied to them."""

    def __init__(self, outputs: Outputs, clock: Clock) -> None:
        self._outputs = outputs
        self._clock = clock
        self._changed_s = -math.inf

    def show(self, wanted: frozenset[Output]) -> list[Switch]:
        """Light just these. Returns what the guard did since the last call, ending with now."""
        panel = self._outputs.lease({light: LEASE_S * (light in wanted) for light in EYE_LIGHTS})
        if panel.switches:
            self._changed_s = panel.switches[-1].latest_s
            return panel.switches
        now_s = self._clock.now()
        return [Switch(panel.lit, now_s, now_s)]

    def expose(self, wanted: frozenset[Output], take: Callable[[], Frame | None]) -> Frame | None:
        """A frame whose exposure began after the lights were set. They are left as set."""
        self.show(wanted)
        for _ in range(_QUEUED_FRAMES):
            frame = take()
            if frame is None or frame.start_s >= self._changed_s:
                return frame
        raise HardwareError("the camera gives only old frames")
