"""A USB camera, through OpenCV's Video4Linux back end."""

import threading
import time

import cv2
import numpy as np
from numpy.typing import NDArray

from irisdoor.config.camera import Camera as Settings
from irisdoor.errors import HardwareError
from irisdoor.hardware.camera import Frame, shrink

V4L2_MANUAL_EXPOSURE = 1
V4L2_EXPOSURE_UNIT_US = 100
# The driver fills its queue while nobody reads. A frame older than this many periods is from then.
MAX_AGE_FRAMES = 3


class UsbCamera:
    """Frames arrive unconverted, so that only their luma is ever decoded."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._busy = threading.Lock()  # releasing the device under a blocked read would crash
        self._video = cv2.VideoCapture(settings.usb_device, cv2.CAP_V4L2)
        if not self._video.isOpened():
            raise HardwareError(
                f"{settings.usb_device} is missing, in use or not a camera. Set usb_device under "
                "[camera] to a path in /dev/v4l/by-id, and run as a member of the group video."
            )
        try:
            self._set_format()
            self._period_s = 1 / max(self._video.get(cv2.CAP_PROP_FPS), 1.0)
            self._exposure_s = self._set_controls()
        except Exception:
            self.close()
            raise

    def glance(self) -> Frame:
        return shrink(self.capture())

    def capture(self) -> Frame:
        with self._busy:
            image, arrived_s = self._next_good()
        # The driver stamps a frame's first packet, which a camera may hold back by up to a frame.
        # So each row's exposure is given as the whole span in which it can lie.
        span_s = self._exposure_s + self._period_s
        return Frame(image, arrived_s - span_s, span_s, self._period_s)

    def close(self) -> None:
        with self._busy:
            self._video.release()

    def _set_format(self) -> None:
        video, settings = self._video, self._settings
        fourcc = cv2.VideoWriter.fourcc(*settings.usb_format)
        video.set(cv2.CAP_PROP_FOURCC, fourcc)
        video.set(cv2.CAP_PROP_FRAME_WIDTH, settings.sensor_mode[0])
        video.set(cv2.CAP_PROP_FRAME_HEIGHT, settings.sensor_mode[1])
        video.set(cv2.CAP_PROP_FPS, settings.fps)
        video.set(cv2.CAP_PROP_CONVERT_RGB, 0)
        size = int(video.get(cv2.CAP_PROP_FRAME_WIDTH)), int(video.get(cv2.CAP_PROP_FRAME_HEIGHT))
        if size != settings.sensor_mode or video.get(cv2.CAP_PROP_FOURCC) != fourcc:
            raise HardwareError(
                f"The camera has no {settings.usb_format} mode {list(settings.sensor_mode)}; it "
                f"offered {list(size)}. Set sensor_mode and usb_format under [camera] to what "
                "`v4l2-ctl --list-formats-ext` shows."
            )

    def _set_controls(self) -> float:
        """Fix what the camera lets be fixed, and return the longest exposure that it may use."""
        video, settings = self._video, self._settings
        video.set(cv2.CAP_PROP_SHARPNESS, 0)
        video.set(cv2.CAP_PROP_AUTO_WB, 0)
        video.set(cv2.CAP_PROP_AUTOFOCUS, 0)
        for name, control, value in (
            ("usb_gain", cv2.CAP_PROP_GAIN, settings.usb_gain),
            ("usb_focus", cv2.CAP_PROP_FOCUS, settings.usb_focus),
        ):
            if value is not None and not video.set(control, value):
                raise HardwareError(f"The camera refuses {name}. Remove it from [camera].")
        manual = video.set(cv2.CAP_PROP_AUTO_EXPOSURE, V4L2_MANUAL_EXPOSURE)
        if manual and video.set(
            cv2.CAP_PROP_EXPOSURE, settings.exposure_us / V4L2_EXPOSURE_UNIT_US
        ):
            return video.get(cv2.CAP_PROP_EXPOSURE) * V4L2_EXPOSURE_UNIT_US / 1e6
        return self._period_s

    def _next_good(self) -> tuple[NDArray[np.uint8], float]:
        """The next frame that is recent and whole, and the driver's monotonic timestamp of it."""
        deadline_s = time.monotonic() + self._settings.timeout_s
        while time.monotonic() < deadline_s:
            if not self._video.grab():
                raise HardwareError("The USB camera is gone. Check its cable.")
            arrived_s = self._video.get(cv2.CAP_PROP_POS_MSEC) / 1e3
            recent = time.monotonic() - arrived_s <= MAX_AGE_FRAMES * self._period_s
            if recent and (image := self._luma()) is not None:
                return image, arrived_s
        raise TimeoutError

    def _luma(self) -> NDArray[np.uint8] | None:
        """None for a damaged frame, which many cameras send as they start."""
        retrieved, buffer = self._video.retrieve()
        if not retrieved or buffer is None:
            return None
        data = np.asarray(buffer, np.uint8)
        width, height = self._settings.sensor_mode
        if self._settings.usb_format == "MJPG":
            image = cv2.imdecode(data.ravel(), cv2.IMREAD_GRAYSCALE)
            return None if image is None else np.asarray(image, np.uint8)
        # GREY has one byte a pixel, and YUYV two with luma first.
        return np.ascontiguousarray(data.reshape(height, width, -1)[:, :, 0])
