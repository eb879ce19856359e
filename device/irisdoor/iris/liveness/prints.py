"""Does one frame show paper? A printer's screen, grain, weak black and a dull glint say so.

Each sign scores 0 where living eyes lie and rises along a ramp, and a total of 1 is a print. A
screen or coarse grain is enough alone. The others also come of a poor camera, so they must agree.
"""

import numpy as np

from irisdoor.iris.geometry import Image
from irisdoor.iris.liveness.print_signs import Signs, measure_signs
from irisdoor.iris.segment import Segmentation

# Where each sign starts to count, and where it would be enough alone.
LATTICE = (10, 24)  # two crossing peaks; electrical hum in a camera makes only one
RIPPLE = (0.004, 0.014)
SENSOR_RIPPLE = (0.008, 0.025)
GRAIN = (0.0075, 0.017)
BLACK = (0.15, 0.45)
SOFTNESS = (0.05, 0.3)
NOISE = (0.008, 0.05)
MOTTLE = (0.0023, 0.0045)
MOST_FOR_ROUGHNESS = 0.55  # noise and mottle together, since a dim camera has both

SHARP_PEAK = 14  # lower ones arise by chance, and from rows of lashes
DULL_GLINT = 0.5  # what a glint adds that is no brighter than paper
TRUE_GLINT = -0.4  # and one that is brighter than any paper
_SPOT_RISE = 0.25  # over the pupil's tone, for there to be a glint at all


def looks_printed(image: Image, segmentation: Segmentation) -> bool:
    """Does the eye look like ink on paper?"""
    return print_score(measure_signs(image, segmentation)) >= 1


def print_score(signs: Signs) -> float:
    """About 0 for a living eye, and 1 or more for a print."""

    def ramp(value: float, ends: tuple[float, float]) -> float:
        return float(np.interp(value, ends, (0, 1)))

    texture = max(
        ramp(signs.cross_peak, LATTICE),
        ramp(signs.ripple, RIPPLE) if signs.peak > SHARP_PEAK else 0,
        ramp(signs.sensor_ripple, SENSOR_RIPPLE),
        ramp(signs.grain, GRAIN),
    )
    dull = signs.black + _SPOT_RISE < signs.glint < 1.15
    glint = TRUE_GLINT if signs.glint_clipped else DULL_GLINT * dull
    rough = min(ramp(signs.noise, NOISE) + ramp(signs.mottle, MOTTLE), MOST_FOR_ROUGHNESS)
    tones = ramp(signs.black, BLACK) + ramp(signs.softness, SOFTNESS) + rough + glint
    return texture + max(0, tones)
