"""Circles and closed contours. Pixel centres lie on whole numbers, x to the right and y down."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]
Floats = NDArray[Any]  # float32, which NumPy's and OpenCV's stubs lose track of in arithmetic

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
        centre, spokes = centre_and_spokes(contour)
        return cls(centre.real, centre.imag, float(np.abs(spokes).sum()) / len(spokes))

    def contour(self) -> Floats:
        """The circle as (CONTOUR_POINTS, 2) points."""
        return (DIRECTIONS * self.radius + (self.x, self.y)).astype(np.float32)

    def offset_from(self, other: "Circle") -> float:
        """The distance between the two centres."""
        return float(np.hypot(self.x - other.x, self.y - other.y))


def centre_and_spokes(contour: Floats) -> tuple[complex, NDArray[np.complex128]]:
    """A contour's mean point, and the way from there to each point, as x + iy."""
    points = np.ascontiguousarray(contour, np.float64).view(np.complex128)[:, 0]
    centre = complex(points.sum()) / len(points)
    return centre, points - centre


def ovalness(contour: Floats) -> complex:
    """o * exp(2ib) for a contour whose radius at angle a goes as 1 + o * cos 2(a - b)."""
    _, spokes = centre_and_spokes(contour)
    return complex((spokes**2).sum() / np.vdot(spokes, spokes))


@cache
def _series(stiffness: tuple[float, ...]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The columns 1, sin a, cos a, sin 2a, ... at ANGLES, and the penalty on each."""
    terms = np.arange(2 * len(stiffness) - 1)
    basis = np.cos(np.outer(ANGLES, (terms + 1) // 2) - terms % 2 * (np.pi / 2))
    return basis, np.diag(np.repeat(stiffness, 2)[1:] * CONTOUR_POINTS + 1e-6)


def fit_contour(
    centre: tuple[float, float],
    radii: NDArray[Any],
    weights: NDArray[Any],
    stiffness: tuple[float, ...],
) -> Floats:
    """A smooth contour, by weighted least squares from a radius at each of ANGLES.

    `stiffness[n]` holds back the nth harmonic, so that a hidden arc stays round.
    """
    basis, ridge = _series(stiffness)
    weighted = basis.T * weights
    smooth = basis @ np.linalg.solve(weighted @ basis + ridge, weighted @ radii)
    return np.asarray(DIRECTIONS * smooth[:, None] + centre, np.float32)
