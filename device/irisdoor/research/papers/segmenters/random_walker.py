"""Single-scale retinex, a coarse mask by random walker, and a ring fitted to that mask."""

import cv2
import numpy as np
from numpy.typing import NDArray
from skimage.segmentation import random_walker

from irisdoor.iris.geometry import Circle, Image
from irisdoor.iris.segment import Segmentation
from irisdoor.research.papers.segmenters import circles
from irisdoor.research.papers.segmenters.circles import Small

_RETINEX_SIGMA_PX = 1.5
_RETINEX_GAIN = 400  # grey levels for a log ratio of 1
_PUPIL, _IRIS, _OUTSIDE = 1, 2, 3
# Higher makes a step in grey harder to walk across.
_BETA = 250
# The walk is solved on every second pixel, which is four times less work.
_STEP = 2


def retinex(image: Image) -> Image:
    """log(image / Gaussian blur of it), as grey levels around 128."""
    light = image.astype(np.float32) + 1
    ratio = cv2.log(
        np.asarray(light / cv2.GaussianBlur(light, (0, 0), _RETINEX_SIGMA_PX), np.float32)
    )
    return np.clip(_RETINEX_GAIN * ratio + 128.5, 0, 255).astype(np.uint8)


def random_walk(image: Image) -> Segmentation | None:
    if not (small := Small.of(image)):
        return None
    rough = circles.vote_pupil(circles.outline(small.dark))
    if rough is None or (labels := _walk(small, rough)) is None:
        return None
    if (pupil := circles.vote_pupil(circles.outline(labels == _PUPIL))) is None:
        return None
    eye = labels != _OUTSIDE
    limbus = circles.vote_limbus(
        circles.upright_edges(small, pupil) * circles.grown(circles.outline(eye), 4), pupil
    )
    usable = small.without_lashes_and_glints(eye & small.ring(pupil, limbus))
    return small.segmentation(pupil, limbus, usable)


def _seeds(small: Small, pupil: Circle) -> NDArray[np.uint8]:
    """Pupil in the dark, iris beside it and wherever the ring is as grey, outside far off."""
    beyond_px = (small.radii(pupil) - 1) * pupil.radius
    rows = np.arange(len(small.grey))[:, None]
    reach = circles.vote_limbus(circles.upright_edges(small, pupil), pupil).radius - pupil.radius
    seeds = np.zeros(small.grey.shape, np.uint8)
    seeds[beyond_px > 1.25 * reach] = _OUTSIDE
    level = np.abs(rows - pupil.y - 0.25 * pupil.radius) < 0.75 * pupil.radius
    ring = (beyond_px > 3) & (beyond_px < 0.8 * reach)
    if (beside := small.smooth[ring & level]).size:
        darkest, brightest = np.percentile(beside, [5, 85])
        seeds[ring & (level | (small.smooth >= darkest) & (small.smooth <= brightest))] = _IRIS
    seeds[beyond_px < -2] = _PUPIL
    return seeds


def _walk(small: Small, pupil: Circle) -> NDArray[np.uint8] | None:
    coarse = np.s_[::_STEP, ::_STEP]
    seeds = _seeds(small, pupil)[coarse]
    if np.unique(seeds).size < 4:
        return None
    detail = cv2.GaussianBlur(retinex(small.grey).astype(np.float32), (0, 0), 1) / _RETINEX_GAIN
    channels = np.dstack([np.log1p(small.smooth), detail])[coarse]
    chances = random_walker(
        channels, seeds, _BETA, mode="bf", channel_axis=-1, return_full_prob=True, prob_tol=0.1
    )
    grow = np.array([[_STEP, 0, 0], [0, _STEP, 0]], np.float32)
    size = small.grey.shape[::-1]
    full = [cv2.warpAffine(each, grow, size, borderMode=cv2.BORDER_REPLICATE) for each in chances]
    return (np.argmax(full, axis=0) + 1).astype(np.uint8)
