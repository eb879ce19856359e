"""Block LBP: is each small block of the strip brighter than its neighbour?"""

from collections.abc import Sequence

import cv2
import numpy as np

from irisdoor.iris.strip import Strip
from irisdoor.iris.template import COLUMNS, ROWS, Template

BLOCKS = ((2, 5, 6), (3, 7, 8), (4, 9, 12), (6, 11, 16))


def encode_strip(strip: Strip) -> Template:
    """The code of one strip."""
    light = np.log(strip.pixels.astype(np.float32) + 8)
    planes = []
    for height, width, gap in BLOCKS:
        mean = cv2.blur(light, (width, height))
        step = cv2.resize(np.roll(mean, gap // 2, 1) - np.roll(mean, -gap // 2, 1), (COLUMNS, ROWS))
        seen = cv2.resize(
            cv2.blur(strip.mask.astype(np.float32), (width + gap, height)), (COLUMNS, ROWS)
        )
        planes.append((step > 0, (seen > 0.9) & (np.abs(step) > np.quantile(np.abs(step), 0.25))))
    return Template.from_planes(np.array(planes).swapaxes(0, 1))


def derive_templates(strips: Sequence[Strip]) -> list[Template]:
    """What the gallery searches for one eye, from that eye's enrolled strips."""
    return [encode_strip(strip) for strip in strips]
