"""Does the iris's texture move with the pupil's edge? Ink does not.

Two frames are aligned by Gauss-Newton. The motion is an affine map, for the head and the gaze,
plus in each ring a share of what a rubber sheet would do: the pupil's change at its edge, falling
to nothing at the limbus. The limbus is among the samples, so coming closer is not a stretch.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from irisdoor.iris.geometry import Circle, Floats
from irisdoor.iris.liveness.closeup import RADIUS_PX, SIZE_PX, Closeup

# Depth runs from 0 at the pupil to 1 at the limbus.
_DEPTHS = np.arange(0.125, 1.2, 0.05, dtype=np.float32)
RING_EDGES = (0.3, 0.5, 0.7)  # beyond the last, a living iris moves too little to measure
_RINGS = np.searchsorted(RING_EDGES, _DEPTHS)
_COLUMNS, _SECTORS = 128, 8
_STEPS = 4

LIVING_SHARE = 0.35  # of the rubber sheet's motion, that each ring must surely exceed
MIN_LIKENESS = 0.5  # the correlation of an aligned ring below which its share means nothing
_SURE = 4.0  # standard errors; neighbouring samples are not independent


@dataclass(frozen=True, eq=False)
class Stretch:
    """What each ring did: a share of 1 is a rubber sheet and 0 is paper."""

    shares: Floats
    errors: Floats
    likeness: Floats
    moved: NDArray[np.bool_]  # (rings, sectors): stretching explains the cell better than not

    @property
    def living(self) -> bool:
        """Every ring surely followed the pupil."""
        surely = self.shares - _SURE * self.errors > LIVING_SHARE
        return bool((surely & (self.likeness > MIN_LIKENESS)).all())

    @property
    def rigid(self) -> bool:
        """Some ring surely stayed where it was."""
        surely = self.shares + _SURE * self.errors < LIVING_SHARE
        return bool((surely & (self.likeness > MIN_LIKENESS)).any())

    def mask(self, shape: tuple[int, ...]) -> NDArray[np.bool_]:
        """The part of a strip of this shape that was seen to stretch."""
        rings = np.searchsorted(RING_EDGES, (np.arange(shape[0]) + 0.5) / shape[0])
        cells = np.vstack([self.moved, np.zeros(_SECTORS, bool)])
        return cells[rings][:, np.arange(shape[1]) * _SECTORS // shape[1]]


def _detail(closeup: Closeup) -> Floats:
    """Band-passed log brightness, with the pupil painted out so that its edge is not texture."""
    pixels = closeup.pixels.copy()
    x, y = np.rint(0.75 * closeup.pupil + 0.25 * closeup.limbus).astype(int).T
    tone = float(np.median(pixels[y.clip(0, SIZE_PX - 1), x.clip(0, SIZE_PX - 1)]))
    edge = np.rint(0.94 * closeup.pupil + 0.06 * closeup.limbus).astype(np.int32)
    cv2.fillPoly(pixels, [edge], (tone,))
    level = np.log(pixels + np.float32(8))
    return np.asarray(cv2.GaussianBlur(level, (7, 7), 1) - cv2.GaussianBlur(level, (13, 13), 2.5))


def _around(contour: Floats) -> Floats:
    place, known = np.arange(_COLUMNS) / _COLUMNS, np.arange(len(contour)) / len(contour)
    return np.stack([np.interp(place, known, c, period=1) for c in contour.T], 1).astype(np.float32)


def _sample(picture: Floats, points: Floats) -> Floats:
    return np.asarray(cv2.remap(picture, points[None], points[:0], cv2.INTER_LINEAR)[0])


def _motions(points: Floats, sheet: Floats, rings: NDArray[np.intp]) -> Floats:
    """(points, 2, terms): how far each term of the model moves each point."""
    terms = np.zeros((len(points), 2, 7 + len(RING_EDGES)), np.float32)
    terms[:, 0, :2] = terms[:, 1, 3:5] = (points - SIZE_PX / 2) / RADIUS_PX
    terms[:, 0, 2] = terms[:, 1, 5] = 1
    terms[np.arange(len(points)), :, 6 + rings] = sheet
    return terms


class _Alignment:
    """The first frame's samples, ready to be found again in the second."""

    def __init__(self, before: Closeup, after: Closeup, usable: NDArray[np.bool_]) -> None:
        # The limbus zone counts as usable wherever the iris just inside it is.
        rows = (np.minimum(_DEPTHS, 0.85) * usable.shape[0]).astype(int)
        seen = usable[rows][:, np.arange(_COLUMNS) * usable.shape[1] // _COLUMNS]
        row, column = np.nonzero(cv2.erode(seen.astype(np.uint8), np.ones((3, 3), np.uint8)))
        self.rings, self.sectors = _RINGS[row], column * _SECTORS // _COLUMNS
        inner, depth = _around(before.pupil)[column], _DEPTHS[row, None]
        ray = _around(before.limbus)[column] - inner
        self.points = inner + depth * ray
        change = (after.dilation - before.dilation) * Circle.of(before.limbus).radius
        sheet = change * np.maximum(1 - depth, 0) * ray / np.hypot(*ray.T)[:, None]
        self.motions = _motions(self.points, sheet, self.rings)
        self.first, self.second = _detail(before), _detail(after)
        self.shift = after.limbus.mean(axis=0) - before.limbus.mean(axis=0)

    def found(self, terms: Floats) -> Floats:
        """The second frame's detail where the model says that the samples went."""
        moved = (self.motions.reshape(-1, len(terms)) @ terms).reshape(-1, 2)
        return _sample(self.second, self.points + self.shift + moved)

    def fit(self, share: float) -> tuple[float, Floats, Floats]:
        """From a first guess at every ring's share: the misfit, the terms and their errors."""
        known = _sample(self.first, self.points)
        dx, dy = (_sample(slope, self.points) for slope in np.gradient(self.first)[::-1])
        slopes = dx[:, None] * self.motions[:, 0] + dy[:, None] * self.motions[:, 1]
        terms = np.zeros(slopes.shape[1], np.float32)
        terms[6:] = share
        for _ in range(_STEPS):
            misfit = known - self.found(terms)
            spread = 1.5 * float(np.median(np.abs(misfit))) + 1e-4
            weighted = slopes / (1 + (misfit[:, None] / (3 * spread)) ** 2)  # lashes move too
            inverse = np.linalg.inv(weighted.T @ slopes + 1e-7 * np.eye(len(terms)))
            terms += inverse @ (weighted.T @ misfit)
        return spread, terms, spread * np.sqrt(np.abs(np.diag(inverse)))


def measure_stretch(before: Closeup, after: Closeup, usable: NDArray[np.bool_]) -> Stretch | None:
    """Compare two frames lit alike. `usable` is a strip's mask. None if too little is seen."""
    alignment = _Alignment(before, after, usable)
    rings, count = alignment.rings, len(RING_EDGES)
    if np.bincount(rings, minlength=count + 1).min() < _COLUMNS // 2:
        return None
    _, terms, errors = min((alignment.fit(share) for share in (0, 1)), key=lambda fit: fit[0])
    known, found = _sample(alignment.first, alignment.points), alignment.found(terms)
    unstretched = alignment.found(terms * (np.arange(len(terms)) < 6))

    def by_ring(values: Floats) -> Floats:
        return np.bincount(rings, values)[:count].astype(np.float32)

    likeness = by_ring(known * found) / (np.sqrt(by_ring(known**2) * by_ring(found**2)) + 1e-9)
    gain = np.abs(known - unstretched) - np.abs(known - found)
    cells = np.bincount(rings * _SECTORS + alignment.sectors, gain, (count + 1) * _SECTORS)
    moved = cells.reshape(-1, _SECTORS)[:count] > 0
    return Stretch(terms[6:-1], errors[6:-1], likeness, moved)
