import cv2
import numpy as np
import pytest

from irisdoor.iris.liveness.prints import looks_printed
from irisdoor.iris.pipeline import find_eyes
from irisdoor.simulate.eyes import Optics, Pose, random_pose, render_eye
from irisdoor.simulate.paper import Screen, print_on_paper, random_printer
from irisdoor.simulate.sensor import photograph


def verdicts(images):
    return [looks_printed(i, eye.segmentation) for i in images for eye in find_eyes(i)[:1]]


def eyes(count):
    rng = np.random.default_rng(0)
    return [render_eye(n, random_pose(rng)).image for n in range(count)]


@pytest.mark.parametrize("screen", [Screen.DOTS, Screen.LINES, Screen.SCATTER])
def test_office_prints_are_caught(screen):
    rng = np.random.default_rng(1)
    papers = (print_on_paper(image, 160, random_printer(rng, screen)) for image in eyes(10))
    caught = verdicts(photograph(paper, Optics(), 0) for paper in papers)
    assert len(caught) >= 5
    assert np.mean(caught) >= 0.9


def interlaced(image):
    combed = image.copy()
    combed[::2] = np.roll(image[::2], 2, axis=1) * 0.95
    return combed


CAMERAS = {
    "clean": lambda i: i,
    "jpeg": lambda i: cv2.imdecode(cv2.imencode(".jpg", i, [cv2.IMWRITE_JPEG_QUALITY, 25])[1], 0),
    "sharpened": lambda i: cv2.addWeighted(i, 2.5, cv2.GaussianBlur(i, (0, 0), 1.5), -1.5, 0),
    "interlaced": interlaced,
    "blurred": lambda i: cv2.GaussianBlur(i, (0, 0), 1.8),
    "mosaic": lambda i: (i * np.tile([[0.93, 1], [1, 0.97]], (120, 160))).astype(np.uint8),
    "hum": lambda i: (i * 0.99 + 1 + np.sin(np.arange(i.size).reshape(i.shape))).astype(np.uint8),
}


@pytest.mark.parametrize("camera", CAMERAS)
def test_a_cameras_own_patterns_are_not_paper(camera):
    assert verdicts(CAMERAS[camera](image) for image in eyes(4)) == [False] * 4


@pytest.mark.parametrize(
    ("pose", "shape"),
    [
        (Pose(glints=()), (240, 320)),
        (Pose(iris_px=95), (120, 140)),
        (Pose(iris_px=390), (600, 800)),
        (Pose(centre=(75, 120)), (240, 320)),
        (Pose(optics=Optics(gain=1.5)), (240, 320)),
    ],
)
def test_any_size_place_and_exposure_is_judged(pose, shape):
    assert verdicts([render_eye(1, pose, shape).image]) == [False]
