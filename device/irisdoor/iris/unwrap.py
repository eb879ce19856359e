"""The rubber sheet: the ring between two contours, laid flat."""

import numpy as np
from numba import njit

from irisdoor.iris.geometry import Floats, Image
from irisdoor.iris.segment import Segmentation
from irisdoor.iris.strip import STRIP_SHAPE, Strip

__all__ = ["STRIP_SHAPE", "Strip", "rubber_sheet", "unwrap"]


@njit(cache=True, nogil=True)
def _sheet(image: Image, inner: Floats, outer: Floats, rows: int, columns: int) -> Floats:
    height, width = image.shape
    sheet = np.empty((rows, columns), np.float32)
    points = len(inner)
    for column in range(columns):
        place = column * points / columns
        a = int(place)
        b, t = (a + 1) % points, place - a
        x0 = inner[a, 0] + t * (inner[b, 0] - inner[a, 0])
        y0 = inner[a, 1] + t * (inner[b, 1] - inner[a, 1])
        dx = (outer[a, 0] + t * (outer[b, 0] - outer[a, 0]) - x0) / rows
        dy = (outer[a, 1] + t * (outer[b, 1] - outer[a, 1]) - y0) / rows
        for row in range(rows):
            x = min(max(x0 + (row + 0.5) * dx, 0.0), width - 1.001)
            y = min(max(y0 + (row + 0.5) * dy, 0.0), height - 1.001)
            i, j = int(y), int(x)
            u, v = x - j, y - i
            top = image[i, j] * (1 - u) + image[i, j + 1] * u
            sheet[row, column] = (
                top * (1 - v) + (image[i + 1, j] * (1 - u) + image[i + 1, j + 1] * u) * v
            )
    return sheet


def rubber_sheet(image: Image, inner: Floats, outer: Floats, shape: tuple[int, int]) -> Floats:
    """Sample the image on straight lines from each inner point to its outer one."""
    return _sheet(image, inner, outer, *shape)


def unwrap(image: Image, segmentation: Segmentation, shape: tuple[int, int] = STRIP_SHAPE) -> Strip:
    """The iris and its mask as a strip."""
    pixels = rubber_sheet(image, segmentation.pupil, segmentation.limbus, shape)
    mask = rubber_sheet(
        segmentation.mask(image.shape).view(np.uint8),
        segmentation.pupil,
        segmentation.limbus,
        shape,
    )
    return Strip((pixels + 0.5).astype(np.uint8), mask > 0.5)
