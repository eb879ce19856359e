"""Block-based Local Binary Patterns for Distant Iris Recognition Using Various Distance Metrics."""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta
from scipy.spatial.distance import cdist
from sklearn.preprocessing import MinMaxScaler

from irisdoor.config.section import Section
from irisdoor.iris.geometry import Floats, Image
from irisdoor.iris.segment import Segmentation
from irisdoor.research.metrics import Integers
from irisdoor.research.papers import patterns
from irisdoor.research.papers.segmenters.random_walker import retinex
from irisdoor.research.papers.strips import Sheet, convolve
from irisdoor.research.protocol import Answers, Classifier, nearest_of_each_eye

Distance = Literal[
    "euclidean", "minkowski", "cityblock", "canberra", "braycurtis",
    "chebyshev", "sokalsneath", "cosine", "correlation", "jaccard",
]  # fmt: skip
Variant = Literal["block", "no-block", "gradient", "fuzzy", "shift"]

_STRIP_SHAPE = (64, 512)
_SOBEL = np.outer([1.0, 2.0, 1.0], [1.0, 0.0, -1.0])
# Fuzzy and shift LBP doubt a difference under this many of the window's standard deviations.
_DOUBT = 0.25
_SHIFT_STEPS = 7


class BlockLbp(Section, frozen=True):
    """Histograms of LBP labels in a grid of blocks, scaled to 0..1 and classified by KNN."""

    points: Annotated[int, Meta(ge=4, le=12)] = 8
    radius: Annotated[float, Meta(ge=1, le=8)] = 4.0
    window: Annotated[int, Meta(ge=16, le=512)] = 72
    grid: Annotated[str, Meta(pattern=r"^([1-9]|1[0-6])x([1-9]|1[0-6])$")] = "4x4"
    labels: patterns.Labels = "u2"
    variant: Variant = "block"
    # Whether the features, and not only the paper's segmenter, see the retinex image.
    retinex: bool = False
    distance: Distance = "braycurtis"
    k: Annotated[int, Meta(ge=1)] = 3

    def describe(self, image: Image, segmentation: Segmentation) -> Floats:
        strip = Sheet.of(retinex(image) if self.retinex else image, segmentation, _STRIP_SHAPE)
        sheet = Sheet(strip.filled(), strip.mask).resized((self.window, self.window))
        plane = sheet.pixels
        if self.variant == "gradient":
            plane = np.hypot(convolve(plane, _SOBEL), convolve(plane, _SOBEL.T))
        rows, columns = (1, 1) if self.variant == "no-block" else map(int, self.grid.split("x"))
        blocks = np.where(sheet.mask, patterns.block_numbers(plane.shape, (rows, columns)), -1)
        table = patterns.label_table(self.points, self.labels)
        counts = np.sum(
            [
                patterns.histograms(bits, blocks, rows * columns, table)
                for bits in self._bits(plane)
            ],
            axis=0,
        )
        return (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)).ravel()

    def _bits(self, plane: Floats) -> list[Floats]:
        steps = patterns.differences(plane, patterns.circle(self.points, self.radius))
        doubt = _DOUBT * float(plane.std()) + 1e-6
        if self.variant == "fuzzy":
            return [np.clip(0.5 + steps / (2 * doubt), 0, 1)]
        shifts = np.linspace(-doubt, doubt, _SHIFT_STEPS) if self.variant == "shift" else [0.0]
        return [(steps >= shift).astype(np.float32) for shift in shifts]

    def fit(self, features: Sequence[Floats], eyes: Integers, seed: int) -> Classifier:
        scaler = MinMaxScaler().fit(features)

        def scaled(vectors: Sequence[Floats]) -> Floats:
            values = scaler.transform(vectors)
            return values > 0 if self.distance in ("sokalsneath", "jaccard") else values

        known = scaled(features)

        def classify(probes: Sequence[Floats]) -> Answers:
            matrix = np.nan_to_num(cdist(scaled(probes), known, self.distance), nan=np.inf)
            return Answers(nearest_of_each_eye(matrix, eyes), vote(matrix, eyes, self.k))

        return classify


def vote(distances: Floats, eyes: Integers, k: int) -> Integers:
    """The commonest eye among each row's k nearest. A tie goes to the nearer."""
    nearest = eyes[np.argsort(distances, axis=1, kind="stable")[:, :k]]
    return np.array([row[np.bincount(row)[row].argmax()] for row in nearest])
