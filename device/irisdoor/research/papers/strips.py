"""Unwrapped irises of any size, and the filters that several papers run over them."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from skimage.filters import gabor_kernel

from irisdoor.iris.geometry import Floats, Image
from irisdoor.iris.segment import Segmentation
from irisdoor.iris.unwrap import rubber_sheet, unwrap

Bits = NDArray[np.bool_]


class Sheet(NamedTuple):
    """Grey levels from the pupil (row 0) to the limbus, and where they show iris."""

    pixels: Floats
    mask: Bits

    @classmethod
    def of(cls, image: Image, segmentation: Segmentation, shape: tuple[int, int]) -> "Sheet":
        pixels = rubber_sheet(image, segmentation.pupil, segmentation.limbus, shape)
        return cls(pixels, unwrap(image, segmentation, shape).mask)

    def resized(self, shape: tuple[int, int]) -> "Sheet":
        """Each new pixel is the mean of those that it covers, along each axis that shrinks."""

        def resize(plane: Floats) -> Floats:
            for size in ((shape[1], len(plane)), shape[::-1]):
                plane = np.asarray(cv2.resize(plane, size, interpolation=cv2.INTER_AREA))
            return plane

        return Sheet(resize(self.pixels), resize(self.mask.astype(np.float32)) > 0.5)

    def filled(self) -> Floats:
        """The pixels, with the iris's mean wherever it is hidden."""
        mean = self.pixels[self.mask].mean() if self.mask.any() else self.pixels.mean()
        return np.where(self.mask, self.pixels, mean).astype(np.float32)


def padded(plane: Floats, margin: int) -> Floats:
    """Wrapped around in angle, and mirrored at the pupil and the limbus."""
    wide = cv2.copyMakeBorder(plane, 0, 0, margin, margin, cv2.BORDER_WRAP)
    return np.asarray(cv2.copyMakeBorder(wide, margin, margin, 0, 0, cv2.BORDER_REFLECT))


def convolve(plane: Floats, kernel: NDArray[np.floating[Any]]) -> Floats:
    margin = max(kernel.shape) // 2
    response = cv2.filter2D(padded(plane, margin), -1, kernel[::-1, ::-1].astype(np.float32))
    return np.asarray(response[margin:-margin, margin:-margin], np.float32)


def gabor_pair(wavelength_px: float, angle: float = 0.0) -> list[NDArray[np.floating[Any]]]:
    """The even and odd kernels of a Gabor filter, both blind to brightness."""
    kernel = gabor_kernel(1 / wavelength_px, angle, bandwidth=2)
    return [kernel.real - kernel.real.mean(), kernel.imag]
