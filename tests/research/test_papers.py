from functools import cache
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
from scipy import ndimage, stats
from skimage.feature import local_binary_pattern
from skimage.filters import threshold_multiotsu

from irisdoor.research import protocol
from irisdoor.research.datasets import Sample
from irisdoor.research.extraction import Settings
from irisdoor.research.papers import PAPERS, bitcodes, block_lbp, fuzzy, patterns, riesz
from irisdoor.research.papers.block_lbp import BlockLbp
from irisdoor.research.papers.dwt_pca_svm import DwtPcaSvm
from irisdoor.research.papers.otsu_fcm import OtsuFcm, moments
from irisdoor.research.papers.riesz import Riesz
from irisdoor.research.papers.segmenters.hough import hough
from irisdoor.research.papers.segmenters.radon import radon_eyelids
from irisdoor.research.papers.segmenters.sobel_otsu import two_stage_otsu
from irisdoor.research.papers.stable_lbp import StableLbp, stable_features
from irisdoor.simulate.eyes import Pose, render_eye

SEGMENTERS = list(dict.fromkeys(segmenter for _, segmenter in PAPERS.values()))


def noise(*shape):
    return np.random.default_rng(0).random(shape, np.float32)


@cache
def segmented_eyes():
    images = [
        render_eye(eye, Pose(centre=(156 + 2 * n, 120), roll_deg=n / 4, seed=n)).image
        for eye in range(6)
        for n in range(5)
    ]
    return [(image, radon_eyelids(image)) for image in images]


@pytest.mark.parametrize(
    "method",
    [
        *(BlockLbp(distance=name) for name in get_args(block_lbp.Distance)),
        *(BlockLbp(variant=name) for name in get_args(block_lbp.Variant)[1:]),
        BlockLbp(labels="ri", points=6, radius=2.5, grid="3x5", window=64),
        BlockLbp(labels="riu2"),
        BlockLbp(retinex=True, radius=1),
        *(StableLbp(operator=name) for name in ("8,1", "16,2")),
        StableLbp(selection=False),
        *(Riesz(code=c, patches=p) for c in ("rsbp", "rfic1", "rfic2") for p in (False, True)),
        *(DwtPcaSvm(features=name) for name in ("dwt-pca", "pca", "gabor", "gabor-pca")),
        OtsuFcm(),
    ],
)
def test_every_variant_tells_rendered_eyes_apart(method):
    samples = [Sample(str(n // 5), "L", Path(str(n))) for n in range(30)]
    features = [method.describe(*each) for each in segmented_eyes()]
    trial = protocol.closed_set(samples, features, method, Settings(jobs=1, cache=None))
    assert trial.identification().rank1.value >= (0.5 if "chebyshev" in str(method) else 0.75)


@pytest.mark.parametrize("segmenter", SEGMENTERS)
def test_segmenters_find_the_true_circles(segmenter):
    eye = render_eye(3, Pose(centre=(150, 125)))
    found = segmenter(eye.image)
    assert np.abs(found.pupil - eye.pupil[::2]).max() < 4
    assert np.abs(found.limbus - eye.limbus[::2]).max() < 6
    assert eye.mask[found.mask(eye.image.shape)].mean() > 0.7


@pytest.mark.parametrize("segmenter", SEGMENTERS)
def test_segmenters_give_up_on_blank_and_tiny_images(segmenter):
    assert segmenter(np.full((240, 320), 90, np.uint8)) is None
    assert segmenter(np.eye(8, dtype=np.uint8)) is None


def test_radon_lines_cut_off_much_of_a_low_lid():
    eyes = [render_eye(identity, Pose(openness=0.7)) for identity in range(1, 7)]
    with_lines, ring = (
        np.mean([1 - eye.opening[find(eye.image).mask(eye.image.shape)].mean() for eye in eyes])
        for find in (radon_eyelids, hough)
    )
    assert with_lines < 0.6 * ring


@pytest.mark.filterwarnings("ignore:Applying `local_binary_pattern`")
@pytest.mark.parametrize(
    ("labels", "theirs"), [("u2", "nri_uniform"), ("ri", "ror"), ("riu2", "uniform")]
)
@pytest.mark.parametrize(("points", "radius"), [(8, 4), (6, 1.5)])
def test_lbp_histograms_agree_with_scikit_image(labels, theirs, points, radius):
    plane, inner = noise(40, 40), np.s_[5:-5, 5:-5]
    blocks = np.full(plane.shape, -1)
    blocks[inner] = 0
    bits = (patterns.differences(plane, patterns.circle(points, radius)) >= 0).astype(np.float32)
    [ours] = patterns.histograms(bits, blocks, 1, patterns.label_table(points, labels))
    expected = np.unique(
        local_binary_pattern(plane, points, radius, theirs)[inner], return_counts=True
    )
    assert sorted(ours[ours > 0]) == sorted(expected[1])


def test_fuzzy_bits_share_a_pixel_among_codes():
    ones = np.float32([1, 0.25, 0.5]).reshape(3, 1, 1)
    [sums] = patterns.histograms(ones, np.zeros((1, 1), int), 1, np.arange(8))
    assert sums.tolist() == [0, 0.375, 0, 0.125, 0, 0.375, 0, 0.125]


def test_a_majority_outvotes_the_nearest_but_a_tie_does_not():
    distances = np.array([[1, 2, 3, 9], [2, 9, 3, 1]])
    assert block_lbp.vote(distances, np.array([0, 1, 1, 2]), k=3).tolist() == [1, 2]


def test_packed_distances_agree_with_plain_bits():
    first, second, mask = noise(3, 5, 8, 64) > 0.4
    probe, known = bitcodes.pack(first, mask, tracks=2), bitcodes.pack(second, mask, tracks=2)[None]
    differing = np.roll(first, 3, axis=2) ^ second
    shared = np.roll(mask, 3, axis=2) & mask
    assert bitcodes.by_shift(probe, known)[bitcodes.SHIFTS + 3] == differing[shared].mean()
    patch = np.s_[:, 4:, :32]
    weighted = bitcodes.by_shift(probe, known, np.float32([[0, 0, 3, 0]]))
    assert weighted[bitcodes.SHIFTS + 3] == pytest.approx(differing[patch][shared[patch]].mean())
    assert np.isinf(bitcodes.by_shift(bitcodes.pack(first, mask & False, 2), known)).all()


def test_stable_features_drop_what_changed_once_aligned():
    bits, changed = noise(8, 8, 64) > 0.5, noise(8, 8, 64) < 0.1
    everywhere = np.ones((8, 64), bool)
    codes = [bitcodes.pack(each, everywhere) for each in (bits, np.roll(bits ^ changed, 5, axis=2))]
    assert (stable_features(codes) == bitcodes.pack(bits, ~changed)).all()


@pytest.mark.parametrize("direction", range(6))
def test_steering_finds_the_direction_of_a_wave(direction):
    y, x = np.indices((64, 64)) - 32
    angle = direction * np.pi / 6
    trough = -np.cos((x * np.cos(angle) + y * np.sin(angle)) * 0.7).astype(np.float32)
    assert riesz.dominant_orientation(riesz.responses(trough))[32, 32] == direction


def test_weighted_mean_euclidean_distance_ignores_a_patch_that_either_rejects():
    weights = riesz.common_weights(np.float32([[[1, 4, 0]]]), np.float32([[3, 1, 4]]))
    known = np.float32([[[3, 4], [0, 12], [99, 99]]])
    assert riesz.weighted_euclidean(np.zeros_like(known), known, weights) == (3 * 5 + 4 * 12) / 7


def test_a_patch_that_changes_between_an_eyes_images_stops_counting():
    """The noise is as strong as lashes, so only learning can tell that it is worthless."""
    rng = np.random.default_rng(0)

    def spoilt(image):
        noisy = image.copy()
        noisy[:100] = ndimage.zoom(rng.integers(0, 256, (20, 64), np.uint8), 5, order=1)
        return noisy

    eyes = [(spoilt(image), hough(image)) for image, _ in segmented_eyes()[:20]]

    def same_eye_distance(method):
        codes = [method.describe(*each) for each in eyes]
        classify = method.fit(codes[::2], np.arange(0, 20, 2) // 5, seed=0)
        return classify(codes[1::2]).distances.min(axis=1).mean()

    with_patches, whole = (same_eye_distance(Riesz(code="rfic1", patches=p)) for p in (True, False))
    assert with_patches < 0.8 * whole


def test_c_means_finds_two_blobs():
    points = noise(200, 2) + np.repeat([[0, 0], [10, 5]], 100, axis=0)
    centres = fuzzy.c_means(points, np.array([[4.0, 2], [6, 3]]))
    assert centres == pytest.approx(np.array([[0.5, 0.5], [10.5, 5.5]]), abs=0.1)


def test_moments_agree_with_scipy():
    plane = noise(6, 6)
    window = plane[1:4, 2:5].ravel()
    expected = [window.mean(), *stats.moment(window, [2, 3, 4])]
    assert moments(plane, np.array([2 * 6 + 3]))[0] == pytest.approx(expected, abs=1e-6)


def test_two_stage_otsu_lands_near_the_exhaustive_thresholds():
    levels = ndimage.gaussian_filter(render_eye(1).image, 1)
    assert two_stage_otsu(levels) == pytest.approx(threshold_multiotsu(levels), abs=8)
