"""The five published methods. Each is a frozen set of options that can describe and fit."""

from typing import Any

from irisdoor.research.extraction import Segmenter
from irisdoor.research.papers.block_lbp import BlockLbp
from irisdoor.research.papers.dwt_pca_svm import DwtPcaSvm
from irisdoor.research.papers.otsu_fcm import OtsuFcm
from irisdoor.research.papers.riesz import Riesz
from irisdoor.research.papers.segmenters.hough import hough
from irisdoor.research.papers.segmenters.radon import radon_eyelids
from irisdoor.research.papers.segmenters.random_walker import random_walk
from irisdoor.research.papers.segmenters.sobel_otsu import sobel_otsu
from irisdoor.research.papers.stable_lbp import StableLbp

PAPERS: dict[str, tuple[type[Any], Segmenter]] = {
    "block-lbp": (BlockLbp, random_walk),
    "stable-lbp": (StableLbp, radon_eyelids),
    # This paper leaves segmentation to another. Its weights are meant to deal with lids.
    "riesz": (Riesz, hough),
    "dwt-pca-svm": (DwtPcaSvm, hough),
    "otsu-fcm": (OtsuFcm, sobel_otsu),
}
