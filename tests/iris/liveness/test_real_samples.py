"""Real pictures, from the folder that IRISDOOR_DATA names."""

import itertools
import json
import os
from pathlib import Path
from random import Random

import numpy as np
import pytest
from click.testing import CliRunner

from irisdoor.cli import main
from irisdoor.hardware.camera_replay import read_video
from irisdoor.iris.images import list_images, read_image
from irisdoor.iris.liveness.closeup import Closeup
from irisdoor.iris.liveness.glints import Challenge, Side, find_glints, movement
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
    following, still = Challenge(), Challenge()
    for side in Random(0).choices(list(Side), k=20):
        following.add(left if side is Side.LEFT else right, side)
        still.add(left, side)
    assert following.passed(1e-4)
    assert still.failed
    assert not still.passed(1e-4)


def test_a_members_real_images_open_the_door_only_without_liveness(tmp_path):
    def run(*arguments):
        return CliRunner().invoke(main, ["--home", str(tmp_path / "home"), *map(str, arguments)])

    def events(*options):
        result = run("run", "--replay", folder, *images[:2], "--mock-gpio", "--json", *options)
        return {json.loads(line)["event"] for line in result.stdout.splitlines()}

    folder = DATA / "eyes/casia-lamp/087/R"  # its pupil changes size from picture to picture
    images = list_images([folder])
    run("init", "--door", "front")
    assert run("enroll", "Ada", "--consent", "test", "--images", *images[:3]).exit_code == 0
    assert events() == {"denied"}
    assert events("--no-liveness") == {"granted", "relay"}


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
