"""The USB camera on a stand-in for VideoCapture that gives buffers as Video4Linux does."""

import time

import cv2
import numpy as np
import pytest

from irisdoor.config.camera import Camera
from irisdoor.errors import HardwareError
from irisdoor.hardware.camera_live import open_camera

PICTURE = np.tile(np.linspace(40, 140, 1280).astype(np.uint8), (800, 1))


class Device:
    def __init__(self):
        self.values, self.refuses, self.queued_ages_s = {}, set(), []
        self.damaged = 0
        self.count, self.plugged, self.released = 0, True, False

    def isOpened(self):
        return True

    def set(self, name, value):
        if name not in self.refuses:
            self.values[name] = value
        return name not in self.refuses

    def get(self, name):
        return self.values.get(name, 480)

    def grab(self):
        self.count += 1
        age_s = self.queued_ages_s.pop() if self.queued_ages_s else 0
        self.values[cv2.CAP_PROP_POS_MSEC] = (time.monotonic() - age_s) * 1e3
        return self.plugged

    def retrieve(self):
        if self.count <= self.damaged:
            return True, np.zeros((1, 100), np.uint8)
        luma = PICTURE + np.uint8(10 * (self.count % 10))
        buffers = {
            "GREY": luma,
            "YUYV": np.dstack([luma, np.full_like(luma, 128)]),
            "MJPG": cv2.imencode(".jpg", luma)[1].reshape(1, -1),
        }
        return True, buffers[self.values[cv2.CAP_PROP_FOURCC].to_bytes(4, "little").decode()]

    def release(self):
        self.released = True


@pytest.fixture
def device(monkeypatch):
    device = Device()
    monkeypatch.setattr(cv2, "VideoCapture", lambda *_: device)
    return device


def start(**settings):
    return open_camera(Camera(kind="usb", sensor_mode=(1280, 800), fps=5, timeout_s=5, **settings))


@pytest.mark.parametrize("usb_format", ["GREY", "YUYV", "MJPG"])
def test_each_format_gives_its_luma(device, usb_format):
    camera = start(usb_format=usb_format)
    image = camera.capture().image
    assert np.abs(image.astype(int) - PICTURE - 10 * device.count).max() <= 2
    assert camera.glance().image.shape == (400, 640)
    camera.close()
    assert device.released


def test_queued_frames_are_skipped_and_times_cover_the_exposure(device):
    camera = start()
    device.queued_ages_s = [30, 31, 32]
    frame = camera.capture()
    assert not device.queued_ages_s
    arrived_s = device.values[cv2.CAP_PROP_POS_MSEC] / 1e3
    assert frame.exposure_s == pytest.approx(0.01 + 0.2)
    assert frame.start_s + frame.exposure_s == pytest.approx(arrived_s, abs=1e-6)


def test_automatic_exposure_is_taken_to_fill_the_frame(device):
    device.refuses = {cv2.CAP_PROP_AUTO_EXPOSURE}
    assert start().capture().exposure_s == pytest.approx(0.4)


@pytest.mark.parametrize(
    ("refused", "message"),
    [(cv2.CAP_PROP_FRAME_HEIGHT, r"offered \[1280, 480\]"), (cv2.CAP_PROP_GAIN, "usb_gain")],
)
def test_a_setting_that_the_camera_refuses_is_named(device, refused, message):
    device.refuses = {refused}
    with pytest.raises(HardwareError, match=message):
        start(usb_gain=3)
    assert device.released


def test_damaged_frames_are_skipped(device):
    device.damaged = 3
    assert start().capture().image.shape == (800, 1280)


def test_unplugging_is_a_fault(device):
    camera = start()
    device.plugged = False
    with pytest.raises(HardwareError, match="is gone"):
        camera.capture()


def test_opencv_itself_finds_no_camera_at_a_wrong_path():
    with pytest.raises(HardwareError, match="/dev/null is missing, in use or not a camera"):
        start(usb_device="/dev/null")
