"""Hough circles, with each eyelid cut off by two straight lines from a Radon transform."""

from itertools import product

import numpy as np

from irisdoor.iris.geometry import Floats, Image
from irisdoor.iris.segment import Segmentation
from irisdoor.research.papers.segmenters.circles import Bits, Small
from irisdoor.research.papers.segmenters.hough import find_circles

# A lid falls away from its middle by up to this many degrees.
_TILTS = np.radians(np.arange(-4, 36, 2))
_EDGE_STRENGTH = 24.0
# A line must run along edges for this share of the iris's radius, or there is no lid.
_MIN_LENGTH = 0.45
_CLEARANCE_PX = 2


def radon_eyelids(image: Image) -> Segmentation | None:
    if not (small := Small.of(image)) or not (found := find_circles(small)):
        return None
    pupil, limbus = found
    along_x, along_y = np.abs(small.gradient)
    inside = (small.radii(pupil) > 1 + 4 / pupil.radius) & (small.radii(limbus) < 0.92)
    crest = (along_y >= np.roll(along_y, 1, 0)) & (along_y >= np.roll(along_y, -1, 0))
    edges = inside & crest & (along_y > np.maximum(along_x, _EDGE_STRENGTH))
    y, x = np.indices(edges.shape, np.float32)
    usable = small.ring(pupil, limbus)
    for side, level in product((-1, 1), repeat=2):
        across, up = side * (x - pupil.x), level * (y - pupil.y)
        quarter = (across >= 0) & (up >= 0)
        usable &= ~(quarter & _beyond_line(edges & quarter, across, up, limbus.radius))
    return small.segmentation(pupil, limbus, small.without_lashes_and_glints(usable))


def _beyond_line(edges: Bits, across: Floats, up: Floats, radius: float) -> Bits:
    """What lies past the peak of the edges' Radon transform: their sums along each line."""
    offsets = np.outer(np.sin(_TILTS), across[edges]) + np.outer(np.cos(_TILTS), up[edges])
    bins = np.rint(offsets).astype(int).clip(0)
    sums = np.array([np.bincount(row, minlength=bins.max(initial=0) + 2) for row in bins])
    sums = sums[:, :-1] + sums[:, 1:]
    tilt, offset = np.unravel_index(sums.argmax(), sums.shape)
    if sums.max() < _MIN_LENGTH * radius:
        return np.zeros_like(edges)
    return np.sin(_TILTS[tilt]) * across + np.cos(_TILTS[tilt]) * up > offset - _CLEARANCE_PX
