"""Looking through a borrowed camera: the eyes in each frame, and what to change."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from irisdoor.hardware.camera import Camera, Frame
from irisdoor.iris.pipeline import Eye, find_eyes
from irisdoor.iris.unwrap import rubber_sheet

_WHITE, _BLACK = 245, 30
_GLARE_SAMPLES = (24, 128)
# The two glints of a bare eye cover well under this share of the iris.
_MUCH_GLARE = 0.03
# An eye that comes into view beside a tracked one is noticed within this many frames.
_SEARCH_EVERY = 5


@dataclass(frozen=True)
class Sight:
    """One frame and its eyes, best first."""

    frame: Frame
    eyes: list[Eye]

    def glare(self, eye: Eye) -> float:
        """The share of the iris that reflections have burnt out."""
        edges = eye.segmentation.pupil, eye.segmentation.limbus
        return float((rubber_sheet(self.frame.image, *edges, _GLARE_SAMPLES) >= _WHITE).mean())

    @property
    def advice(self) -> str | None:
        """The one thing most worth changing; None if the picture is good."""
        if not self.eyes:
            return self._without_eyes()
        if self.glare(self.eyes[0]) > _MUCH_GLARE:
            return "glare: tilt your head or take off your glasses"
        return self.eyes[0].quality.advice

    def _without_eyes(self) -> str:
        middle, top = np.percentile(self.frame.image[::8, ::8], (50, 99))
        if top < _BLACK:
            return "too dark: come closer, or check the infrared lights"
        if middle >= _WHITE:
            return "too bright: shade the camera, or shorten its exposure"
        return "no eye in view: look into the camera"


def watch(camera: Camera) -> Iterator[Sight]:
    """Every frame, until the camera has no more."""
    eyes: list[Eye] = []
    for count, frame in enumerate(iter(camera.capture, None)):
        search = len(eyes) < 2 and count % _SEARCH_EVERY == 0
        eyes = find_eyes(frame.image, () if search else eyes)
        yield Sight(frame, eyes)
