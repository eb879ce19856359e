from dataclasses import replace

import cv2
import numpy as np
import pytest

from irisdoor.iris.liveness.closeup import Closeup
from irisdoor.iris.liveness.pupil import Reflex, Sample
from irisdoor.iris.liveness.stretch import measure_stretch
from irisdoor.iris.pipeline import find_eyes
from irisdoor.simulate.eyes import Pose, render_eye

WIDE = Pose(dilation=0.42, openness=1.2)
NARROW = Pose(centre=(165.3, 117.6), iris_px=163, roll_deg=0.5, dilation=0.39, openness=1.2, seed=1)


def sample(image, time_s=0.0):
    eye = find_eyes(image)[0]
    closeup = Closeup.of(image, eye.segmentation)
    return Sample(time_s, None, closeup.dilation, closeup, eye.strip)


def stretch(before, after):
    a, b = sample(before), sample(after)
    return measure_stretch(a.closeup, b.closeup, a.strip.mask & b.strip.mask)


def behind_paper(pose, hole, wedge_deg=0):
    """Eye 1 at a fixed dilation, with a living eye 2 showing through a hole."""
    paper, living = render_eye(1, replace(pose, dilation=0.42)), render_eye(2, pose)
    centre = tuple(int(c) for c in np.rint(paper.limbus.mean(axis=0) * 16))
    cut = np.zeros_like(paper.image)
    cv2.circle(cut, centre, int(hole * pose.iris_px * 8), 1, -1, shift=4)
    cv2.ellipse(cut, centre, (int(pose.iris_px * 7.5),) * 2, 0, 0, wedge_deg, 1, -1, shift=4)
    return np.where(cut, living.image, paper.image)


def test_a_living_iris_follows_its_pupil_while_the_head_moves():
    result = stretch(render_eye(1, WIDE).image, render_eye(1, NARROW).image)
    assert result.shares == pytest.approx([1, 1, 1], abs=0.3)
    assert result.living
    assert not result.rigid


@pytest.mark.parametrize("hole", [0.45, 0.55, 0.68])
def test_ink_round_a_hole_does_not(hole):
    result = stretch(behind_paper(WIDE, hole), behind_paper(NARROW, hole))
    assert result.rigid
    assert not result.living


def test_ink_beside_a_living_wedge_is_left_out_of_the_match():
    result = stretch(behind_paper(WIDE, 0.45, 225), behind_paper(NARROW, 0.45, 225))
    mask = result.mask((32, 360))
    assert mask[:16, :225].mean() > 0.8
    assert mask[6:, 225:].mean() < 0.2


@pytest.mark.parametrize(
    ("dilation", "answers", "ignores"),
    [
        (lambda t: 0.42 - 0.1 * max(0, t - 0.25), True, False),
        (lambda t: 0.42, False, True),
        (lambda t: 0.42 + 0.1 * max(0, t - 0.25), False, True),
        (lambda t: 0.42 - 0.1 * t, False, False),  # it was shrinking before the pulse
    ],
)
def test_only_a_fall_that_follows_the_pulse_counts(dilation, answers, ignores):
    reflex, times_s = Reflex(0.0, []), np.arange(-0.25, 1.3, 0.125)
    poses = (replace(WIDE, dilation=dilation(t), seed=n) for n, t in enumerate(times_s))
    seen = [
        reflex.add(sample(render_eye(1, p).image, t)) for p, t in zip(poses, times_s, strict=True)
    ]
    assert any(s and s.living for s in seen) == answers
    assert reflex.ignored == ignores
