"""A fast iris recognition system through optimum feature extraction."""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
import pywt
from msgspec import Meta
from sklearn.svm import SVC
from sklearn.utils.extmath import randomized_svd

from irisdoor.config.section import Section
from irisdoor.iris.geometry import Floats, Image
from irisdoor.iris.segment import Segmentation
from irisdoor.research.metrics import Integers
from irisdoor.research.papers.strips import Sheet, convolve, gabor_pair
from irisdoor.research.protocol import Answers, Classifier

Features = Literal["dwt-pca", "pca", "gabor", "gabor-pca"]

_STRIP_SHAPE = (60, 300)
_GABOR_BANK = [gabor_pair(12, angle) for angle in np.arange(4) * np.pi / 4]
# Features are scaled to a mean squared length of 1, so this is all but a hard margin.
_PENALTY = 100.0


class DwtPcaSvm(Section, frozen=True):
    """The strip's LL band, reduced by PCA, for a linear SVM of each eye against the rest."""

    features: Features = "dwt-pca"
    components: Annotated[int, Meta(ge=1)] = 100

    def describe(self, image: Image, segmentation: Segmentation) -> Floats:
        plane = Sheet.of(image, segmentation, _STRIP_SHAPE).filled()
        if self.features == "dwt-pca":
            return pywt.dwt2(plane, "haar")[0].ravel()
        if self.features == "pca":
            return plane.ravel()
        bank = [np.hypot(convolve(plane, even), convolve(plane, odd)) for even, odd in _GABOR_BANK]
        return np.stack(bank)[:, ::2, ::2].ravel()

    def fit(self, features: Sequence[Floats], eyes: Integers, seed: int) -> Classifier:
        mean = np.mean(features, axis=0)
        known, axes = np.stack(features) - mean, None
        if self.features != "gabor":
            axes = randomized_svd(known, min(self.components, *known.shape), random_state=seed)[2].T
            known = known @ axes
        normals, offsets = _hyperplanes(known, eyes)

        def classify(probes: Sequence[Floats]) -> Answers:
            centred = np.stack(probes) - mean
            reduced = centred if axes is None else centred @ axes
            return Answers.nearest(-(reduced @ normals + offsets))

        return classify


def _hyperplanes(known: Floats, eyes: Integers) -> tuple[Floats, Floats]:
    """w and b for each eye. Solved on one Gram matrix, so long vectors cost no more to train."""
    count = int(eyes.max()) + 1
    duals, offsets = np.zeros((len(known), count), np.float32), np.zeros(count, np.float32)
    gram = (known @ known.T).astype(np.float64)
    scale = float(gram.diagonal().mean()) or 1.0
    gram /= scale
    for eye in range(count if count > 1 else 0):
        svm = SVC(C=_PENALTY, kernel="precomputed").fit(gram, eyes == eye)
        duals[svm.support_, eye], offsets[eye] = svm.dual_coef_[0], svm.intercept_[0]
    return known.T @ duals / scale, offsets
