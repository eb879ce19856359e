"""What the two networks are shown. Training and the door both prepare their input here."""

import cv2
import numpy as np

from irisdoor.iris.geometry import Floats, Image

# The locator sees a shrunken frame, in which it knows irises of these widths.
LOCATOR_IRIS_PX = (7.0, 72.0)
LOCATOR_STRIDE = 8

# The segmenter sees a square crop around the rough circle, and answers at half that size.
CROP_PX = 160
CROP_RADII = 2.8  # the crop's side: more forgives a worse guess, less gives finer contours
MAP_PX = CROP_PX // 2

_LOG = np.log(np.arange(256, dtype=np.float32) + 12)
_SURROUND = (25, 25)


def locator_view(small: Image) -> Floats:
    """Log brightness against its surroundings, so that exposure and vignetting drop out."""
    light = cv2.LUT(small, _LOG)
    detail = light - cv2.blur(light, _SURROUND)
    return np.asarray(detail / (cv2.blur(np.abs(detail), _SURROUND) + 0.03), np.float32)


def segmenter_view(crop: Image) -> Floats:
    """The crop with zero mean and about unit spread."""
    mean, spread = (float(value[0, 0]) for value in cv2.meanStdDev(crop))
    return np.asarray((crop.astype(np.float32) - mean) / (spread + 2), np.float32)
