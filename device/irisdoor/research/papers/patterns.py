"""Local binary patterns: neighbours, codes, and the labels that group the codes."""

from functools import cache
from typing import Literal

import numpy as np
from numba import njit
from numpy.typing import NDArray

from irisdoor.iris.geometry import Floats
from irisdoor.research.metrics import Integers
from irisdoor.research.papers.strips import padded

Labels = Literal["u2", "ri", "riu2"]
Offsets = list[tuple[float, float]]


def circle(points: int, radius: float) -> Offsets:
    """(row, column) offsets, anticlockwise from the right."""
    angles = np.arange(points) * 2 * np.pi / points
    return (radius * np.column_stack([-np.sin(angles), np.cos(angles)])).round(5).tolist()


def square(radius: int) -> Offsets:
    """The 8 * radius whole pixels on the edge of a square."""
    span = range(-radius, radius + 1)
    return [(y, x) for y in span for x in span if max(abs(y), abs(x)) == radius]


def differences(plane: Floats, offsets: Offsets) -> Floats:
    """(neighbour, row, column): each bilinearly sampled neighbour less the centre."""
    margin = int(np.abs(offsets).max()) + 2
    return _differences(padded(plane, margin), np.array(offsets, np.float64), margin)


@njit(cache=True, nogil=True)
def _differences(wide: Floats, offsets: NDArray[np.float64], margin: int) -> Floats:
    rows, columns = wide.shape[0] - 2 * margin, wide.shape[1] - 2 * margin
    out = np.empty((len(offsets), rows, columns), np.float32)
    for n in range(len(offsets)):
        top, left = int(offsets[n, 0] + margin), int(offsets[n, 1] + margin)
        v, u = offsets[n, 0] + margin - top, offsets[n, 1] + margin - left
        for y in range(rows):
            above, below = wide[y + top, left:], wide[y + top + 1, left:]
            centre = wide[y + margin, margin:]
            for x in range(columns):
                upper = above[x] + u * (above[x + 1] - above[x])
                lower = below[x] + u * (below[x + 1] - below[x])
                out[n, y, x] = upper + v * (lower - upper) - centre[x]
    return out


@cache
def label_table(points: int, labels: Labels) -> Integers:
    """The histogram bin of each code.

    u2 keeps each code with at most two changes round the circle and pools the rest, ri pools
    the rotations of a code, and riu2 does both.
    """
    codes = np.arange(2**points)
    turns = [(codes >> n | codes << (points - n)) % 2**points for n in range(points)]
    uniform = np.array([int(change).bit_count() <= 2 for change in codes ^ turns[1]])
    keys = codes if labels == "u2" else np.min(turns, axis=0)
    if labels != "ri":
        keys = np.where(uniform, keys, 2**points)
    return np.unique(keys, return_inverse=True)[1]


@njit(cache=True, nogil=True)
def histograms(ones: Floats, blocks: Integers, count: int, table: Integers) -> Floats:
    """(block, bin) sums of the codes' weights. A pixel whose block is -1 is left out.

    `ones[n, y, x]` is how far bit n is a one, from 0 to 1. A code's weight is the product of its
    bits' memberships, so crisp bits give the plain LBP histogram.
    """
    sums = np.zeros((count, table.max() + 1), np.float32)
    codes, weights = np.empty(len(table), np.int64), np.empty(len(table), np.float32)
    for y in range(blocks.shape[0]):
        for x in range(blocks.shape[1]):
            if blocks[y, x] < 0:
                continue
            codes[0], weights[0], live, crisp = 0, 1.0, 1, 0
            for bit in range(len(ones)):
                one = ones[bit, y, x]
                crisp |= (one >= 1) << bit
                if one * (1 - one) > 0:
                    for n in range(live):
                        codes[live + n], weights[live + n] = codes[n] | 1 << bit, weights[n] * one
                        weights[n] *= 1 - one
                    live *= 2
            for n in range(live):
                sums[blocks[y, x], table[codes[n] | crisp]] += weights[n]
    return sums


def block_numbers(shape: tuple[int, ...], grid: tuple[int, int]) -> Integers:
    """The block of each pixel, counted along the rows of the grid."""
    row, column = (np.arange(size) * n // size for size, n in zip(shape, grid, strict=True))
    return row[:, None] * grid[1] + column
