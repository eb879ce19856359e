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
    """How far along each ray from (x, y) the log-odds fall through zero. 0 if they never do."""
    radii = np.zeros(len(directions))
    for ray, (dx, dy) in enumerate(directions):
        before = _at(log_odds, x, y)
        for step in range(1, len(log_odds)):
            now = _at(log_odds, x + step * dx, y + step * dy)
            if now <= 0 < before:
                radii[ray] = step - now / (now - before)
                break
            before = now
    return radii


@njit((_FLOATS, types.boolean[::1]), cache=True, nogil=True)
def steepest_rows(
    band: Floats, in_view: NDArray[np.bool_]
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """The sub-pixel row at which a band across the pupil's edge rises most, for every third column.

    Also whether that is a clear edge: in view, inside the band, steep, and with no glint near.
    """
    height, points = len(band), len(in_view)
    rows, slopes, peaks = np.zeros(points), np.zeros(points), np.zeros(points)
    line, iris = np.empty(height), 0.0
    for point in range(points):
        for row in range(height):
            line[row] = band[row, 3 * point - 1] + band[row, 3 * point] + band[row, 3 * point + 1]
            peaks[point] = max(peaks[point], line[row] / 3)
        iris += in_view[point] * line[-1] / 3
        rise = line[2:] - line[:-2]
        top = np.argmax(rise)
        if 0 < top < height - 3 and in_view[point]:
            bend = rise[top - 1] - 2 * rise[top] + rise[top + 1]
            rows[point] = top + 1 + (rise[top - 1] - rise[top + 1]) / (2 * bend - 1e-6)
            slopes[point] = max(rise[top], 0)
    count = max(1, in_view.sum())
    slopes *= peaks < 1.4 * iris / count + 10
    return rows, slopes > 0.5 * slopes.sum() / count
