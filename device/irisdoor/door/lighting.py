"""Why a visit saw no eye, when the light is to blame."""

import numpy as np
from numpy.typing import NDArray

# Levels of the brightest tenth of the picture, which is skin when somebody stands there.
_BRIGHT_PERCENTILE = 90
_DARK_LEVEL = 25
_DAZZLED_LEVEL = 235
# The banks raise a close face by far more than this.
_LEAST_GAIN_LEVELS = 4

DEAD_ILLUMINATOR = "too dark: the infrared illuminator is dead, or nobody is there"
SUNLIGHT = "too bright: sunlight or another lamp drowns the illuminator"
NO_INFRARED = "the picture ignores the illuminator: a visible-light camera, or nobody is there"


def diagnose(lit: NDArray[np.uint8], unlit: NDArray[np.uint8]) -> str | None:
    """Compare two glances, with the infrared on and off. None if the light is as it should be."""
    lit_level, unlit_level = (np.percentile(each, _BRIGHT_PERCENTILE) for each in (lit, unlit))
    if unlit_level >= _DAZZLED_LEVEL:
        return SUNLIGHT
    if lit_level < _DARK_LEVEL:
        return DEAD_ILLUMINATOR
    return NO_INFRARED if lit_level - unlit_level < _LEAST_GAIN_LEVELS else None
