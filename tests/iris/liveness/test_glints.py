from random import Random

import numpy as np
import pytest

from irisdoor.iris.liveness.closeup import Closeup
from irisdoor.iris.liveness.glints import Challenge, Side, find_glints, movement
from irisdoor.iris.pipeline import find_eyes
from irisdoor.simulate.eyes import Glint, Pose, render_eye
from irisdoor.simulate.pose import LEFT_BANK, RIGHT_BANK

SPOTS = {side: np.float32([[0.11 * side, 0.05]]) for side in Side}


def glints(**pose):
    image = render_eye(1, Pose(**pose), (360, 480)).image
    return find_glints(Closeup.of(image, find_eyes(image)[0].segmentation))


@pytest.mark.parametrize(("iris_px", "dilation"), [(100, 0.4), (160, 0.15), (300, 0.7)])
def test_the_glint_moves_with_the_bank_and_not_with_the_head(iris_px, dilation):
    eye = {"iris_px": iris_px, "dilation": dilation}
    left, right = glints(glints=(LEFT_BANK,), **eye), glints(glints=(RIGHT_BANK,), **eye)
    assert (movement(left, right), movement(right, left)) == (Side.RIGHT, Side.LEFT)
    assert movement(left, glints(glints=(LEFT_BANK,), centre=(270, 170), **eye)) == 0


def test_a_windows_reflection_takes_no_part_and_no_glint_says_nothing():
    window = Glint(0.3, -0.2)
    left = glints(glints=(LEFT_BANK, window))
    assert movement(left, glints(glints=(RIGHT_BANK, window))) == Side.RIGHT
    assert movement(left, glints(glints=())) is None


def test_skin_between_lashes_is_no_glint():
    assert len(glints(glints=(), openness=0.6)) == 0


@pytest.mark.parametrize("recorded", ["random", "alternating", "still"])
def test_a_recording_passes_no_more_often_than_the_risk(recorded):
    rng, risk, tries, passes = Random(0), 0.02, 600, 0
    for _ in range(tries):
        challenge = Challenge()
        for n in range(14):
            shown = {"random": rng.choice([-1, 1]), "alternating": (-1) ** n, "still": 1}[recorded]
            challenge.add(SPOTS[shown], rng.choice(list(Side)))
            if challenge.passed(risk):
                passes += 1
                break
    assert passes <= (0 if recorded == "still" else 1.3 * risk * tries)


def test_one_misread_frame_delays_a_living_eye_but_does_not_fail_it():
    challenge = Challenge()
    for n in range(30):
        side = Side((-1) ** (n // 2))
        challenge.add(SPOTS[-side if n == 5 else side], side)
    assert challenge.misses
    assert challenge.passed(1e-4)
    assert not challenge.failed
