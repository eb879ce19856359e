"""Block LBP: is a small block of the strip brighter than the blocks on either side of it?"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numba import float32, njit
from numpy.typing import NDArray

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

_BACKGROUND = 17  # the run of each row whose mean is taken off: shading lies there
_OUTLIER = 4.5  # mean deviations beyond which a pixel is a lash or a glint that the mask missed
_LEAST_SEEN = 0.85  # of the three blocks, for their bit to count
_WEAK = 0.2  # a difference under this share of the usual one flips with noise, and is masked
_FLAT = 1e-3  # and one under this, in log brightness, is no texture at all

_LOG = np.log(np.arange(256, dtype=np.float32) + 8)
_WRAP = 48  # columns repeated at each end: more than any block, step and background reach
_HEIGHT, _WIDTH = STRIP_SHAPE
_PADDED = _WIDTH + 2 * _WRAP
_ROW_STEP, _COLUMN_STEP = _HEIGHT // ROWS, _WIDTH // COLUMNS


@njit(cache=True, nogil=True)
def _run_sums(line: Floats, width: int, sums: Floats) -> None:
    """The sum of the `width` values around each place, as shifted additions that vectorise."""
    sums[:] = 0
    inner = sums[width // 2 : _PADDED - width // 2]
    for shift in range(width):
        shifted = line[shift:]
        for x in range(len(inner)):
            inner[x] += shifted[x]


@njit(cache=True, nogil=True, error_model="numpy")
def _detail(light: Floats, seen: Floats) -> Floats:
    """Log brightness less its row's running mean. A masked pixel takes that mean, and so is 0."""
    detail = light * seen
    sums, counts = np.empty(_PADDED, np.float32), np.empty(_PADDED, np.float32)
    for y in range(_HEIGHT):
        _run_sums(detail[y], _BACKGROUND, sums)
        _run_sums(seen[y], _BACKGROUND, counts)
        for x in range(_PADDED):
            detail[y, x] -= seen[y, x] * sums[x] / (counts[x] + np.float32(1e-6))
    detail[:, : _BACKGROUND // 2] = 0  # these have no running mean
    detail[:, -(_BACKGROUND // 2) :] = 0
    return detail


@njit(cache=True, nogil=True)
def _block_sums(plane: Floats, middle: int, block: Block, line: Floats, sums: Floats) -> None:
    """The sums of the blocks centred on one row. The first and last rows repeat outward."""
    line[:] = 0
    for y in range(middle - block.height // 2, middle + block.height // 2 + 1):
        row = plane[min(max(y, 0), _HEIGHT - 1)]
        for x in range(_PADDED):
            line[x] += row[x]
    _run_sums(line, block.width, sums)


@njit(cache=True, nogil=True)
def _with_neighbours(plane: Floats, block: Block, weight: float) -> Floats:
    """Each block's mean, plus `weight` times the mean of its two neighbours: (ROWS, COLUMNS)."""
    out = np.empty((ROWS, COLUMNS), np.float32)
    line, sums = np.empty(_PADDED, np.float32), np.empty((3, _PADDED), np.float32)
    ways = 1 if block.down else 0  # neighbours along the row share the centre's sums
    share, sides = np.float32(1 / (block.height * block.width)), np.float32(weight / 2)
    for row in range(ROWS):
        for way in range(-ways, ways + 1):
            _block_sums(plane, row * _ROW_STEP + way * block.down, block, line, sums[1 + way])
        centre = sums[1, _WRAP:]
        before, after = sums[1 - ways, _WRAP - block.along :], sums[1 + ways, _WRAP + block.along :]
        for column in range(COLUMNS):
            x = column * _COLUMN_STEP
            out[row, column] = share * (centre[x] + sides * (before[x] + after[x]))
    return out


@njit(cache=True, nogil=True)
def _total(plane: Floats) -> float:
    """The sum, by way of the columns' sums: that vectorises, and in the same order on every CPU."""
    sums = np.zeros(plane.shape[1], np.float32)
    for y in range(len(plane)):
        for x in range(len(sums)):
            sums[x] += plane[y, x]
    return sums.sum()


@njit((float32[:, ::1], float32[:, ::1]), cache=True, nogil=True)
def _planes(light: Floats, seen: Floats) -> NDArray[np.bool_]:
    """Code and mask as (2, COLUMNS, ROWS, scales), which is the order of a template's bits."""
    deviation = np.abs(_detail(light, seen))
    seen = seen * (deviation <= _OUTLIER * _total(deviation) / (_total(seen) + 1))
    detail = _detail(light, seen)
    planes = np.empty((2, COLUMNS, ROWS, len(BLOCKS)), np.bool_)
    for scale, block in enumerate(BLOCKS):
        difference = _with_neighbours(detail, block, -1.0)
        clear = _with_neighbours(seen, block, 1.0) > 2 * _LEAST_SEEN
        size = np.abs(difference) * clear
        least = max(_FLAT, _WEAK * _total(size) / (clear.sum() + 1))
        for row in range(ROWS):
            for column in range(COLUMNS):
                planes[0, column, row, scale] = difference[row, column] > 0
                planes[1, column, row, scale] = size[row, column] > least
    return planes


def encode_strip(strip: Strip) -> Template:
    """The code of one strip."""
    if not strip.pixels.shape == strip.mask.shape == STRIP_SHAPE:
        raise ValueError(f"a strip of {strip.pixels.shape} cannot be encoded, only {STRIP_SHAPE}")
    pixels, seen = (
        cv2.copyMakeBorder(plane, 0, 0, _WRAP, _WRAP, cv2.BORDER_WRAP)
        for plane in (strip.pixels, strip.mask.view(np.uint8))
    )
    planes = _planes(np.asarray(cv2.LUT(pixels, _LOG), np.float32), seen.astype(np.float32))
    return from_planes(planes.transpose(0, 3, 2, 1))


def derive_templates(strips: Sequence[Strip]) -> list[Template]:
    """What the gallery searches for one eye: its enrolled strips' stable bits."""
    return [merge([encode_strip(strip) for strip in strips])]
