"""Iris Recognition by Learning Fragile Bits on Multi-patches using Monogenic Riesz Signals."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics.pairwise import euclidean_distances

from irisdoor.config.section import Section
from irisdoor.iris.geometry import Floats, Image
from irisdoor.iris.segment import Segmentation
from irisdoor.research import metrics
from irisdoor.research.metrics import Integers
from irisdoor.research.papers import bitcodes, fuzzy
from irisdoor.research.papers.patterns import block_numbers
from irisdoor.research.papers.strips import Bits, Sheet, convolve, gabor_pair
from irisdoor.research.protocol import Answers, Classifier, nearest_of_each_eye

STRIP_SHAPE = (64, 256)
TRACKS, SECTORS = 2, 8
_KERNEL_PX = 15
_CLASSES = 5
# A bit is fragile where its response is among this share of the weakest in the iris.
_WEAK = 0.25
_ORIENTATIONS = np.array([list(bits) for bits in ("000", "001", "011", "111", "110", "100")]) == "1"
_GABOR_ODD = gabor_pair(16)[1]


def _kernel() -> NDArray[np.floating[Any]]:
    """h_x = x / (2 pi |(x, y)| ** 3). Its transpose is h_y."""
    y, x = np.indices((_KERNEL_PX, _KERNEL_PX)) - _KERNEL_PX // 2
    return x / (2 * np.pi * np.maximum(np.hypot(x, y), 1) ** 3)


def responses(plane: Floats) -> Floats:
    """The first- and second-order Riesz components: x, y, xx, xy, yy."""
    h = _kernel()
    x, y = convolve(plane, h), convolve(plane, h.T)
    return np.stack([x, y, convolve(x, h), convolve(x, h.T), convolve(y, h.T)])


def dominant_orientation(components: Floats) -> Integers:
    """Which of six directions, 30 degrees apart, the steered second-order response peaks in."""
    angles = np.arange(len(_ORIENTATIONS)) * np.pi / len(_ORIENTATIONS)
    cos, sin = np.cos(angles), np.sin(angles)
    steering = np.array([cos**2, 2 * cos * sin, sin**2], np.float32)
    return np.tensordot(components[2:], steering, (0, 0)).argmax(axis=-1)


class Code(NamedTuple):
    features: NDArray[Any]  # packed bits, or (patch, bin) histograms
    fragility: Floats  # (patch, component): the share of bits that are weak or hidden


class Riesz(Section, frozen=True):
    """Signs of Riesz responses, as bits (RFiC1, RFiC2) or as histograms of 8-bit codes (RSBP)."""

    code: Literal["rsbp", "rfic1", "rfic2"] = "rsbp"
    patches: bool = True
    block: Literal[4, 8, 16, 32] = 8
    bins: Literal[4, 8, 16, 32, 64, 128, 256] = 16

    def describe(self, image: Image, segmentation: Segmentation) -> Code:
        sheet = Sheet.of(image, segmentation, STRIP_SHAPE)
        plane = sheet.filled()
        components = responses(plane)
        signs, fragility = components > 0, _fragility(components, sheet.mask)
        if self.code == "rfic1":
            return Code(bitcodes.pack(signs, sheet.mask, TRACKS), fragility)
        steered = np.moveaxis(_ORIENTATIONS[dominant_orientation(components)], -1, 0)
        if self.code == "rfic2":
            bits = np.concatenate([steered, signs[:2], [convolve(plane, _GABOR_ODD) > 0]])
            return Code(bitcodes.pack(bits, sheet.mask, TRACKS), fragility)
        pattern = np.packbits(np.concatenate([signs, steered]), axis=0)[0]
        magnitude = np.hypot(components[0], components[1]) * sheet.mask
        return Code(self._histograms(pattern, magnitude), fragility)

    def _histograms(self, pattern: Image, magnitude: Floats) -> Floats:
        """Of each block's patterns, weighted by magnitude and summing to 1."""
        rows, columns = (size // self.block for size in STRIP_SHAPE)
        cells = block_numbers(STRIP_SHAPE, (rows, columns)) * self.bins
        cells += pattern // (256 // self.bins)
        sums = np.bincount(cells.ravel(), magnitude.ravel(), rows * columns * self.bins)
        sums = sums.reshape(rows, columns, self.bins)
        shares = sums / np.maximum(sums.sum(axis=2, keepdims=True), 1e-9)
        return _by_patch(shares).reshape(TRACKS * SECTORS if self.patches else 1, -1)

    def fit(self, features: Sequence[Code], eyes: Integers, seed: int) -> Classifier:
        weigh = _learn_weights(features, seed) if self.patches else _no_weights
        known, known_weights = np.stack([code.features for code in features]), weigh(features)
        compare = weighted_euclidean if self.code == "rsbp" else _weighted_hamming

        def classify(probes: Sequence[Code]) -> Answers:
            weights = common_weights(weigh(probes)[:, None], known_weights)
            matrix = compare(np.stack([code.features for code in probes]), known, weights)
            return Answers.nearest(nearest_of_each_eye(matrix, eyes))

        return classify


def _by_patch(cells: NDArray[Any]) -> Floats:
    """(row, column, depth) as (patch, cell, depth)."""
    rows, columns, depth = cells.shape
    split = cells.reshape(TRACKS, rows // TRACKS, SECTORS, columns // SECTORS, depth)
    return split.swapaxes(1, 2).reshape(TRACKS * SECTORS, -1, depth).astype(np.float32)


def _fragility(components: Floats, mask: Bits) -> Floats:
    strength = np.abs(components)
    weak = np.quantile(strength[:, mask], _WEAK, axis=1) if mask.any() else np.zeros(len(strength))
    fragile = (strength <= weak[:, None, None]) | ~mask
    return _by_patch(np.moveaxis(fragile, 0, -1)).mean(axis=1)


def _no_weights(codes: Sequence[Code]) -> Floats:
    return np.ones((len(codes), 1), np.float32)


def _learn_weights(training: Sequence[Code], seed: int) -> Callable[[Sequence[Code]], Floats]:
    """Five classes of patch, weighing 0 (the most fragile) to 4."""
    points = np.concatenate([code.fragility for code in training])
    start = np.random.default_rng(seed).choice(points, _CLASSES, replace=False)
    centres = fuzzy.c_means(points, start)
    centres = centres[np.argsort(-centres.mean(axis=1))]

    def weigh(codes: Sequence[Code]) -> Floats:
        patches = np.concatenate([code.fragility for code in codes])
        labels = euclidean_distances(patches, centres).argmin(axis=1)
        return labels.reshape(len(codes), -1).astype(np.float32)

    return weigh


def common_weights(first: Floats, second: Floats) -> Floats:
    """The larger of a patch's two weights, or 0 if either is."""
    return np.maximum(first, second) * (np.minimum(first, second) > 0)


def weighted_euclidean(probes: Floats, known: Floats, weights: Floats) -> metrics.Floats:
    """sum(w * d) / sum(w) over the patches, for (probe, known, patch) weights."""
    total = sum(
        weights[..., n] * euclidean_distances(probes[:, n], known[:, n])
        for n in range(probes.shape[1])
    )
    weight = weights.sum(axis=2)
    return np.divide(total, weight, out=np.full(weight.shape, np.inf), where=weight > 0)


def _weighted_hamming(probes: Any, known: Any, weights: Floats) -> metrics.Floats:
    rows = zip(probes, weights, strict=True)
    return np.array([bitcodes.by_shift(probe, known, row).min(axis=0) for probe, row in rows])
