import numpy as np
import pytest

from irisdoor.iris.pipeline import Eye, find_eyes
from irisdoor.research.cache import Cache
from irisdoor.simulate.eyes import render_eye

IMAGE = np.zeros((4, 6), np.uint8)


@pytest.fixture
def model(tmp_path):
    (tmp_path / "code").mkdir()
    (tmp_path / "code/model").write_text("one")
    return tmp_path / "code/model"


def open_cache(model):
    return Cache.open(model.parent.parent / "cache", "door", [model.parent])


def test_an_entry_holds_until_the_pixels_or_the_model_change(model):
    assert open_cache(model).recall(IMAGE, int, lambda _: 1) == 1
    assert open_cache(model).recall(IMAGE.copy(), int, lambda _: 2) == 1
    assert open_cache(model).recall(IMAGE + 1, int, lambda _: 3) == 3
    assert open_cache(model).recall(IMAGE.T, int, lambda _: 4) == 4
    old = open_cache(model).folder
    model.write_text("two")
    assert open_cache(model).recall(IMAGE, int, lambda _: 5) == 5
    assert not old.exists()


def test_only_the_owner_can_read_it_and_a_damaged_entry_is_made_again(model):
    cache = open_cache(model)
    cache.recall(IMAGE, int, lambda _: 1)
    [entry] = cache.folder.iterdir()
    assert all(path.stat().st_mode & 0o077 == 0 for path in (entry, *entry.parents[:3]))
    entry.write_bytes(entry.read_bytes()[:-2])
    assert cache.recall(IMAGE, int, lambda _: 2) == 2


def test_an_eye_comes_back_whole(model):
    image = render_eye(1).image
    [fresh] = open_cache(model).recall(image, list[Eye], find_eyes)
    [kept] = open_cache(model).recall(image, list[Eye], lambda _: [])
    assert kept.template.to_bytes() == fresh.template.to_bytes()
    assert kept.strip.to_bytes() == fresh.strip.to_bytes()
    assert kept.quality == fresh.quality
    assert (kept.segmentation.mask(image.shape) == fresh.segmentation.mask(image.shape)).all()
