"""The Numba kernels that sample a picture: contours, the rubber sheet and its mask."""

import numpy as np
from numba import float32, float64, int64, njit, types, uint8
from numpy.typing import NDArray

from irisdoor.iris.geometry import Floats

# Stated signatures compile at import, and take any view: strided, cropped or read-only.
_GREYS = types.Array(uint8, 2, "A", readonly=True)
_FLOATS = types.Array(float32, 2, "A", readonly=True)


@njit(cache=True, nogil=True, inline="always")
def _at(picture: NDArray[np.uint8 | np.float32], x: float, y: float) -> float:
    """Bilinear sampling. Beyond an edge the last pixel repeats."""
    x = min(max(x, 0.0), picture.shape[1] - 1.001)
    y = min(max(y, 0.0), picture.shape[0] - 1.001)
    i, j = np.uint32(y), np.uint32(x)
    below, right = np.uint32(i + 1), np.uint32(j + 1)
    u, v = x - j, y - i
    top = picture[i, j] * (1 - u) + picture[i, right] * u
    return top + (picture[below, j] * (1 - u) + picture[below, right] * u - top) * v


@njit(
    [(picture, _FLOATS, _FLOATS, int64, int64) for picture in (_GREYS, _FLOATS)],
    cache=True,
    nogil=True,
)
def sheet(
    picture: NDArray[np.uint8 | np.float32], inner: Floats, outer: Floats, rows: int, columns: int
) -> Floats:
    """Sample along straight lines from the inner contour to the outer, at the cells' middles."""
    out = np.empty((rows, columns), np.float32)
    points = len(inner)
    for column in range(columns):
        place = column * points / columns
        a = int(place)
        b, t = (a + 1) % points, place - a
        x = inner[a, 0] + t * (inner[b, 0] - inner[a, 0])
        y = inner[a, 1] + t * (inner[b, 1] - inner[a, 1])
        dx = (outer[a, 0] + t * (outer[b, 0] - outer[a, 0]) - x) / rows
        dy = (outer[a, 1] + t * (outer[b, 1] - outer[a, 1]) - y) / rows
        for row in range(rows):
            out[row, column] = _at(picture, x + (row + 0.5) * dx, y + (row + 0.5) * dy)
    return out


@njit((_FLOATS, float64, float64, _FLOATS), cache=True, nogil=True)
def disc_radii(log_odds: Floats, x: float, y: float, directions: Floats) -> NDArray[np.float64]:
    """How far along each ray from (x, y) the log-odds fall through zero. NaN if they never do."""
    radii = np.full(len(directions), np.nan)
    for ray, (dx, dy) in enumerate(directions):
        before = _at(log_odds, x, y)
        for step in range(1, len(log_odds)):
            now = _at(log_odds, x + step * dx, y + step * dy)
            if now <= 0 < before:
                radii[ray] = step - now / (now - before)
                break
            before = now
    return radii


@njit((_FLOATS, float64), cache=True, nogil=True)
def edge_offsets(band: Floats, ceiling: float) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """For each column of a band across an edge: the sub-pixel row of its steepest rise, and its slope.

    The slope is 0 where the rise lies at the band's rim or a glint brighter than `ceiling` is near.
    """
    rows, columns = band.shape
    offsets, slopes = np.zeros(columns), np.zeros(columns)
    for column in range(columns):
        rise = band[2:, column] - band[:-2, column]
        peak = np.argmax(rise)
        if 0 < peak < rows - 3 and band[:, column].max() < ceiling:
            bend = rise[peak - 1] - 2 * rise[peak] + rise[peak + 1]
            offsets[column] = peak + 1 + (rise[peak - 1] - rise[peak + 1]) / (2 * bend - 1e-6)
            slopes[column] = rise[peak]
    return offsets, slopes
