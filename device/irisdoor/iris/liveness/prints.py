"""Does one frame show paper? A printer's screen, grain, and black that is not black."""

import cv2
import numpy as np

from irisdoor.iris.geometry import Floats, Image
from irisdoor.iris.segment import Segmentation

SPECTRUM_PX = 256


def looks_printed(image: Image, segmentation: Segmentation) -> bool:
    """Does the eye look like ink on paper?"""
    return _screen(_around(image, segmentation)) > 60


def _around(image: Image, segmentation: Segmentation) -> Floats:
    x, y, _ = segmentation.limbus_circle
    top, left = (
        int(np.clip(c - SPECTRUM_PX / 2, 0, max(0, n - SPECTRUM_PX)))
        for c, n in zip((y, x), image.shape, strict=True)
    )
    return image[top : top + SPECTRUM_PX, left : left + SPECTRUM_PX].astype(np.float32)


def _screen(patch: Floats) -> float:
    """The tallest peak of the spectrum over its surroundings, off the sensor's own axes."""
    detail = (patch - cv2.blur(patch, (9, 9))) * cv2.createHanningWindow(patch.shape[::-1], 5)
    power = cv2.blur(np.abs(np.fft.fft2(detail)) ** 2, (3, 3)) + 1
    height = power / np.exp(cv2.blur(np.log(power), (21, 21)))
    down, across = (np.abs(np.fft.fftfreq(n)) for n in patch.shape)
    return float(height[down > 0.06][:, across > 0.06].max())
