"""Circles from Sobel edges, and the iris as the middle class of a two-stage multi-level Otsu."""

import numpy as np
from skimage.filters import threshold_multiotsu, threshold_otsu

from irisdoor.iris.geometry import Image
from irisdoor.iris.segment import Segmentation
from irisdoor.research.papers.segmenters import circles
from irisdoor.research.papers.segmenters.circles import Small

_GROUP = 8  # grey levels that the first stage pools


def two_stage_otsu(levels: Image) -> list[int] | None:
    """The two grey levels at which the second and third of three classes begin.

    The first stage picks groups of levels, and the second runs Otsu inside each picked group.
    """
    groups = np.bincount(levels.ravel(), minlength=256).reshape(-1, _GROUP)
    if np.count_nonzero(groups.sum(axis=1)) < 3:
        return None
    picked = threshold_multiotsu(hist=(groups.sum(axis=1), np.arange(len(groups))), classes=3)
    thresholds = []
    for group in picked:
        counts = groups[group]
        last = threshold_otsu(hist=counts) if np.count_nonzero(counts) > 1 else _GROUP - 1
        thresholds.append(int(group * _GROUP + last + 1))
    return thresholds


def sobel_otsu(image: Image) -> Segmentation | None:
    if not (small := Small.of(image)):
        return None
    strength = np.hypot(*small.gradient)
    pupil = circles.vote_pupil((strength > threshold_otsu(strength)) & circles.grown(small.dark, 2))
    if pupil is None:
        return None
    limbus = circles.vote_limbus(circles.upright_edges(small, pupil), pupil)
    if not (thresholds := two_stage_otsu(small.grey)):
        return None
    iris = np.digitize(small.grey, thresholds) == 1
    return small.segmentation(pupil, limbus, iris & small.ring(pupil, limbus))
