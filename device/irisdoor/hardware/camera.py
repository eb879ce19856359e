"""What every camera gives to the door."""

from dataclasses import dataclass, replace
from typing import Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from irisdoor.config.camera import glance_size


@dataclass(frozen=True)
class Frame:
    """A grey picture and when it was exposed, on the door's monotonic clock.

    Row y of h is exposed from `start_s + readout_s * y / h`, for `exposure_s`.
    One pixel of the picture spans `scale` pixels of a full frame.
    """

    image: NDArray[np.uint8]
    start_s: float
    exposure_s: float
    readout_s: float
    scale: float = 1.0


class Camera(Protocol):
    """Every call returns within a deadline or raises HardwareError."""

    def glance(self) -> Frame | None:
        """The next small frame, to notice a person cheaply. None when a recording has ended."""

    def capture(self) -> Frame | None:
        """The next full frame. None when a recording has ended."""

    def close(self) -> None:
        """Let go of the device."""


def shrink(frame: Frame) -> Frame:
    """The frame at the small stream's size, for a camera that has no such stream."""
    height, width = frame.image.shape
    size = glance_size(width, height)
    if size == (width, height):
        return frame
    small = np.asarray(cv2.resize(frame.image, size, interpolation=cv2.INTER_LINEAR), np.uint8)
    return replace(frame, image=small, scale=frame.scale * width / size[0])
