"""Block LBP: is a small block of the strip brighter than the blocks on either side of it?"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from irisdoor.iris.geometry import Floats
from irisdoor.iris.stable import from_planes, merge
from irisdoor.iris.strip import STRIP_SHAPE, Strip
from irisdoor.iris.template import COLUMNS, ROWS, Template


class Block(NamedTuple):
    """A block's size, and the step to its two opposite neighbours, in strip pixels."""

    height: int
    width: int
    down: int
    along: int


# Found by a search over shapes, on sharp and on blurred eyes. The last two make the sketch.
BLOCKS = (Block(3, 5, 2, 0), Block(3, 3, 0, 4), Block(3, 7, 0, 18), Block(3, 13, 0, 6))

_BACKGROUND = (17, 1)  # the run of each row whose mean is taken off: shading lies there
_OUTLIER = 4.5  # mean deviations beyond which a pixel is a lash or a glint that the mask missed
_LEAST_SEEN = 0.85  # of the three blocks, for their bit to count
_WEAK = 0.2  # a difference under this share of the usual one flips with noise, and is masked
_FLAT = 1e-3  # and one under this, in log brightness, is no texture at all

_LOG = np.log(np.arange(256, dtype=np.float32) + 8)
_RIM = max(block.down for block in BLOCKS)
_WRAP = 48  # columns repeated at each end: more than any block, step and background reach
_ROW_STEP, _COLUMN_STEP = STRIP_SHAPE[0] // ROWS, STRIP_SHAPE[1] // COLUMNS


def _padded(plane: Floats) -> Floats:
    around = cv2.copyMakeBorder(plane, 0, 0, _WRAP, _WRAP, cv2.BORDER_WRAP)
    return np.asarray(cv2.copyMakeBorder(around, _RIM, _RIM, 0, 0, cv2.BORDER_REPLICATE))


def _detail(light: Floats, seen: Floats) -> Floats:
    """Log brightness less its local mean. A masked pixel takes that mean, and so is 0."""
    background = cv2.blur(light * seen, _BACKGROUND) / (cv2.blur(seen, _BACKGROUND) + 1e-6)
    return np.asarray((light - background) * seen)


def _centre_and_sides(plane: Floats, block: Block) -> tuple[Floats, Floats]:
    """Each block's mean, and the mean of its two neighbours, as (ROWS, COLUMNS)."""
    means = np.asarray(cv2.blur(plane, (block.width, block.height)))

    def grid(way: int) -> Floats:
        corner = means[_RIM + way * block.down :, _WRAP + way * block.along :]
        return corner[: STRIP_SHAPE[0] : _ROW_STEP, : STRIP_SHAPE[1] : _COLUMN_STEP]

    return grid(0), (grid(-1) + grid(1)) / 2


def encode_strip(strip: Strip) -> Template:
    """The code of one strip of STRIP_SHAPE."""
    light, seen = _padded(_LOG[strip.pixels]), _padded(strip.mask.astype(np.float32))
    deviation = np.abs(_detail(light, seen))
    seen *= deviation <= _OUTLIER * deviation.sum() / (seen.sum() + 1)
    detail = _detail(light, seen)

    planes = np.empty((2, len(BLOCKS), ROWS, COLUMNS), np.bool_)
    for scale, block in enumerate(BLOCKS):
        difference = np.subtract(*_centre_and_sides(detail, block))
        clear = np.add(*_centre_and_sides(seen, block)) > 2 * _LEAST_SEEN
        size = np.abs(difference) * clear
        planes[0, scale] = difference > 0
        planes[1, scale] = size > max(_FLAT, _WEAK * size.sum() / (np.count_nonzero(clear) + 1))
    return from_planes(planes)


def derive_templates(strips: Sequence[Strip]) -> list[Template]:
    """What the gallery searches for one eye: its enrolled strips' stable bits."""
    return [merge([encode_strip(strip) for strip in strips])]
