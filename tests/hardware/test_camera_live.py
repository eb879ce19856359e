import itertools
import threading
from types import SimpleNamespace

import numpy as np
import pytest

from irisdoor.errors import HardwareError
from irisdoor.hardware.camera import Frame
from irisdoor.hardware.camera_live import WatchedCamera


def noise(seed):
    return np.random.default_rng(seed).integers(0, 256, (240, 320), np.uint8)


def watch(images, starts_s=None, timeout_s=5):
    frames = (
        Frame(image, start_s, 0.01, 0)
        for image, start_s in zip(images, starts_s or itertools.count(), strict=False)
    )
    return WatchedCamera(SimpleNamespace(capture=lambda: next(frames, None)), timeout_s)


def test_a_duplicate_is_skipped():
    camera = watch(map(noise, [1, 1, 2]))
    assert [camera.capture().start_s, camera.capture().start_s, camera.capture()] == [0, 2, None]


def test_time_that_stands_still_is_a_fault():
    camera = watch(map(noise, itertools.count()), itertools.repeat(7.0), timeout_s=0.5)
    assert camera.capture().start_s == 7
    with pytest.raises(HardwareError, match="repeats one frame"):
        camera.capture()


@pytest.mark.parametrize("level", [0, 16, 255])
def test_darkness_and_glare_may_repeat(level):
    camera = watch(itertools.repeat(np.full((240, 320), level, np.uint8)))
    assert [camera.capture().start_s for _ in range(3)] == [0, 1, 2]


def test_calls_that_never_return_end_at_their_deadline():
    unblock = threading.Event()
    camera = WatchedCamera(SimpleNamespace(glance=unblock.wait, close=unblock.wait), 0.05)
    with pytest.raises(HardwareError, match="did not give a frame in time"):
        camera.glance()
    camera.close()
    unblock.set()


def test_a_fault_is_final():
    def images():
        raise OSError("No such device")
        yield

    camera = watch(images())
    for _ in range(2):
        with pytest.raises(HardwareError, match="No such device"):
            camera.capture()
