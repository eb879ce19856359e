"""The rubber sheet: the ring between two contours, laid flat."""

import cmath

import cv2
import numpy as np
from numpy.typing import NDArray

from irisdoor.iris import kernels
from irisdoor.iris.geometry import ANGLES, Floats, Image
from irisdoor.iris.segment import Segmentation
from irisdoor.iris.strip import STRIP_SHAPE, Strip

__all__ = ["STRIP_SHAPE", "Strip", "rubber_sheet", "unwrap"]

_NATURAL_OVALNESS = 0.02  # an eye that looks at the camera is this oval, in any direction


def rubber_sheet(image: Image, inner: Floats, outer: Floats, shape: tuple[int, int]) -> Floats:
    """Sample the image on straight lines from each inner point to its outer one."""
    return kernels.sheet(
        image, np.asarray(inner, np.float32), np.asarray(outer, np.float32), *shape
    )


def unwrap(image: Image, segmentation: Segmentation, shape: tuple[int, int] = STRIP_SHAPE) -> Strip:
    """The iris and its mask as a strip. Each row averages the pixels that it spans."""
    pupil, limbus = _seen_from_the_front(segmentation)
    rows, columns = shape
    width = segmentation.limbus_circle.radius - segmentation.pupil_circle.radius
    samples = max(1, round(width / rows))
    pixels = rubber_sheet(image, pupil, limbus, (rows * samples, columns))
    sums = pixels.reshape(rows, samples, columns).sum(axis=1)
    mask = segmentation.usable_between(pupil, limbus, shape) > 0
    if (limbus < 0).any() or (limbus > np.subtract(image.shape[::-1], 1)).any():
        mask &= _in_frame(image, pupil, limbus, shape)
    return Strip(np.asarray(cv2.convertScaleAbs(sums, alpha=1 / samples), np.uint8), mask)


def _seen_from_the_front(segmentation: Segmentation) -> tuple[Floats, Floats]:
    """Both contours, with points evenly spaced in the iris's own plane and not in the picture's."""
    oval, double_angle = cmath.polar(segmentation.foreshortening)
    if oval <= _NATURAL_OVALNESS:
        return segmentation.pupil, segmentation.limbus
    angles = ANGLES - (oval - _NATURAL_OVALNESS) * np.sin(2 * ANGLES - double_angle)
    pupil, limbus = (
        np.stack([np.interp(angles, ANGLES, axis, period=2 * np.pi) for axis in contour.T], 1)
        for contour in (segmentation.pupil, segmentation.limbus)
    )
    return pupil.astype(np.float32), limbus.astype(np.float32)


def _in_frame(
    image: Image, pupil: Floats, limbus: Floats, shape: tuple[int, int]
) -> NDArray[np.bool_]:
    """Unwraps a 4x4 picture of a dark rim round a bright middle, stretched over the frame."""
    rimmed = np.pad(np.ones((2, 2), np.float32), 1)
    inner, outer = (
        np.asarray(1 + contour / np.subtract(image.shape[::-1], 1), np.float32)
        for contour in (pupil, limbus)
    )
    return kernels.sheet(rimmed, inner, outer, *shape) > 0.9999
