"""What changes from one picture of a rendered eye to the next."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


class Glint(NamedTuple):
    """A reflection, placed and sized in iris radii from where a light on the lens would show."""

    x: float
    y: float
    radius: float = 0.04
    strength: float = 2.0  # 1 is white


# A cornea of 7.8 mm radius shows a bank 10 degrees off the lens 0.11 iris radii off centre.
LEFT_BANK = Glint(-0.11, 0.05)
RIGHT_BANK = Glint(0.11, 0.05)


@dataclass(frozen=True)
class Optics:
    """The lens, the light's evenness and the sensor."""

    blur_px: float = 0.7
    smear_px: float = 0.0  # sideways motion during the exposure
    noise: float = 2.0  # grey levels
    gain: float = 1.0
    gamma: float = 1.0
    vignette: float = 0.15  # the share of light lost in the corners
    side_light: float = 0.0  # how much brighter the right edge is than the middle


@dataclass(frozen=True)
class Pose:
    """One moment. The default is a well-lit, open eye in the middle of the frame."""

    centre: tuple[float, float] | None = None  # of the iris, in pixels
    iris_px: float = 160.0  # diameter
    dilation: float = 0.4  # pupil diameter over iris diameter, 0.15 to 0.8
    roll_deg: float = 0.0  # clockwise on the screen
    gaze_deg: tuple[float, float] = (0.0, 0.0)  # right and down
    openness: float = 1.0  # 0 shut, 1 this person's usual, 1.3 staring
    mirrored: bool = False  # the temple is on the picture's left
    glints: tuple[Glint, ...] = (LEFT_BANK, RIGHT_BANK)
    spectacles: bool = False
    glare: tuple[Glint, ...] = ()  # reflections off spectacles: these also cover lids and skin
    optics: Optics = Optics()
    seed: int = 0  # of the sensor's noise


AT_REST = Pose()


def _random_glints(rng: np.random.Generator) -> tuple[Glint, ...]:
    """The patterns that iris cameras leave: none, a few spots, or a ring."""
    count = int(rng.choice([0, 1, 2, 4, 8], p=[0.08, 0.3, 0.37, 0.1, 0.15]))
    x, y = rng.normal(0, 0.1, 2)
    reach, radius = rng.uniform(0.08, 0.25), rng.uniform(0.02, 0.045 if count > 2 else 0.08)
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False) + rng.normal(0, 0.3)
    return tuple(Glint(x + reach * np.cos(a), y + reach * np.sin(a), radius) for a in angles)


def random_pose(
    rng: np.random.Generator,
    shape: tuple[int, int] = (240, 320),
    iris_px: float = 160.0,
    *,
    hard: bool = False,
) -> Pose:
    """A willing person at the door or, if `hard`, anything that a segmenter should survive."""

    def between(easy: tuple[float, float], extreme: tuple[float, float]) -> float:
        return float(rng.uniform(*(extreme if hard else easy)))

    def about_zero(easy: float, extreme: float) -> float:
        return float(rng.triangular(-1, 0, 1)) * (extreme if hard else easy)

    spectacles = hard and rng.random() < 0.25
    glare = tuple(
        Glint(rng.normal(0, 0.9), rng.normal(0, 0.7), rng.uniform(0.08, 0.4), rng.uniform(0.2, 2))
        for _ in range(rng.integers(1, 4) if spectacles else 0)
    )
    return Pose(
        centre=(shape[1] * (0.5 + about_zero(0.08, 0.3)), shape[0] * (0.5 + about_zero(0.06, 0.3))),
        iris_px=iris_px * between((0.94, 1.06), (0.85, 1.15)),
        dilation=between((0.33, 0.5), (0.15, 0.8)),
        roll_deg=about_zero(6, 25),
        gaze_deg=(about_zero(4, 25), about_zero(3, 15)),
        openness=between((0.95, 1.2), (0.55, 1.35)),
        mirrored=hard and rng.random() < 0.5,
        glints=_random_glints(rng) if hard else (LEFT_BANK, RIGHT_BANK),
        spectacles=spectacles,
        glare=glare,
        optics=Optics(
            blur_px=between((0.6, 1.0), (0.4, 2.2)),
            smear_px=rng.uniform(0, 7) if hard and rng.random() < 0.15 else 0.0,
            noise=between((1.5, 3), (0.5, 7)),
            gain=between((0.85, 1.1), (0.45, 1.35)),
            gamma=between((1, 1), (0.65, 1.5)),
            vignette=between((0.1, 0.3), (0, 0.8)),
            side_light=about_zero(0.1, 0.5),
        ),
        seed=int(rng.integers(2**31)),
    )
