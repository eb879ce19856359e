"""From a rough circle to the pupil, the limbus and the mask."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from irisdoor.iris.geometry import Circle, Floats


@dataclass(frozen=True, eq=False)
class Segmentation:
    """Two contours of (N, 2) frame pixels, and where between them the iris can be seen."""

    pupil: Floats
    limbus: Floats
    usable: Floats  # a square map of log-odds that a place shows iris
    origin: tuple[float, float]  # the frame position of usable[0, 0]
    pitch: float  # frame pixels from one cell of `usable` to the next

    @cached_property
    def pupil_circle(self) -> Circle:
        """The circle nearest to the pupil's edge."""
        return Circle.of(self.pupil)

    @cached_property
    def limbus_circle(self) -> Circle:
        """The circle nearest to the limbus."""
        return Circle.of(self.limbus)

    def mask(self, shape: tuple[int, ...]) -> NDArray[np.bool_]:
        """Which pixels of a frame of this shape show iris."""
        place = np.array([[self.pitch, 0, self.origin[0]], [0, self.pitch, self.origin[1]]])
        return np.greater(cv2.warpAffine(self.usable, place, shape[::-1], borderValue=(-9,)), 0)
