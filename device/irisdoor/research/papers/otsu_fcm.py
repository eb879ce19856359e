"""Iris Recognition Based on Multilevel Thresholding Technique and Modified Fuzzy c-Means."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta
from sklearn.preprocessing import StandardScaler

from irisdoor.config.section import Section
from irisdoor.iris.geometry import Floats, Image
from irisdoor.iris.segment import Segmentation
from irisdoor.research.metrics import Integers
from irisdoor.research.papers import fuzzy
from irisdoor.research.papers.strips import Sheet, padded
from irisdoor.research.protocol import Answers, Classifier

_ROWS, _COLUMNS = 32, 256


def moments(plane: Floats, places: Integers) -> Floats:
    """(place, 4): the mean and the 2nd, 3rd and 4th central moments of each 3x3 window."""
    windows = np.lib.stride_tricks.sliding_window_view(padded(plane, 1), (3, 3))
    chosen = windows[np.unravel_index(places, plane.shape)].reshape(-1, 9)
    mean = chosen.mean(axis=1)
    spread = chosen - mean[:, None]
    squares = spread * spread
    return np.column_stack(
        [mean, *(m.mean(axis=1) for m in (squares, squares * spread, squares**2))]
    )


class OtsuFcm(Section, frozen=True):
    """Moments at randomly chosen places of the strip, clustered into one fuzzy class per eye."""

    vectors: Annotated[int, Meta(ge=1, le=_ROWS * _COLUMNS)] = 160
    # At the customary 2, every centre drifts to the mean of all, as happens in many dimensions.
    fuzziness: Annotated[float, Meta(ge=1.01, le=5)] = 1.05

    def describe(self, image: Image, segmentation: Segmentation) -> Floats:
        return Sheet.of(image, segmentation, (_ROWS, _COLUMNS)).filled()

    def fit(self, features: Sequence[Floats], eyes: Integers, seed: int) -> Classifier:
        places = np.random.default_rng(seed).choice(_ROWS * _COLUMNS, self.vectors, replace=False)

        def vectors(planes: Sequence[Floats]) -> Floats:
            """Roots bring the moments to grey levels, or one edge's 4th power drowns the rest."""
            found = np.array([moments(plane, places) for plane in planes])
            roots = np.sign(found) * np.abs(found) ** (1 / np.arange(1, 5))
            return roots.reshape(len(planes), -1)

        scaler = StandardScaler()
        known = scaler.fit_transform(vectors(features))
        means = np.array([known[eyes == eye].mean(axis=0) for eye in np.unique(eyes)])
        centres = fuzzy.c_means(known, means, self.fuzziness)

        def classify(probes: Sequence[Floats]) -> Answers:
            points = scaler.transform(vectors(probes))
            return Answers.nearest(-fuzzy.log_memberships(points, centres, self.fuzziness))

        return classify
