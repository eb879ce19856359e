"""Personal Identity Recognition Approach Based on Iris Pattern."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from irisdoor.config.section import Section
from irisdoor.iris.geometry import Image
from irisdoor.iris.segment import Segmentation
from irisdoor.research.metrics import Integers
from irisdoor.research.papers import bitcodes, patterns
from irisdoor.research.papers.bitcodes import Words
from irisdoor.research.papers.strips import Sheet
from irisdoor.research.protocol import Answers, Classifier

_STRIP_SHAPE = (64, 512)
_CODE_SHAPE = (32, 256)
_RADII = {"8,1": [1], "16,2": [2], "both": [1, 2]}


class StableLbp(Section, frozen=True):
    """LBP codes kept bit by bit. Without selection, an eye is enrolled from one image."""

    operator: Literal["8,1", "16,2", "both"] = "both"
    selection: bool = True

    def describe(self, image: Image, segmentation: Segmentation) -> Words:
        sheet = Sheet.of(image, segmentation, _STRIP_SHAPE).resized(_CODE_SHAPE)
        offsets = [each for radius in _RADII[self.operator] for each in patterns.square(radius)]
        return bitcodes.pack(patterns.differences(sheet.pixels, offsets) >= 0, sheet.mask)

    def fit(self, features: Sequence[Words], eyes: Integers, seed: int) -> Classifier:
        codes = [[features[n] for n in np.flatnonzero(eyes == eye)] for eye in np.unique(eyes)]
        known = np.stack([stable_features(each) if self.selection else each[0] for each in codes])

        def classify(probes: Sequence[Words]) -> Answers:
            # With bits read as +1 and -1, the paper's cosine similarity is 1 - 2 * this distance.
            return Answers.nearest(
                np.array([bitcodes.by_shift(probe, known).min(axis=0) for probe in probes])
            )

        return classify


def stable_features(codes: Sequence[Words]) -> Words:
    """The bits that every code shows, and shows alike, once each is aligned with the first."""
    code, stable = codes[0]
    for other in codes[1:]:
        other_code, other_mask = bitcodes.aligned(other, codes[0])
        stable = stable & other_mask & ~(code ^ other_code)
    return np.stack([code, stable])
