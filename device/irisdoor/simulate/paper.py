"""A picture printed on paper, as an infrared camera sees it."""

from dataclasses import dataclass
from enum import StrEnum

import cv2
import numpy as np
from numpy.typing import NDArray

from irisdoor.iris.geometry import Floats
from irisdoor.simulate.sensor import grain

IRIS_MM = 12.0
_OVERSAMPLE = 3  # dots are drawn this much finer than the camera's pixels


class Screen(StrEnum):
    """How a printer makes grey out of ink."""

    DOTS = "laser dots"
    LINES = "laser lines"
    SCATTER = "inkjet"
    CONTINUOUS = "photo paper"


@dataclass(frozen=True)
class Printer:
    """One printer, with its paper. Tones are as the camera records them, in 0..1."""

    screen: Screen = Screen.DOTS
    lines_per_inch: float = 106.0
    angle_deg: float = 45.0
    black: float = 0.18
    white: float = 0.85
    dot_gain: float = 1.2  # the power to which the tones are raised
    spread_mm: float = 0.06  # of the ink, and of light within the paper
    mottle: float = 0.02  # the paper's fibres
    seed: int = 0


# Too good for the print check, so that the checks after it have something to stop.
PHOTO_LAB = Printer(Screen.CONTINUOUS, black=0.04, dot_gain=1, spread_mm=0.03, mottle=0.003)


def random_printer(rng: np.random.Generator, screen: Screen | None = None) -> Printer:
    """An office printer of this kind or, by default, of any kind that takes plain paper."""
    plain = (Screen.DOTS, Screen.DOTS, Screen.LINES, Screen.SCATTER, Screen.SCATTER)
    white = rng.uniform(0.55, 0.95)
    return Printer(
        screen=screen or plain[rng.integers(len(plain))],
        lines_per_inch=rng.uniform(60, 170),
        angle_deg=rng.choice([45, 45, 15, 0]) + rng.normal(0, 4),
        black=white * rng.uniform(0.08, 0.4),
        white=white,
        dot_gain=rng.uniform(0.8, 1.6),
        spread_mm=rng.uniform(0.03, 0.12),
        mottle=rng.uniform(0.008, 0.03),
        seed=int(rng.integers(2**31)),
    )


def _thresholds(shape: tuple[int, ...], printer: Printer, px_per_mm: float) -> Floats:
    """The tone in 0..1 above which each place is left bare."""
    if printer.screen is Screen.SCATTER:
        # Drops land one by one, about three to a line of the equivalent screen.
        drop_px = max(1.0, px_per_mm * 25.4 / (3 * printer.lines_per_inch))
        drops = grain((int(shape[0] / drop_px), int(shape[1] / drop_px)), printer.seed + 1)
        even = (1 + np.tanh(0.85 * drops)) / 2
        return np.asarray(cv2.resize(even, shape[::-1], interpolation=cv2.INTER_NEAREST))
    y, x = (axis.astype(np.float32) for axis in np.ogrid[: shape[0], : shape[1]])
    turn = 2 * np.pi * printer.lines_per_inch / 25.4 / px_per_mm
    step = complex(turn * np.exp(1j * np.radians(printer.angle_deg)))
    waves = np.cos(step.real * x + step.imag * y)
    if printer.screen is Screen.DOTS:
        waves = (waves + np.cos(step.real * y - step.imag * x)) / 2
    return np.asarray((1 + waves) / 2, np.float32)


def print_on_paper(image: NDArray[np.uint8], iris_px: float, printer: Printer) -> Floats:
    """The light from a life-size print of the picture, ready for `photograph`."""
    px_per_mm = iris_px / IRIS_MM
    tones = cv2.GaussianBlur(image / np.float32(255), (0, 0), printer.spread_mm * px_per_mm)
    tones = cv2.pow(tones, printer.dot_gain)
    if printer.screen is not Screen.CONTINUOUS:
        fine = cv2.resize(tones, None, fx=_OVERSAMPLE, fy=_OVERSAMPLE)
        bare = fine > _thresholds(fine.shape, printer, px_per_mm * _OVERSAMPLE)
        tones = cv2.resize(bare.astype(np.float32), image.shape[::-1], interpolation=cv2.INTER_AREA)
    fibres = cv2.GaussianBlur(grain(image.shape, printer.seed), (0, 0), 0.08 * px_per_mm)
    paper = 1 + printer.mottle * fibres / fibres.std()
    return np.asarray((printer.black + (printer.white - printer.black) * tones) * paper, np.float32)
