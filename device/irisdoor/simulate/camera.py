"""A rolling-shutter camera that films a simulated subject under the door's real light pins."""

import math
from dataclasses import dataclass
from typing import Protocol

from irisdoor.hardware.camera import Frame, shrink
from irisdoor.hardware.clock import Clock
from irisdoor.hardware.signals import Output
from irisdoor.iris.geometry import Floats
from irisdoor.simulate.pose import AT_REST, Optics
from irisdoor.simulate.sensor import photograph

FRAME_SHAPE = (240, 320)
_WINDOW_SHARE = 0.1  # of the sensor's rows, that the frame shows
_READOUT_SHARE = 0.95  # of a frame period, that reading the whole sensor takes


@dataclass(frozen=True)
class Lighting:
    """What fell on the subject during one exposure. 1 is one bank, lit throughout."""

    left: float = 0.0
    right: float = 0.0
    ambient: float = 0.0
    pulses: tuple[tuple[float, float], ...] = ()  # when the visible light has been on, so far

    @property
    def level(self) -> float:
        """How bright matt surfaces are."""
        return self.ambient + 0.85 * math.sqrt(self.left + self.right)


class Subject(Protocol):
    """Whatever stands before the door."""

    def view(self, time_s: float, lighting: Lighting) -> Floats:
        """The light that it sends to the camera, in FRAME_SHAPE."""


@dataclass(frozen=True)
class Rig:
    """The camera, the computer behind it, and the light."""

    fps: float = 14.35
    exposure_s: float = 0.01
    eye_height: float = 0.45  # where on the sensor the frame is, from the top
    pipeline_s: float = 0.02  # from the last row to the frame's arrival
    work_s: float = 0.02  # that the door spends on a frame
    left: float = 1.0  # how strongly the camera sees each bank
    right: float = 1.0
    ambient: float = 0.04
    optics: Optics = AT_REST.optics


class SimulatedCamera:
    """Runs freely, so the frame that follows a switch was often exposed before it.

    Add `on_pin` to the guard's watchers. The subject's time starts when the camera is made.
    """

    def __init__(self, subject: Subject, clock: Clock, rig: Rig) -> None:
        self._subject, self._clock, self._rig = subject, clock, rig
        self._zero_s = clock.now()
        self._number = -1
        self._lit: dict[Output, list[tuple[float, float]]] = {output: [] for output in Output}

    def on_pin(self, time_s: float, output: Output, on: bool) -> None:
        """Note that a pin was written."""
        spans, time_s = self._lit[output], time_s - self._zero_s
        was_on = bool(spans) and spans[-1][1] == math.inf
        if on and not was_on:
            spans.append((time_s, math.inf))
        elif was_on and not on:
            spans[-1] = (spans[-1][0], time_s)

    def glance(self) -> Frame:
        return shrink(self.capture())

    def capture(self) -> Frame:
        """The newest frame that has arrived and is not yet taken."""
        rig, now_s = self._rig, self._clock.now() - self._zero_s
        readout_s = _READOUT_SHARE / rig.fps
        delay_s = rig.exposure_s + readout_s + rig.pipeline_s
        self._number = max(self._number + 1, math.floor((now_s - delay_s) * rig.fps))
        self._clock.sleep(self._number / rig.fps + delay_s - now_s)
        top_s = self._number / rig.fps + readout_s * rig.eye_height
        middle_s = top_s + readout_s * _WINDOW_SHARE / 2
        lighting = Lighting(
            rig.left * self._share(Output.IR_LEFT, middle_s),
            rig.right * self._share(Output.IR_RIGHT, middle_s),
            rig.ambient,
            tuple(self._lit[Output.VISIBLE]),
        )
        seed = int(1000 * (self._zero_s + top_s))
        image = photograph(self._subject.view(middle_s, lighting), rig.optics, seed)
        self._clock.sleep(rig.work_s)
        return Frame(image, self._zero_s + top_s, rig.exposure_s, readout_s * _WINDOW_SHARE)

    def close(self) -> None:
        """There is no device to let go of."""

    def _share(self, bank: Output, start_s: float) -> float:
        end_s = start_s + self._rig.exposure_s
        lit_s = sum(max(0, min(off, end_s) - max(on, start_s)) for on, off in self._lit[bank])
        return lit_s / self._rig.exposure_s
