"""The real capture worker on a stand-in for the reference camera, for the daemon's benchmark."""

import sys
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from irisdoor.config.camera import Camera as Settings
from irisdoor.config.camera import glance_size
from irisdoor.door import worker
from irisdoor.hardware.camera import Frame
from irisdoor.hardware.camera_live import WatchedCamera


class _Porch:
    """Sensor noise, until a face appears in the home as `glance.npy` and `face.npy`."""

    def __init__(self, home: Path, settings: Settings) -> None:
        self._home, self._period_s = home, 1 / settings.fps
        width, height = glance_size(*settings.size)
        self._scale = settings.size[0] / width
        self._noise = np.random.default_rng(0).integers(8, 12, (height, width), np.uint8)

    def glance(self) -> Frame:
        path = self._home / "glance.npy"
        return self._frame(np.load(path) if path.exists() else self._noise.copy(), self._scale)

    def capture(self) -> Frame:
        return self._frame(np.load(self._home / "face.npy"), 1.0)

    def close(self) -> None:
        pass

    def _frame(self, image: NDArray[np.uint8], scale: float) -> Frame:
        start_s = time.monotonic()
        time.sleep(self._period_s)
        # A real sensor never gives the same picture twice.
        image[0, 0] = int(start_s * 1000) % 256
        return Frame(image, start_s, 0.01, 0.0, scale)


if __name__ == "__main__":
    worker.main(lambda camera: WatchedCamera(_Porch(Path(sys.argv[1]), camera), camera.timeout_s))
