import cv2
import numpy as np
import pytest

import irisdoor
from irisdoor.errors import InputError
from irisdoor.iris.geometry import Circle
from irisdoor.iris.matcher import same_eye
from irisdoor.iris.pipeline import find_eyes
from irisdoor.iris.quality import Advice
from irisdoor.simulate.eyes import Optics, Pose, render_eye
from irisdoor.simulate.faces import render_face


@pytest.mark.parametrize(
    ("pose", "shape"),
    [
        (Pose(iris_px=90), (240, 320)),
        (Pose(iris_px=400), (720, 960)),
        (Pose(iris_px=200, dilation=0.15), (480, 640)),
        (Pose(iris_px=240, dilation=0.8), (480, 640)),
        (Pose(roll_deg=20), (240, 320)),
        (Pose(roll_deg=-20), (240, 320)),
        (Pose(centre=(45, 120)), (240, 320)),
        (Pose(spectacles=True, optics=Optics(gain=0.4, noise=3)), (480, 640)),
    ],
)
def test_an_eye_is_outlined_and_known_again(template, pose, shape):
    truth = render_eye(5, pose, shape)
    (eye,) = find_eyes(truth.image)
    for found, true, share in (
        (eye.segmentation.pupil_circle, Circle.of(truth.pupil), 0.012),
        (eye.segmentation.limbus_circle, Circle.of(truth.limbus), 0.04),
    ):
        assert found.offset_from(true) < share * pose.iris_px
        assert found.radius == pytest.approx(true.radius, abs=share * pose.iris_px)
    mask = eye.segmentation.mask(shape)
    assert (mask & truth.mask).sum() > 0.8 * (mask | truth.mask).sum()
    assert same_eye(eye.template, template(5))
    assert not same_eye(eye.template, template(6))


def test_both_eyes_of_a_tilted_face_are_found_and_then_tracked(template, monkeypatch):
    image = render_face((5, 6), Pose(iris_px=170, roll_deg=15), (1296, 2304)).image
    eyes = sorted(find_eyes(image), key=lambda eye: eye.segmentation.limbus_circle.x)
    assert [same_eye(e.template, template(n)) for e, n in zip(eyes, (5, 6), strict=True)] == [1, 1]
    monkeypatch.setattr("irisdoor.iris.pipeline.locate", lambda _: [])
    assert len(find_eyes(np.roll(image, 12, axis=1), eyes)) == 2


def test_a_lost_eye_is_looked_for_in_the_whole_frame():
    before, after = (render_eye(5, Pose(centre=(x, 240)), (480, 640)).image for x in (150, 500))
    (eye,) = find_eyes(after, find_eyes(before))
    assert eye.segmentation.limbus_circle.x == pytest.approx(500, abs=4)


def test_what_lies_outside_the_frame_is_masked():
    (eye,) = find_eyes(render_eye(5, Pose(centre=(45, 120))).image)
    assert not eye.strip.mask[-8:, 246:266].any()
    assert eye.strip.mask[4:20, :20].mean() > 0.9


def _discs():
    image = np.full((480, 640), 200, np.uint8)
    cv2.circle(image, (320, 240), 100, 110, -1)
    return cv2.circle(image, (320, 240), 35, 10, -1)


_NOISE = np.random.default_rng(0).integers(0, 256, (480, 640), np.uint8)


@pytest.mark.parametrize(
    "image",
    [
        np.zeros((480, 640), np.uint8),
        np.full((480, 640), 255, np.uint8),
        _NOISE,
        cv2.normalize(cv2.GaussianBlur(_NOISE, (0, 0), 12), None, 0, 255, cv2.NORM_MINMAX),
        _discs(),
        render_eye(5, Pose(openness=0)).image,
        np.zeros((0, 0), np.uint8),
        _NOISE[:1],
        _NOISE[:64, :64],
    ],
)
def test_no_eye_gives_no_template(image):
    assert irisdoor.encode(image) == []


@pytest.mark.parametrize("image", [np.zeros((240, 320, 3), np.uint8), np.zeros((240, 320)), None])
def test_anything_but_a_grey_array_is_named(image):
    with pytest.raises(InputError, match="2-D array of uint8"):
        irisdoor.encode(image)


def test_a_strided_read_only_view_gives_the_same_template():
    image = render_eye(5).image
    view = np.dstack([image] * 3)[:, :, 1]
    view.flags.writeable = False
    assert irisdoor.encode(view)[0].to_bytes() == irisdoor.encode(image)[0].to_bytes()


@pytest.mark.parametrize(
    ("pose", "advice"),
    [
        (Pose(iris_px=92), Advice.CLOSER),
        (Pose(iris_px=440), Advice.FARTHER),
        (Pose(centre=(45, 240)), Advice.CENTRE),
        (Pose(openness=0.42), Advice.OPEN_WIDER),
        (Pose(optics=Optics(blur_px=4)), Advice.HOLD_STILL),
        (Pose(dilation=0.78), Advice.MORE_LIGHT),
    ],
)
def test_quality_says_what_to_change(pose, advice):
    good, poor = (find_eyes(render_eye(5, p, (480, 640)).image)[0].quality for p in (Pose(), pose))
    assert (good.advice, poor.advice) == (None, advice)
    assert poor.score < good.score or advice is Advice.FARTHER


def test_gaze_is_read_from_the_contours():
    (eye,) = find_eyes(render_eye(5, Pose(gaze_deg=(35, 0), openness=1.3), (480, 640)).image)
    assert eye.quality.gaze == pytest.approx(35, abs=10)


def test_an_eye_on_the_seam_between_two_tiles_is_found_once():
    frame = np.full((2592, 4608), 150, np.uint8)
    frame[996:1596, 1904:2704] = render_eye(5, Pose(iris_px=380), (600, 800)).image
    (eye,) = find_eyes(frame)
    assert eye.segmentation.limbus_circle == pytest.approx((2304, 1296, 190), abs=12)
