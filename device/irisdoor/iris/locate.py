"""Finds eyes in a whole frame, roughly and cheaply."""

import math
from itertools import product

import cv2
import numpy as np

from irisdoor.iris.geometry import Circle, Floats, Image
from irisdoor.iris.network import infer
from irisdoor.iris.views import LOCATOR_STRIDE, locator_view

IRIS_PX = (90.0, 400.0)  # the widths of iris that the door is made for

_SMALLEST_SEEN_PX = 11.25  # how wide the smallest wanted iris is once the frame is shrunk
_LEAST_LOG_ODDS = -1.0  # low, because the segmenter has the last word
_MOST_EYES = 4
_MOST_CELLS = 256
_TILE_CELLS, _TILE_RIM = 40, 4  # the rim, which a neighbour answers for, spans the largest radius


def _shrink(image: Image, factor: float) -> Image:
    """Average 4x4 samples into each pixel, which reads only part of a large frame."""
    rows, columns = (max(1, round(side / factor)) for side in image.shape)
    twice = cv2.resize(image, (2 * columns, 2 * rows), interpolation=cv2.INTER_LINEAR)
    return np.asarray(cv2.resize(twice, (columns, rows), interpolation=cv2.INTER_AREA), np.uint8)


def _tiles(cells: int) -> list[tuple[int, int]]:
    """Equal, overlapping spans that cover one side."""
    count = max(1, math.ceil((cells - 2 * _TILE_RIM) / (_TILE_CELLS - 2 * _TILE_RIM)))
    size = min(cells, math.ceil((cells - 2 * _TILE_RIM) / count) + 2 * _TILE_RIM)
    starts = (number * (cells - size) // max(1, count - 1) for number in range(count))
    return [(start, start + size) for start in starts]


def _infer_in_tiles(view: Floats) -> Floats:
    """The network's working memory grows with its input, so a large view is shown in parts."""
    rows, columns = (side // LOCATOR_STRIDE for side in view.shape)
    answer = np.empty((rows, columns, 4), np.float32)
    for (top, bottom), (left, right) in product(_tiles(rows), _tiles(columns)):
        part = view[top * LOCATOR_STRIDE : bottom * LOCATOR_STRIDE]
        found = infer("locator", part[:, left * LOCATOR_STRIDE : right * LOCATOR_STRIDE])
        down, across = (_TILE_RIM if start else 0 for start in (top, left))
        answer[top + down : bottom, left + across : right] = found[down:, across:]
    return answer


def locate(image: Image, iris_px: tuple[float, float] = IRIS_PX) -> list[Circle]:
    """The rough limbus of each eye, surest first.

    Widths from 0.65 to 6 times `iris_px[0]` are found, but none above 1.5 times `iris_px[1]`.
    """
    small = _shrink(image, iris_px[0] / _SMALLEST_SEEN_PX)
    below, right = (-side % LOCATOR_STRIDE for side in small.shape)
    padded = cv2.copyMakeBorder(small, 0, below, 0, right, cv2.BORDER_REPLICATE)
    answer = _infer_in_tiles(locator_view(np.asarray(padded, np.uint8)))

    rows, columns = np.nonzero(answer[..., 0] > _LEAST_LOG_ODDS)
    surest = np.argsort(-answer[rows, columns, 0])[:_MOST_CELLS]
    rows, columns = rows[surest], columns[surest]
    odds, across, down, size = answer[rows, columns].T
    cell_y, cell_x = LOCATOR_STRIDE * np.divide(image.shape, small.shape)
    x, y = (columns + 0.5 + across) * cell_x - 0.5, (rows + 0.5 + down) * cell_y - 0.5
    votes = np.stack([x, y, np.exp(size) * cell_x], axis=1)
    weights = 1 / (1 + np.exp(-odds))

    circles: list[Circle] = []
    while len(votes) and len(circles) < _MOST_EYES:
        apart = np.hypot(*(votes[:, :2] - votes[0, :2]).T) / votes[0, 2]
        agree = weights * (apart < 0.4)
        circles.append(Circle(*(agree @ votes / agree.sum()).tolist()))
        votes, weights = votes[apart > 1.5], weights[apart > 1.5]
    return [circle for circle in circles if 2 * circle.radius <= 1.5 * iris_px[1]]
