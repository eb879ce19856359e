"""Two circles by Hough voting, with no mask."""

import cv2
import numpy as np

from irisdoor.iris.geometry import Circle, Image
from irisdoor.iris.segment import Segmentation
from irisdoor.research.papers.segmenters import circles
from irisdoor.research.papers.segmenters.circles import Small

_CANNY_THRESHOLDS = (15, 30)


def find_circles(small: Small) -> tuple[Circle, Circle] | None:
    """The pupil from the edges next to the dark, then the limbus from upright edges."""
    along_x, along_y = (each.astype(np.int16) for each in small.gradient)
    edges = cv2.Canny(along_x, along_y, *_CANNY_THRESHOLDS) > 0
    pupil = circles.vote_pupil(edges & circles.grown(small.dark, 2))
    return pupil and (pupil, circles.vote_limbus(circles.upright_edges(small, pupil), pupil))


def hough(image: Image) -> Segmentation | None:
    if not (small := Small.of(image)) or not (found := find_circles(small)):
        return None
    return small.segmentation(*found, small.ring(*found))
