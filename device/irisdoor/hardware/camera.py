"""What every camera gives to the door."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Frame:
    """A grey picture and when it was exposed, on the door's monotonic clock.

    Row y of h is exposed from `start_s + readout_s * y / h`, for `exposure_s`.
    """

    image: NDArray[np.uint8]
    start_s: float
    exposure_s: float
    readout_s: float


class Camera(Protocol):
    """Every call returns within a deadline or raises HardwareError."""

    def glance(self) -> Frame | None:
        """The next small frame, to notice a person cheaply. None when a recording has ended."""

    def capture(self) -> Frame | None:
        """The next full frame. None when a recording has ended."""

    def close(self) -> None:
        """Let go of the device."""
