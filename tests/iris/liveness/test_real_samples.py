"""Real pictures, from the folder that IRISDOOR_DATA names."""

import itertools
import os
from pathlib import Path

import numpy as np
import pytest

from irisdoor.hardware.camera_replay import read_video
from irisdoor.iris.images import list_images, read_image
from irisdoor.iris.liveness.closeup import Closeup
from irisdoor.iris.liveness.glints import Side, find_glints, movement
from irisdoor.iris.liveness.prints import looks_printed
from irisdoor.iris.liveness.pupil import Reflex, Sample
from irisdoor.iris.pipeline import find_eyes

DATA = Path(os.environ.get("IRISDOOR_DATA", ""))
pytestmark = pytest.mark.skipif(not DATA.name, reason="IRISDOOR_DATA is not set")


def printed(path):
    image = read_image(path)
    return any(looks_printed(image, eye.segmentation) for eye in find_eyes(image))


def samples(name, count):
    frames, fps = read_video(DATA / "video" / name)
    eyes = []
    for number, image in enumerate(itertools.islice(frames, count)):
        for eye in (eyes := find_eyes(image, eyes))[:1]:
            closeup = Closeup.of(image, eye.segmentation)
            yield Sample(number / fps, None, closeup.dilation, closeup, eye.strip)


def test_the_live_pair_shows_a_moving_glint_and_one_frame_twice_does_not():
    images = map(read_image, sorted(DATA.glob("left-right-lit/*sam1*")))
    left, right = (find_glints(Closeup.of(i, find_eyes(i)[0].segmentation)) for i in images)
    assert (movement(left, right), movement(right, left)) == (Side.RIGHT, Side.LEFT)
    assert movement(left, left) == movement(right, right) == 0


@pytest.mark.parametrize("name", ["light.mp4", "sound.mp4", "demo.mp4"])
def test_the_pupil_is_tracked_through_a_video(name):
    dilations = [sample.dilation for sample in samples(name, 150)]
    assert len(dilations) >= 0.85 * 150  # the rest are blinks
    assert np.median(np.abs(np.diff(dilations))) < 0.003


def test_a_real_light_reflex_passes_and_the_rest_before_it_does_not():
    seen = list(samples("light.mp4", 140))

    def answers(onset_s):
        reflex = Reflex(onset_s, [])
        return sum(bool(s and s.living) for s in map(reflex.add, seen))

    assert answers(2.95) >= 2
    assert answers(0.4) == 0


def test_the_real_print_is_caught_and_living_eyes_are_not():
    assert printed(DATA / "artefacts/Print.bmp")
    assert not printed(DATA / "artefacts/Live.bmp")
    assert not any(map(printed, list_images([DATA / "eyes"])[::60]))
