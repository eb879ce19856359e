"""The real capture worker, on a camera that films what the file `scene` says.

A scene is an identity's number, "empty", "hung", "frozen" (one frame again) or "unplugged".
"""

import os
import time
from pathlib import Path

import numpy as np

from irisdoor.door.worker import main
from irisdoor.errors import HardwareError
from irisdoor.hardware.camera import Frame
from irisdoor.hardware.camera_live import WatchedCamera
from irisdoor.simulate.eyes import random_pose, render_eye

SCENE = Path(os.environ["GPIO_FOLDER"], "scene")


class SceneCamera:
    def __init__(self):
        self.rng = np.random.default_rng(0)
        self.image = np.zeros((240, 320), np.uint8)

    def capture(self):
        start_s, scene = time.monotonic(), SCENE.read_text()
        time.sleep(3600 if scene == "hung" else 0.07)
        if scene == "unplugged":
            raise HardwareError("The camera is unplugged.")
        if scene.isdigit():
            self.image = render_eye(int(scene), random_pose(self.rng)).image
        elif scene != "frozen":
            self.image = self.rng.integers(90, 94, (240, 320), np.uint8)
        return Frame(self.image, start_s, 0.01, 0.0)

    glance = capture

    def close(self):
        pass


def open_camera(settings):
    camera = WatchedCamera(SceneCamera(), settings.timeout_s)
    camera.glance()
    return camera


main(open_camera)
