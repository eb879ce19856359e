"""Recordings as a camera, on a clock that never sleeps."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from irisdoor.errors import InputError
from irisdoor.hardware.camera import Frame, shrink

VIDEO_SUFFIXES = frozenset(
    {".avi", ".h264", ".m4v", ".mjpeg", ".mjpg", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".webm"}
)
MAX_VIDEO_PIXELS = 8192 * 4320
DEFAULT_FPS = 30.0


class ReplayCamera:
    """Shows each image for one frame period of simulated time.

    `now` reads the simulated clock, and `sleep` moves it on by some seconds. A capture gives the
    image that the glance before it showed, so a recording of one image can be noticed and judged.
    """

    def __init__(
        self,
        images: Iterable[NDArray[np.uint8]],
        now: Callable[[], float],
        sleep: Callable[[float], None],
        fps: float = DEFAULT_FPS,
    ) -> None:
        self._images = iter(images)
        self._now, self._sleep = now, sleep
        self._period_s = 1 / fps
        self._glanced: NDArray[np.uint8] | None = None

    def glance(self) -> Frame | None:
        self._glanced = next(self._images, None)
        return None if self._glanced is None else shrink(self._expose(self._glanced))

    def capture(self) -> Frame | None:
        image = next(self._images, None) if self._glanced is None else self._glanced
        self._glanced = None
        return None if image is None else self._expose(image)

    def close(self) -> None:
        self._images, self._glanced = iter(()), None

    def _expose(self, image: NDArray[np.uint8]) -> Frame:
        start_s = self._now()
        self._sleep(self._period_s)
        return Frame(image, start_s, exposure_s=self._period_s / 2, readout_s=0.0)


def is_video(path: Path) -> bool:
    """Whether the name is that of a video file."""
    return path.suffix.lower() in VIDEO_SUFFIXES and not path.is_dir()


def read_video(path: Path) -> tuple[Iterator[NDArray[np.uint8]], float]:
    """A video's grey frames, decoded one at a time, and its frames a second."""
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    # An absolute path cannot be taken for one of FFmpeg's network protocols.
    video = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)
    pixels = video.get(cv2.CAP_PROP_FRAME_WIDTH) * video.get(cv2.CAP_PROP_FRAME_HEIGHT)
    if pixels > MAX_VIDEO_PIXELS:
        raise InputError(f"{path}: frames of {pixels / 1e6:.0f} megapixels are larger than 8K")
    if not video.grab():
        raise InputError(f"{path}: empty, cut short, or not a video")
    fps = video.get(cv2.CAP_PROP_FPS)
    return _decode(video, path), fps if 0 < fps <= 1000 else DEFAULT_FPS


def _decode(video: cv2.VideoCapture, path: Path) -> Iterator[NDArray[np.uint8]]:
    try:
        while True:
            decoded, colour = video.retrieve()
            if not decoded:
                raise InputError(f"{path}: a frame is damaged")
            yield np.asarray(cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY), np.uint8)
            if not video.grab():
                return
    finally:
        video.release()
