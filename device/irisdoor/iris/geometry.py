"""Circles and closed contours. Pixel centres lie on whole numbers, x to the right and y down."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]
Floats = NDArray[np.float32]

CONTOUR_POINTS = 64
# A contour starts to the right of its centre and runs clockwise in the picture.
ANGLES = np.arange(CONTOUR_POINTS) * (2 * np.pi / CONTOUR_POINTS)
DIRECTIONS = np.stack([np.cos(ANGLES), np.sin(ANGLES)], axis=1).astype(np.float32)


class Circle(NamedTuple):
    """A circle in frame pixels."""

    x: float
    y: float
    radius: float

    @classmethod
    def of(cls, contour: Floats) -> "Circle":
        """The centre and mean radius of a contour's (N, 2) points."""
        centre = contour.mean(axis=0)
        return cls(
            float(centre[0]), float(centre[1]), float(np.hypot(*(contour - centre).T).mean())
        )

    def contour(self) -> Floats:
        """The circle as (CONTOUR_POINTS, 2) points."""
        return (DIRECTIONS * self.radius + (self.x, self.y)).astype(np.float32)

    def offset_from(self, other: "Circle") -> float:
        """The distance between the two centres."""
        return float(np.hypot(self.x - other.x, self.y - other.y))


def _harmonics(angles: NDArray[np.floating], order: int) -> NDArray[np.float64]:
    """The columns 1, sin a, cos a, sin 2a, ... up to `order`, a row for each angle."""
    terms = np.arange(2 * order + 1)
    return np.cos(np.outer(angles, (terms + 1) // 2) - terms % 2 * (np.pi / 2))


def fit_radii(
    angles: NDArray[np.floating], radii: NDArray[np.floating], stiffness: tuple[float, ...]
) -> NDArray[np.float64]:
    """A smooth radius at each of ANGLES, by least squares from radii seen at any angles.

    `stiffness[n]` holds back the nth harmonic, so that a hidden arc stays round.
    """
    order = len(stiffness) - 1
    basis = _harmonics(angles, order)
    ridge = np.diag(np.repeat(stiffness, 2)[1:] * len(angles) + 1e-6)
    return _harmonics(ANGLES, order) @ np.linalg.solve(basis.T @ basis + ridge, basis.T @ radii)
