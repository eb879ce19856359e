import cv2
import numpy as np
import pytest
from scipy import ndimage

from irisdoor.errors import StorageError
from irisdoor.iris import lbp
from irisdoor.iris.geometry import Circle
from irisdoor.iris.search import distances
from irisdoor.iris.stable import from_planes, merge
from irisdoor.iris.strip import STRIP_SHAPE, Strip
from irisdoor.iris.template import Template
from irisdoor.iris.unwrap import rubber_sheet


def texture(seed, sigma=1.0):
    noise = np.random.default_rng(seed).normal(size=STRIP_SHAPE)
    smooth = ndimage.gaussian_filter(noise, sigma, mode="wrap")
    pixels = np.clip(128 + 15 * smooth / smooth.std(), 0, 255).astype(np.uint8)
    return Strip(pixels, np.ones(STRIP_SHAPE, bool))


def test_the_rubber_sheet_agrees_with_scipy():
    image = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 256, (99, 120), "u1"), (0, 0), 2)
    inner, outer = Circle(58, 50, 12).contour(), Circle(60, 48, 40).contour()
    depth = (np.arange(8)[:, None, None] + 0.5) / 8
    x, y = (inner + depth * (outer - inner)).transpose(2, 0, 1)
    expected = ndimage.map_coordinates(image.astype(float), [y, x], order=1)
    np.testing.assert_allclose(rubber_sheet(image, inner, outer, (8, 64)), expected, atol=1e-2)


def test_the_code_is_block_lbp_as_scipy_computes_it():
    strip = texture(0)
    light = np.log(strip.pixels + 8.0)
    detail = light - ndimage.uniform_filter1d(light, 17, axis=1, mode="wrap")
    detail = np.pad(detail, ((4, 4), (0, 0)), mode="edge")
    code, mask = lbp.encode_strip(strip).planes()
    for scale, block in enumerate(lbp.BLOCKS):
        means = ndimage.uniform_filter(detail, (block.height, block.width), mode="wrap")
        sides = sum(np.roll(means, (w * block.down, w * block.along), (0, 1)) for w in (-1, 1))
        expected = (means > sides / 2)[4:-4:2, ::2]
        assert (code[scale] == expected)[mask[scale]].mean() > 0.995
    assert 0.8 < mask.mean() < 0.95


def test_masked_pixels_change_no_trusted_bit():
    strip = texture(0)
    strip.mask[:, 100:200] = False
    lid = Strip(np.where(strip.mask, strip.pixels, 255).astype(np.uint8), strip.mask)
    planes = lbp.encode_strip(lid).planes()
    assert (planes == lbp.encode_strip(strip).planes()).all()
    assert not planes[1, :, :, 50:100].any()


def test_a_flat_strip_has_no_bits():
    flat = Strip(np.full(STRIP_SHAPE, 90, np.uint8), np.ones(STRIP_SHAPE, bool))
    assert lbp.encode_strip(flat).bits == 0


def test_blur_does_not_bring_strangers_closer():
    def nearest_strangers(sigma):
        codes = [lbp.encode_strip(texture(seed, sigma)) for seed in range(40)]
        return np.quantile(distances(codes[:20], codes[20:]), 0.02)

    assert nearest_strangers(4) > nearest_strangers(1) - 0.004


def test_stable_bits_are_nearer_the_truth_than_any_one_picture():
    truth, rng = lbp.encode_strip(texture(0)), np.random.default_rng(1)
    noisy = []
    for turn in (-7, 0, 9):
        code, mask = truth.planes()
        flipped = code ^ (rng.random(code.shape) < 0.2)
        noisy.append(from_planes(np.roll([flipped, mask], turn, axis=3)))
    assert distances([truth], [merge(noisy)])[0, 0] < distances([truth], noisy).min() - 0.03


def test_strips_and_templates_survive_storage():
    strip = texture(0)
    strip.mask[3:9, 40:77] = False
    again = Strip.from_bytes(strip.to_bytes())
    assert (again.pixels == strip.pixels).all() and (again.mask == strip.mask).all()
    code = lbp.encode_strip(texture(0, sigma=3))
    stored = Template.from_bytes(code.to_bytes())
    assert (stored.words == code.words).all() and stored.spread == code.spread > 1


@pytest.mark.parametrize("kind", [Strip, Template])
@pytest.mark.parametrize("data", [b"", texture(0).to_bytes()[:-9], b"\x09" + bytes(50)])
def test_damaged_bytes_are_refused(kind, data):
    with pytest.raises(StorageError):
        kind.from_bytes(data)
