"""One eye cut out of its frame at a standard size, so that frames can be compared."""

from dataclasses import dataclass

import cv2
import numpy as np

from irisdoor.iris.geometry import Circle, Floats, Image
from irisdoor.iris.segment import Segmentation

RADIUS_PX = 64
SIZE_PX = 168


@dataclass(frozen=True, eq=False)
class Closeup:
    """A square picture centred on the limbus, with both contours in its own pixels."""

    pixels: Image
    pupil: Floats
    limbus: Floats

    @classmethod
    def of(cls, image: Image, segmentation: Segmentation) -> "Closeup":
        """Cut the eye out and scale its iris to RADIUS_PX."""
        x, y, radius = segmentation.limbus_circle
        side = max(2, round(SIZE_PX * radius / RADIUS_PX))
        corner = np.rint(np.array([x, y]) - side / 2)
        shift = np.column_stack([np.eye(2), -corner])
        crop = cv2.warpAffine(
            image, shift, (side, side), flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE
        )
        method = cv2.INTER_AREA if side > 1.5 * SIZE_PX else cv2.INTER_LINEAR
        pixels = cv2.resize(crop, (SIZE_PX, SIZE_PX), interpolation=method)
        pupil, limbus = (
            ((contour - corner + 0.5) * SIZE_PX / side - 0.5).astype(np.float32)
            for contour in (segmentation.pupil, segmentation.limbus)
        )
        return cls(np.asarray(pixels, np.uint8), pupil, limbus)

    @property
    def dilation(self) -> float:
        """The pupil's radius over the iris's."""
        return Circle.of(self.pupil).radius / Circle.of(self.limbus).radius
