"""What stays the same about one rendered eye, all drawn from its identity number.

Lengths are in iris radii, x towards the temple and y down. Tones are reflectances in 0..1.
"""

from dataclasses import dataclass
from functools import cache, lru_cache

import cv2
import numpy as np

from irisdoor.iris.geometry import Floats

TEXTURE_SHAPE = (64, 512)  # rows from pupil to limbus, columns once round
SURROUND_REACH = 5.0  # the skin round the eye is drawn this far each way
SURROUND_PX = 32  # pixels a unit in `Anatomy.surround`


@dataclass(frozen=True)
class Anatomy:
    """One eye."""

    texture: Floats  # the unwrapped iris, with its tone
    surround: Floats  # brow, crease and socket, as a factor on the skin
    skin: float
    sclera: float
    pupil: float
    pupil_offset: tuple[float, float]
    pupil_waves: Floats  # (amplitude, phase) of the outline's harmonics from the second up
    limbus_height: float
    limbus_softness: float
    half_width: float
    upper_lid: float  # how far each lid stands from the line between the corners
    lower_lid: float
    lid_skew: float
    liner: float  # how dark the lid's edge is
    lashes: Floats  # rows of (place along the lid in -1..1, length, direction, curl)
    lash_tone: float
    lash_width: float


@cache
def white_noise() -> Floats:
    """A fixed 1024 x 1024 field of unit noise. Slicing it costs far less than drawing anew."""
    return np.random.default_rng(0).standard_normal((1024, 1024), dtype=np.float32)


def smooth_noise(
    rng: np.random.Generator, cells: tuple[int, int], shape: tuple[int, ...]
) -> Floats:
    """Noise of about unit variance with `cells` (rows, columns) of detail, seamless sideways."""
    grid = rng.standard_normal(cells, dtype=np.float32)
    wide = cv2.resize(np.tile(grid, 2), (2 * shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)
    return np.asarray(wide[:, shape[1] // 2 :][:, : shape[1]], np.float32)


def _texture(rng: np.random.Generator) -> Floats:
    """Fibres, crypts, a collarette and furrows, as a factor near 1."""

    def noise(rows: int, columns: int) -> Floats:
        return smooth_noise(rng, (rows, columns), TEXTURE_SHAPE)

    depth = np.linspace(0, 1, TEXTURE_SHAPE[0], dtype=np.float32)[:, None]
    collarette = rng.uniform(0.25, 0.42) + 0.04 * noise(1, 24)
    detail = rng.uniform(0.3, 1.0) * noise(5, 150) + 0.7 * noise(18, 110) + 0.7 * noise(10, 56)
    detail += 0.45 * noise(5, 20) + 0.4 * noise(32, 220)
    crypts = np.clip(2.5 * (noise(9, 60) - rng.uniform(1.1, 1.7)), 0, 1)
    detail -= 2.5 * crypts * np.exp(-(((depth - collarette - 0.1) / 0.3) ** 2))
    detail += rng.uniform(0, 1.3) * np.exp(-(((depth - collarette) / 0.06) ** 2))
    detail += 0.6 * noise(30, 9) * (depth > 0.6)
    detail *= rng.uniform(0.06, 0.12) * (1 - rng.uniform(0.1, 0.55) * depth)
    rim = 1 - rng.uniform(0, 0.3) * depth**4 - rng.uniform(0, 0.35) * np.exp(-depth / 0.04)
    return np.asarray((1 + detail) * rim * (1 + rng.uniform(-0.2, 0.2) * (depth - 0.5)), np.float32)


def _surround(rng: np.random.Generator, half_width: float, upper_lid: float) -> Floats:
    size = int(2 * SURROUND_REACH * SURROUND_PX)
    x = np.linspace(-SURROUND_REACH, SURROUND_REACH, size, dtype=np.float32)[None, :]
    y = x.T
    across = np.exp(-((x / (1.1 * half_width)) ** 4))
    shade = rng.uniform(0.05, 0.3) * np.exp(-((x / 3) ** 2)) * np.exp(-(((y + 0.4) / 1.7) ** 2))
    arch = upper_lid * (1 - (x / half_width) ** 2)
    for line, strength in ((-arch - rng.uniform(0.3, 0.8), 0.4), (1.4 - 0.1 * x**2, 0.12)):
        shade += rng.uniform(0, strength) * across / (1 + ((y - line) / 0.08) ** 2)
    shade += 0.03 * smooth_noise(rng, (9, 9), (size, size))

    count = int(rng.integers(120, 450))
    along = rng.uniform(-2.8, 3.4, count)
    height = -rng.uniform(2.7, 3.6) + 0.08 * (along - 0.6) ** 2 + rng.normal(0, 0.22, count)
    heading = rng.normal(-0.5 + 0.2 * along, 0.25)
    roots = np.stack([along, height], axis=1)
    tips = roots + 0.55 * np.stack([np.cos(heading), np.sin(heading)], axis=1)
    hairs = ((np.stack([roots, tips], axis=1) + SURROUND_REACH) * SURROUND_PX).astype(np.int32)
    brow = np.zeros((size, size), np.uint8)
    cv2.polylines(brow, list(hairs), False, (255,), 1, cv2.LINE_AA)
    shade += brow * np.float32(rng.uniform(0.2, 0.7) / 255)

    fade = np.clip(SURROUND_REACH - np.abs(x), 0, 1)
    return np.asarray(1 - np.minimum(shade, 0.85) * fade * fade.T, np.float32)


def _lashes(rng: np.random.Generator) -> Floats:
    count = int(rng.integers(40, 130))
    place = rng.uniform(-0.75, 0.97, count)
    # Directions are angles from straight up. Some people's lashes hang over the iris.
    hanging = rng.random(count) < rng.choice([0.03, 0.2, 0.9], p=[0.5, 0.25, 0.25])
    fan = 0.25 + 0.9 * place + rng.normal(0, 0.25, count)
    length = rng.uniform(0.2, 0.55) * rng.uniform(0.4, 1.2, count)
    direction = np.where(hanging, np.pi - 0.7 * fan, fan)
    return np.stack([place, length, direction, rng.normal(0, 0.5, count)], 1).astype(np.float32)


@lru_cache(maxsize=32)
def anatomy(identity: int) -> Anatomy:
    """The eye with this number (0 or more). Different numbers give unrelated irises."""
    rng = np.random.default_rng([identity, 0x1815])
    sclera = rng.uniform(0.6, 0.85)
    half_width, upper_lid = rng.uniform(2.0, 2.6), rng.uniform(0.85, 1.25)
    waves = np.stack([rng.uniform(0, 1, 4) * [0.03, 0.012, 0.007, 0.004], rng.uniform(0, 7, 4)], 1)
    return Anatomy(
        texture=_texture(rng) * np.float32(sclera * rng.uniform(0.45, 0.8)),
        surround=_surround(rng, half_width, upper_lid),
        skin=rng.uniform(0.6, 0.92),
        sclera=sclera,
        pupil=rng.uniform(0.02, 0.12),
        pupil_offset=(rng.normal(-0.02, 0.02), rng.normal(-0.01, 0.02)),
        pupil_waves=waves.astype(np.float32),
        limbus_height=rng.uniform(0.95, 1.0),
        limbus_softness=rng.uniform(0.05, 0.16),
        half_width=half_width,
        upper_lid=upper_lid,
        lower_lid=rng.uniform(0.65, 0.95),
        lid_skew=rng.uniform(-0.25, 0.1),
        liner=rng.uniform(0.1, 0.85),
        lashes=_lashes(rng),
        lash_tone=rng.uniform(0.04, 0.35),
        lash_width=rng.uniform(0.012, 0.026),
    )
