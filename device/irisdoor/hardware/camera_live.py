"""Opening a real camera, and never trusting it to answer or to be fresh."""

import contextlib
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from irisdoor.config.camera import Camera as Settings
from irisdoor.errors import HardwareError
from irisdoor.hardware.camera import Camera, Frame
from irisdoor.hardware.camera_pi import PiCamera
from irisdoor.hardware.camera_usb import UsbCamera

T = TypeVar("T")

OPEN_TIMEOUT_S = 8.0
SAMPLES_A_SIDE = 96
# Only mid-tones are sure to carry sensor noise: two frames of a dark porch may well be equal.
MID_TONES = (32, 224)
MIN_MID_TONE_SAMPLES = 64


def open_camera(settings: Settings) -> Camera:
    """The configured camera, once it gives frames. Raises HardwareError with the fix."""

    def start() -> Camera:
        camera = PiCamera(settings) if settings.kind == "pi" else UsbCamera(settings)
        try:
            _await_first_frame(camera)
        except Exception:
            camera.close()
            raise
        return camera

    return WatchedCamera(_within(OPEN_TIMEOUT_S, "start", start), settings.timeout_s)


class WatchedCamera:
    """Gives only new frames of a camera, each within `timeout_s`.

    One HardwareError is final: close the camera and start a new process, because a call that
    timed out may still be blocked in the kernel.
    """

    def __init__(self, camera: Camera, timeout_s: float) -> None:
        self._camera, self._timeout_s = camera, timeout_s
        self._last_start_s = -np.inf
        self._last_samples: dict[tuple[int, ...], NDArray[np.uint8]] = {}
        self._fault: HardwareError | None = None

    def glance(self) -> Frame | None:
        return self._next(self._camera.glance)

    def capture(self) -> Frame | None:
        return self._next(self._camera.capture)

    def close(self) -> None:
        """Never raises, so that it cannot hide the fault that led to it."""
        self._fault = HardwareError("The camera is closed.")
        with contextlib.suppress(HardwareError):
            _within(self._timeout_s, "close", self._camera.close)

    def _next(self, read: Callable[[], Frame | None]) -> Frame | None:
        deadline_s = time.monotonic() + self._timeout_s
        repeated = False
        while self._fault is None:
            try:
                frame = _within(deadline_s - time.monotonic(), "give a frame", read)
            except HardwareError as error:
                self._fault = error
                continue
            if frame is None or self._is_new(frame):
                return frame
            repeated = True
            if time.monotonic() >= deadline_s:
                break
        if repeated or self._fault is None:
            self._fault = HardwareError("The camera repeats one frame. Check its cable.")
        raise self._fault

    def _is_new(self, frame: Frame) -> bool:
        height, width = frame.image.shape
        sample = frame.image[:: height // SAMPLES_A_SIDE + 1, :: width // SAMPLES_A_SIDE + 1].copy()
        before = self._last_samples.get(frame.image.shape)
        noisy = np.count_nonzero((sample > MID_TONES[0]) & (sample < MID_TONES[1]))
        frozen = before is not None and np.array_equal(sample, before)
        if frame.start_s <= self._last_start_s or (frozen and noisy >= MIN_MID_TONE_SAMPLES):
            return False
        self._last_start_s, self._last_samples[frame.image.shape] = frame.start_s, sample
        return True


def _await_first_frame(camera: Camera) -> None:
    """A sensor takes longer over its first frame than over any other."""
    deadline_s = time.monotonic() + OPEN_TIMEOUT_S / 2
    while True:
        try:
            camera.glance()
            return
        except TimeoutError:
            if time.monotonic() > deadline_s:
                raise


def _within(timeout_s: float, doing: str, call: Callable[[], T]) -> T:
    """Make a call that may never return, on a thread that will not keep the process alive."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="camera", daemon=True).start()
    try:
        return outcome.result(timeout_s)
    except HardwareError:
        raise
    except TimeoutError:
        raise HardwareError(f"The camera did not {doing} in time. Check its cable.") from None
    except Exception as error:  # the camera libraries have no error type of their own
        raise HardwareError(f"The camera failed to {doing}: {error.__cause__ or error}") from error
