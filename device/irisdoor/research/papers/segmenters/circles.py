"""What the papers' segmenters share: a small copy of the image, and two circles voted on in it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import center_of_mass
from skimage.transform import hough_circle

from irisdoor.iris.geometry import Circle, Floats, Image
from irisdoor.iris.segment import Segmentation

Bits = NDArray[np.bool_]

# The shorter side of the working copy. The sizes below are in its pixels.
SIDE_PX = 140
_MAX_ASPECT = 4
_PUPIL_RADII = np.arange(5, 44)
_LIMBUS_RADII = np.arange(22, 76)
# How far the limbus's centre may lie from the pupil's, and the least width of the iris.
_OFFSET_PX = 4
_WIDTH_PX = 12
_GLINT = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))
# How many median absolute deviations from the iris's grey make a lash, and a glint.
_LASH_MADS, _GLINT_MADS = 4.5, 6.0


@dataclass(frozen=True)
class Small:
    """The working copy, and how many frame pixels one of its pixels spans."""

    grey: Image
    pitch: float

    @classmethod
    def of(cls, image: Image) -> "Small | None":
        """None for an image that is no close-up: too small, too narrow or blank."""
        short, long = sorted(image.shape)
        if short < SIDE_PX // 2 or long > _MAX_ASPECT * short or image.min() == image.max():
            return None
        scale = SIDE_PX / short
        grey = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        return cls(np.asarray(grey, np.uint8), 1 / scale)

    @cached_property
    def smooth(self) -> Floats:
        """Without glints, thin lashes and noise."""
        opened = cv2.morphologyEx(self.grey, cv2.MORPH_OPEN, _GLINT)
        return np.asarray(cv2.GaussianBlur(cv2.medianBlur(opened, 5).astype(np.float32), (0, 0), 1))

    @cached_property
    def gradient(self) -> tuple[Floats, Floats]:
        """Sobel derivatives along x and y."""
        x, y = (np.asarray(cv2.Sobel(self.smooth, -1, dx, 1 - dx), np.float32) for dx in (1, 0))
        return x, y

    @cached_property
    def dark(self) -> Bits:
        """Where the image is nearly as dark as it gets."""
        darkest, usual = np.percentile(self.smooth, [0.3, 50])
        return self.smooth <= darkest + 0.25 * (usual - darkest)

    def radii(self, circle: Circle) -> Floats:
        """Each pixel's distance from the circle's centre, in its radii."""
        y, x = np.indices(self.grey.shape, np.float32)
        return np.hypot(x - circle.x, y - circle.y) / circle.radius

    def ring(self, pupil: Circle, limbus: Circle) -> Bits:
        return (self.radii(pupil) > 1) & (self.radii(limbus) < 1)

    def without_lashes_and_glints(self, iris: Bits) -> Bits:
        if not iris.any():
            return iris
        offset = self.grey - np.median(self.grey[iris])
        spread = np.median(np.abs(offset[iris])) + 1
        return iris & (offset > -_LASH_MADS * spread) & (offset < _GLINT_MADS * spread)

    def segmentation(self, pupil: Circle, limbus: Circle, usable: Bits) -> Segmentation:
        """The result, in frame pixels."""
        origin = (self.pitch - 1) / 2
        inner, outer = (each.contour() * self.pitch + origin for each in (pupil, limbus))
        odds = np.where(usable, 1, -1).astype(np.float32)
        return Segmentation(inner, outer, odds, (origin, origin), self.pitch)


def grown(region: Bits, pixels: int) -> Bits:
    return cv2.dilate(region.astype(np.uint8), np.ones((2 * pixels + 1,) * 2, np.uint8)) > 0


def outline(region: Bits) -> Bits:
    return region & grown(~region, 1)


def vote_pupil(edges: Bits) -> Circle | None:
    """The circle with the largest share of its rim on edges, favouring the larger a little."""
    if not edges.any():
        return None
    votes = hough_circle(edges, _PUPIL_RADII) * np.sqrt(_PUPIL_RADII)[:, None, None]
    return _peak(votes, _PUPIL_RADII, 0, 0)


def vote_limbus(edges: Floats | Bits, pupil: Circle) -> Circle:
    """The same, among the circles around the pupil. An edge may vote with its strength."""
    radii = _LIMBUS_RADII[pupil.radius + _WIDTH_PX <= _LIMBUS_RADII]
    left, top = round(pupil.x) - _OFFSET_PX, round(pupil.y) - _OFFSET_PX
    y, x = np.nonzero(edges)
    span = np.arange(2 * _OFFSET_PX + 1)
    votes = np.empty((len(radii), span.size, span.size))
    for row in span:
        for column in span:
            distance = np.rint(np.hypot(x - left - column, y - top - row)).astype(int)
            votes[:, row, column] = np.bincount(distance, edges[y, x], radii[-1] + 1)[radii] / radii
    return _peak(votes, radii, left, top)


def _peak(
    votes: NDArray[np.floating[Any]], radii: NDArray[np.integer[Any]], left: int, top: int
) -> Circle:
    """The centre of mass around the best cell, once neighbouring radii have pooled their votes."""
    pooled = votes.copy()
    pooled[1:] += votes[:-1]
    pooled[:-1] += votes[1:]
    best = np.unravel_index(pooled.argmax(), pooled.shape)
    near = tuple(slice(max(int(n) - 1, 0), int(n) + 2) for n in best)
    weights = votes[near] ** 2 + 1e-12
    radius, y, x = np.add(center_of_mass(weights), [each.start for each in near]).tolist()
    return Circle(left + x, top + y, float(radii[0]) + radius)


def upright_edges(small: Small, pupil: Circle) -> Floats:
    """Edges that brighten away from the pupil sideways, as the limbus does and lids do not."""
    y, x = np.indices(small.grey.shape)
    along_x, along_y = small.gradient
    outward = along_x * np.sign(x - pupil.x)
    beside = (np.abs(y - pupil.y) < np.abs(x - pupil.x)) & (outward > 0.7 * np.abs(along_y))
    return np.sqrt(outward * beside).astype(np.float32)
