"""The glint challenge: the reflection on the cornea must follow a random order of the banks."""

import math
from enum import IntEnum

import cv2
import numpy as np

from irisdoor.iris.geometry import Circle, Floats
from irisdoor.iris.liveness.closeup import RADIUS_PX, Closeup

# Lengths are in iris radii.
SEARCH_REACH = 0.6  # from the pupil's centre; farther out lie the wet lid margins
STILL_WITHIN = 0.08  # more than a small saccade moves a glint, less than the banks do
LONGEST_MOVE = 0.8
MIN_RISE = 70  # grey levels over the surroundings, which the iris's own pattern seldom reaches
OVER_SKIN = 1.15
CLIPPED = 230  # unless the skin is nearly white itself
_SPOT = np.ones((15, 15), np.uint8)  # anything wider is glare, not a glint

MISREAD_RATE = 0.02  # what the bet allows for a live eye; lower gains little, and costs more a miss
MISSES_OF_A_SPOOF = 5
MIN_MOVES = 4  # so that a still picture cannot pass even when one bank is drawn every time


class Side(IntEnum):
    """A bank, or a direction, as the picture shows it."""

    LEFT = -1
    RIGHT = 1


def find_glints(closeup: Closeup) -> Floats:
    """The brightest small spots on the cornea: (N, 2) iris radii from the pupil's centre."""
    pupil = Circle.of(closeup.pupil)
    rise = cv2.morphologyEx(closeup.pixels, cv2.MORPH_TOPHAT, _SPOT)
    near = cv2.circle(
        np.zeros_like(rise),
        (round(pupil.x), round(pupil.y)),
        int(SEARCH_REACH * RADIUS_PX),
        (1,),
        -1,
    )
    # Skin between lashes is a small bright spot too, but a glint outshines skin.
    skin = float(np.percentile(closeup.pixels[::4, ::4], 90))
    rise = np.where((near > 0) & (closeup.pixels > min(OVER_SKIN * skin, CLIPPED)), rise, 0)
    bright = (rise > max(MIN_RISE, 0.55 * float(rise.max()))).view(np.uint8)
    centres = cv2.connectedComponentsWithStats(bright)[3][1:]
    return np.asarray((centres - (pupil.x, pupil.y)) / RADIUS_PX, np.float32)


def movement(before: Floats, after: Floats) -> int | None:
    """A Side if a glint moved that way, 0 if all stood still, None if the frames do not say.

    Spots that both frames show, such as a window's, take no part.
    """
    if not len(before) or not len(after):
        return None
    steps = after[:, None] - before[None]
    lengths = np.hypot(steps[..., 0], steps[..., 1])
    new, gone = lengths.min(axis=1) > STILL_WITHIN, lengths.min(axis=0) > STILL_WITHIN
    if not new.any() and not gone.any():
        return 0
    across, down = steps[..., 0], steps[..., 1]
    moves = new[:, None] & gone & (np.abs(down) < 0.6 * np.abs(across)) & (lengths < LONGEST_MOVE)
    if not moves.any():
        return None
    # Spectacles add moving spots of their own. The cornea's are the nearest to the pupil.
    outward = np.hypot(*after.T)[:, None] + np.hypot(*before.T)
    return int(np.sign(across[moves][outward[moves].argmin()]))


class Challenge:
    """A running bet that the glint shows which bank was drawn.

    Each draw is a fair coin and is bet on once. The odds start at 1, and are multiplied by
    2(1 - e) for a hit and 2e for a miss. A recording cannot depend on the coin, so for it the odds
    are a supermartingale, and by Ville's inequality they ever reach 1/p with chance at most p.
    """

    def __init__(self) -> None:
        self.hits = self.misses = self.moves = self.backwards = 0
        self._last: tuple[Floats, Side] | None = None

    def add(self, glints: Floats, side: Side) -> None:
        """Bet on a frame lit by a draw that has not been bet on before."""
        if not len(glints):
            return
        last, self._last = self._last, (glints, side)
        if last is None or (moved := movement(last[0], glints)) is None:
            return
        if moved == (0 if side == last[1] else side):
            self.hits += 1
            self.moves += moved != 0
        else:
            self.misses += 1
            self.backwards += side != last[1] and moved == -side

    def passed(self, risk: float) -> bool:
        """Would a recording do this well with chance at most `risk`?"""
        odds = self.hits * math.log(2 - 2 * MISREAD_RATE) + self.misses * math.log(2 * MISREAD_RATE)
        return odds >= -math.log(risk) and self.moves >= MIN_MOVES

    @property
    def failed(self) -> bool:
        """Has it missed more often than a live eye does?"""
        return self.misses >= MISSES_OF_A_SPOOF and 4 * self.misses > self.hits
