"""What a distance means: the chance that two different eyes come that close.

The model is an exponential tail laid above every measured one. The measured tails fall off
faster, as a Gaussian's does, so the farther out it is used the more cautious it is.
docs/recognition.md says where the measurements end.
"""

import math

_ANCHOR_DISTANCE, _ANCHOR_CHANCE = 0.451, 1e-4
_DECADE = 0.0048  # of distance, for each tenfold fall in the chance


def chance(distance: float) -> float:
    """An upper bound on the share of different-eye pairs at this distance or nearer."""
    return min(1.0, _ANCHOR_CHANCE * 10 ** ((distance - _ANCHOR_DISTANCE) / _DECADE))


def chance_of_both(first: float, second: float) -> float:
    """The chance that two independent comparisons are, together, this good (Fisher's method)."""
    product = chance(first) * chance(second)
    return product * (1 - math.log(product))


def frame_share(frame: int) -> float:
    """The part of a visit's risk that its nth frame may spend: 1/2, 1/6, 1/12... sum to 1."""
    return 1 / (frame * (frame + 1))
