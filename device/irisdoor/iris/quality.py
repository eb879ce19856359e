"""How good a picture of an eye is, after ISO/IEC 29794-6. It ranks and advises; it never gates."""

import math
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from irisdoor.iris.geometry import DIRECTIONS, Image
from irisdoor.iris.locate import IRIS_PX
from irisdoor.iris.segment import Segmentation
from irisdoor.iris.strip import Strip
from irisdoor.iris.unwrap import rubber_sheet

_AMPLE_IRIS_PX = 160  # the standard's least; smaller ones still match
_SMALL_IRIS_PX = 110
_SOFT_FOCUS = 0.35
_LITTLE_USABLE = 0.5
_LOW_CONTRAST = 0.15
_WIDE_PUPIL = 0.7
_AVERTED_DEG = 30
_EDGE_ROWS = 24
_EDGE_REACH = 0.12  # iris radii to each side of the pupil's edge


class Advice(StrEnum):
    """What the person, or the installer, should change."""

    CLOSER = "closer"
    FARTHER = "farther"
    CENTRE = "move to the middle"
    OPEN_WIDER = "open your eyes wider"
    LOOK_HERE = "look at the camera"
    HOLD_STILL = "hold still"
    MORE_LIGHT = "more light"


@dataclass(frozen=True)
class Quality:
    """One eye's measures, and the one thing most worth changing."""

    score: float  # 0 to 1, for ranking frames
    focus: float  # 0 to 1, from the width of the pupil's edge beside the iris's own
    usable: float  # the share of the iris that can be seen
    iris_px: float  # diameter
    contrast: float  # between iris and pupil: their difference over their sum
    dilation: float  # pupil diameter over iris diameter
    gaze: float  # degrees off the camera's axis, from how oval the contours are
    advice: Advice | None


def assess(image: Image, segmentation: Segmentation, strip: Strip) -> Quality:
    """Measure one segmented eye."""
    limbus = segmentation.limbus_circle
    iris_px, usable = 2 * limbus.radius, np.count_nonzero(strip.mask) / strip.mask.size
    dilation = segmentation.pupil_circle.radius / limbus.radius
    focus, contrast = _pupil_edge(image, segmentation)
    oval = abs(segmentation.foreshortening)
    gaze = math.degrees(math.acos((1 - oval) / (1 + oval)))
    height, width = image.shape
    margin = min(limbus.x, limbus.y, width - limbus.x, height - limbus.y) / limbus.radius
    faults = {
        Advice.CLOSER: iris_px < _SMALL_IRIS_PX,
        Advice.FARTHER: iris_px > IRIS_PX[1],
        Advice.CENTRE: margin < 0.7,
        Advice.OPEN_WIDER: usable < _LITTLE_USABLE,
        Advice.LOOK_HERE: gaze > _AVERTED_DEG,
        Advice.HOLD_STILL: focus < _SOFT_FOCUS,
        Advice.MORE_LIGHT: contrast < _LOW_CONTRAST or dilation > _WIDE_PUPIL,
    }
    score = (
        usable
        * math.sqrt(
            focus * min(1, iris_px / _AMPLE_IRIS_PX) * min(1, contrast / (2 * _LOW_CONTRAST))
        )
        * min(1, (1 - dilation) / 0.45)
        * math.cos(math.radians(gaze))
    )
    advice = next((advice for advice, applies in faults.items() if applies), None)
    return Quality(float(score), focus, usable, iris_px, contrast, dilation, gaze, advice)


def _pupil_edge(image: Image, segmentation: Segmentation) -> tuple[float, float]:
    """Focus and contrast, from the median profile across the pupil's edge."""
    reach = _EDGE_REACH * segmentation.limbus_circle.radius * DIRECTIONS
    band = rubber_sheet(
        image, segmentation.pupil - reach, segmentation.pupil + reach, (_EDGE_ROWS, 33)
    )
    profile = np.sort(band, axis=1)[:, 16]
    dark, light = float(profile[: _EDGE_ROWS // 2].min()), float(profile[-4:].mean())
    step = max(light - dark, 0)
    # An edge that rises within 3 rows, 3% of the iris's radius, is as sharp as the encoder can use.
    return min(1, float((profile[3:] - profile[:-3]).max()) / (step + 1e-3)) * (step > 0), step / (
        light + dark + 1
    )
