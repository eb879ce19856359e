"""Iris Recognition by Learning Fragile Bits on Multi-patches using Monogenic Riesz Signals."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import euclidean_distances

from irisdoor.config.section import Section
from irisdoor.iris.geometry import Floats, Image
from irisdoor.iris.segment import Segmentation
from irisdoor.research import metrics
from irisdoor.research.metrics import Integers
from irisdoor.research.papers import bitcodes, fuzzy
from irisdoor.research.papers.bitcodes import Words
from irisdoor.research.papers.patterns import block_numbers
from irisdoor.research.papers.strips import Bits, Sheet, convolve, gabor_pair
from irisdoor.research.protocol import Answers, Classifier, nearest_of_each_eye

STRIP_SHAPE = (64, 256)
TRACKS, SECTORS = 2, 8
_KERNEL_PX = 15
_CLASSES = 5
# Quantiles of a response in one iris. Noise flips the weak; lashes and glints give the strong.
_WEAK, _STRONG = 0.25, 0.9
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
    signs: Words  # the RFiC1 code, on which fragility is learnt
    profile: Floats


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
        signs = components > 0
        rfic1, profile = bitcodes.pack(signs, sheet.mask, TRACKS), _profile(components, sheet.mask)
        if self.code == "rfic1":
            return Code(rfic1, rfic1, profile)
        steered = np.moveaxis(_ORIENTATIONS[dominant_orientation(components)], -1, 0)
        if self.code == "rfic2":
            bits = np.concatenate([steered, signs[:2], [convolve(plane, _GABOR_ODD) > 0]])
            return Code(bitcodes.pack(bits, sheet.mask, TRACKS), rfic1, profile)
        pattern = np.packbits(np.concatenate([signs, steered]), axis=0)[0]
        magnitude = np.hypot(components[0], components[1]) * sheet.mask
        return Code(self._histograms(pattern, magnitude), rfic1, profile)

    def _histograms(self, pattern: Image, magnitude: Floats) -> Floats:
        """Of each block's patterns, weighted by magnitude and summing to 1."""
        rows, columns = (size // self.block for size in STRIP_SHAPE)
        cells = block_numbers(STRIP_SHAPE, (rows, columns)) * self.bins
        cells = cells + pattern // (256 // self.bins)
        sums = np.bincount(cells.ravel(), magnitude.ravel(), rows * columns * self.bins)
        sums = sums.reshape(rows, columns, self.bins)
        shares = sums / np.maximum(sums.sum(axis=2, keepdims=True), 1e-9)
        return _by_patch(shares).reshape(TRACKS * SECTORS if self.patches else 1, -1)

    def fit(self, features: Sequence[Code], eyes: Integers, seed: int) -> Classifier:
        weigh = _learn_weights(features, eyes, seed) if self.patches else _no_weights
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


def _profile(components: Floats, mask: Bits) -> Floats:
    """(patch, 10): each response's share of weak or hidden bits, then of glaringly strong ones."""
    strength = np.abs(components)
    seen = strength[:, mask] if mask.any() else strength.reshape(len(strength), -1)
    weak, strong = np.quantile(seen[:, ::7], [_WEAK, _STRONG], axis=1)[..., None, None]
    flags = np.concatenate([(strength <= weak) | ~mask, (strength > strong) & mask])
    return _by_patch(np.moveaxis(flags, 0, -1)).mean(axis=1)


def _no_weights(codes: Sequence[Code]) -> Floats:
    return np.ones((len(codes), 1), np.float32)


def _consistency(code: Words, other: Words) -> Floats:
    """Each patch's bits that recur in another image of the eye, less those that flip."""
    other = bitcodes.aligned(other, code)
    shared, flipped = code[1] & other[1], code[0] ^ other[0]
    kept, lost = (
        np.unpackbits(words.view(np.uint8))
        .reshape(TRACKS * SECTORS, -1)
        .sum(axis=1, dtype=np.int32)
        for words in (shared & ~flipped, shared & flipped)
    )
    return kept - lost


def _learn_weights(
    training: Sequence[Code], eyes: Integers, seed: int
) -> Callable[[Sequence[Code]], Floats]:
    """Five classes of patch, weighing 0 to 4 in order of how consistent their bits proved."""
    points = np.concatenate([code.profile for code in training])
    start = np.random.default_rng(seed).choice(points, _CLASSES, replace=False)
    centres = fuzzy.c_means(points, start)

    def classes(codes: Sequence[Code]) -> Integers:
        return np.array([cdist(code.profile, centres).argmin(axis=1) for code in codes])

    if not (repeated := np.flatnonzero(eyes[:-1] == eyes[1:])).size:
        return lambda codes: np.ones((len(codes), TRACKS * SECTORS), np.float32)
    labels = classes(training)[repeated].ravel()
    proved = np.ravel([_consistency(training[n].signs, training[n + 1].signs) for n in repeated])
    means = np.bincount(labels, proved, _CLASSES) / np.bincount(labels, None, _CLASSES).clip(1)
    ranks = means.argsort().argsort().astype(np.float32)
    return lambda codes: ranks[classes(codes)]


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
