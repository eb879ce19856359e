"""What one frame shows of paper, as numbers."""

from dataclasses import dataclass

import cv2
import numpy as np

from irisdoor.iris.geometry import Circle, Floats, Image
from irisdoor.iris.segment import Segmentation
from irisdoor.iris.unwrap import rubber_sheet

_SPECTRUM_PX = 256
_LOWEST_SCREEN = 0.07  # cycles a pixel; slower waves are lashes and lids
_CLIPPED = 235  # video cameras stop here
_BLOCK_PX = 12
_RADIUS_PX = 80  # grain is measured with the iris scaled down to this


@dataclass(frozen=True)
class Signs:
    """Tones are shares of the brightest skin or sclera."""

    peak: float  # the spectrum's tallest peak over its surroundings, in power
    ripple: float  # the amplitude of that peak's wave
    cross_peak: float  # the tallest peak in another direction
    sensor_ripple: float  # the strongest wave at a frequency that sensors and JPEG also make
    grain: float  # the roughness of the smoothest bright places, beyond the sensor's noise
    noise: float  # that noise, or a dither too fine to resolve
    mottle: float  # the same at the size of paper's clouds of fibre, about half a millimetre
    black: float  # the pupil's tone
    glint: float  # the brightest place in the pupil
    glint_clipped: bool  # it is as bright as the camera can show
    softness: float  # the width of the pupil's edge, in iris radii


def measure_signs(image: Image, segmentation: Segmentation) -> Signs:
    """Look at the eye and the skin round it."""
    limbus = segmentation.limbus_circle
    region = _window(image, limbus, 2 * limbus.radius, 1.5 * limbus.radius)
    if (scale := _RADIUS_PX / limbus.radius) < 0.8:
        region = np.asarray(
            cv2.resize(region, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        )
    means = _blocks(region)
    white = max(float(np.percentile(means, 95)), 1.0)
    pupil = segmentation.pupil
    centre = np.broadcast_to(pupil.mean(axis=0), pupil.shape).copy()
    inside = rubber_sheet(image, centre, 0.2 * centre + 0.8 * pupil, (16, 96))
    cornea = _window(image, segmentation.pupil_circle, 0.5 * limbus.radius, 0.5 * limbus.radius)
    return Signs(
        *_screen(_window(image, limbus, _SPECTRUM_PX / 2, _SPECTRUM_PX / 2) / white),
        *_grain(region, means, white),
        mottle=_mottle(region, white),
        black=float(np.percentile(inside[4:], 30)) / white,
        glint=float(inside.max()) / white,
        glint_clipped=float(cornea.max()) >= _CLIPPED,
        softness=_softness(image, pupil, centre, limbus.radius),
    )


def _window(image: Image, at: Circle, half_width: float, half_height: float) -> Floats:
    """The pixels round a point, moved or cut to lie within the frame."""
    height, width = min(int(2 * half_height), len(image)), min(int(2 * half_width), image.shape[1])
    top = int(np.clip(at.y - height / 2, 0, len(image) - height))
    left = int(np.clip(at.x - width / 2, 0, image.shape[1] - width))
    return image[top : top + height, left : left + width].astype(np.float32)


def _blocks(values: Floats) -> Floats:
    step = _BLOCK_PX // 2
    return np.asarray(cv2.blur(values, (_BLOCK_PX, _BLOCK_PX))[step::step, step::step])


def _screen(patch: Floats) -> tuple[float, float, float, float]:
    """A halftone is a lattice, and so a few sharp peaks in the spectrum."""
    taper = cv2.createHanningWindow(patch.shape[::-1], cv2.CV_32F)
    detail = np.zeros((_SPECTRUM_PX, _SPECTRUM_PX), np.float32)
    # Clipping keeps a ring of glints, which is a lattice too, from counting.
    detail[: len(patch), : patch.shape[1]] = (patch - cv2.blur(patch, (9, 9))).clip(
        -0.15, 0.15
    ) * taper
    waves: Floats = cv2.dft(detail, flags=cv2.DFT_COMPLEX_OUTPUT)
    power = cv2.blur(waves[..., 0] ** 2 + waves[..., 1] ** 2, (3, 3)) + 1e-3
    floor = np.exp(cv2.blur(np.log(power), (19, 19)))
    height = power / floor
    amplitude = 6 * np.sqrt(np.maximum(power - 8 * floor, 0) / (detail.size * (taper**2).sum()))

    across = np.fft.fftfreq(_SPECTRUM_PX).astype(np.float32)
    down = across[:, None]
    fast = across**2 + down**2 > _LOWEST_SCREEN**2
    # Rows, columns, interlacing and a colour mosaic show on the axes and at the highest frequency,
    # and JPEG's blocks at multiples of an eighth.
    inner = (np.abs(across) > 0.012) & (np.abs(across) < 0.47)
    eighth = np.abs(8 * across - np.rint(8 * across)) < 0.07
    free = fast & inner & inner[:, None] & ~(eighth & eighth[:, None])
    doubtful = fast & ~free & (np.abs(across) < 0.47) & (np.abs(down) < 0.47)
    row, column = np.unravel_index(np.argmax(height * free), height.shape)
    a, b = across[column], across[row]
    crossing = (a * across + b * down) ** 2 < 0.4 * (a**2 + b**2) * (across**2 + down**2)
    return (
        float(height[row, column]),
        float(amplitude[row, column]),
        float((height * (free & crossing)).max()),
        float((amplitude * doubtful).max()),
    )


def _grain(region: Floats, means: Floats, white: float) -> tuple[float, float]:
    """Some sclera or skin of a living eye is always smooth. Fibres and ink drops are everywhere."""
    coarse = cv2.GaussianBlur(region, (0, 0), 1.0) - cv2.GaussianBlur(region, (0, 0), 2.0)
    bend = np.array([1, -2, 1], np.float32)
    fine = cv2.sepFilter2D(region, -1, bend, bend)
    bright = (means > 0.5 * white) & (means < 245)
    if not bright.any():
        return 0.0, 0.0
    # White noise of variance v gives 0.036 v in the coarse band, and 36 v in the fine one.
    rough, noise = (
        float(np.percentile((_blocks(band**2) / np.maximum(means, 1) ** 2)[bright], 10))
        for band in (coarse, fine)
    )
    return float(np.sqrt(max(rough - noise / 1000, 0))), float(np.sqrt(noise) / 6)


def _mottle(region: Floats, white: float) -> float:
    """Slopes are taken in each place's flattest direction, so that folds and hairs do not count."""
    half = cv2.pyrDown(region)
    band: Floats = cv2.GaussianBlur(half, (0, 0), 1.1) - cv2.GaussianBlur(half, (0, 0), 2.3)
    band = band - cv2.GaussianBlur(band, (0, 0), 1.5)
    flattest = cv2.cornerMinEigenVal(band, 8)[::3, ::3]
    means = cv2.blur(half, (8, 8))[::3, ::3]
    bright = (means > 0.5 * white) & (means < _CLIPPED)
    slopes = np.sqrt(np.abs(flattest[bright])) / means[bright]
    return float(np.percentile(slopes, 5)) if bright.any() else 0.0


def _softness(image: Image, pupil: Floats, centre: Floats, radius: float) -> float:
    reach, rows = 0.12, 24
    step = (pupil - centre) / np.hypot(*(pupil - centre).T)[:, None] * np.float32(reach * radius)
    profile = np.median(rubber_sheet(image, pupil - step, pupil + step, (rows, 48)), axis=1)
    return float(np.ptp(profile) / max(np.diff(profile).max(), 1e-3) * 2 * reach / rows)
