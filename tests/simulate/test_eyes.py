import cv2
import numpy as np
import pytest

from irisdoor.simulate.eyes import Pose, random_pose, render_eye
from irisdoor.simulate.faces import render_face


def unwrapped(eye):
    depth = np.linspace(0.1, 0.8, 24, dtype=np.float32)[:, None, None]
    points = eye.pupil + depth * (eye.limbus - eye.pupil)
    strip = cv2.remap(eye.image, points, None, cv2.INTER_LINEAR).astype(float)[:, :64]
    return (strip - cv2.blur(strip, (9, 9))).ravel()


def test_texture_belongs_to_the_identity_and_stretches_with_the_pupil():
    first = unwrapped(render_eye(1, Pose(openness=1.3)))
    again = unwrapped(render_eye(1, Pose(openness=1.3, dilation=0.55, iris_px=190, seed=5)))
    other = unwrapped(render_eye(2, Pose(openness=1.3)))
    assert np.corrcoef(first, again)[0, 1] > 0.8
    assert abs(np.corrcoef(first, other)[0, 1]) < 0.25


@pytest.mark.parametrize("dilation", [0.15, 0.45, 0.8])
def test_the_true_pupil_is_the_dark_disc(dilation):
    pose = Pose(dilation=dilation, glints=(), openness=1.4, gaze_deg=(20, 0), roll_deg=15)
    eye = render_eye(0, pose)
    dark = (eye.image < 55) & eye.opening
    assert dark.sum() == pytest.approx(cv2.contourArea(eye.pupil), rel=0.1)
    assert np.argwhere(dark).mean(axis=0)[::-1] == pytest.approx(eye.pupil.mean(axis=0), abs=1.5)


def test_a_shut_eye_or_one_out_of_view_shows_no_iris():
    assert not render_eye(0, Pose(openness=0)).mask.any()
    assert not render_eye(0, Pose(centre=(-2000, 50))).mask.any()


def test_hard_poses_render_and_repeat():
    rng = np.random.default_rng(0)
    for identity in range(10):
        pose = random_pose(rng, (120, 160), 90, hard=True)
        first, again = (render_eye(identity, pose, (120, 160)).image for _ in range(2))
        assert first.std() > 3
        assert np.array_equal(first, again)


def test_a_face_has_two_eyes_the_right_way_apart():
    face = render_face((0, 1), Pose(iris_px=90), (720, 1280))
    left, right = (eye.limbus.mean(axis=0) for eye in face.eyes)
    assert right - left == pytest.approx((90 * 63 / 12, 0), abs=1)
    assert all(eye.mask.sum() > 2000 for eye in face.eyes)
