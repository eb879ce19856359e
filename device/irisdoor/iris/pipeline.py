"""A frame's way to templates. The door, enrolment, `identify` and `evaluate` all take it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from irisdoor.errors import InputError
from irisdoor.iris.geometry import Circle, Image
from irisdoor.iris.lbp import encode_strip
from irisdoor.iris.locate import locate
from irisdoor.iris.quality import Quality, assess
from irisdoor.iris.search import LEAST_BITS
from irisdoor.iris.segment import Segmentation, segment
from irisdoor.iris.strip import Strip
from irisdoor.iris.template import Template
from irisdoor.iris.unwrap import unwrap

_SMALLEST_FRAME_PX = 64
_MOST_EYES = 2


@dataclass(frozen=True, eq=False)
class Eye:
    """Everything made from one eye in one frame."""

    segmentation: Segmentation
    strip: Strip
    template: Template
    quality: Quality


def find_eyes(image: Image, near: Sequence[Eye] = ()) -> list[Eye]:
    """Up to two eyes with enough bits to match, best first.

    `near` holds the last frame's eyes. The whole frame is searched only if one of them is lost.
    """
    if not isinstance(image, np.ndarray) or image.ndim != 2 or image.dtype != np.uint8:
        given = (
            f"{image.dtype} of shape {image.shape}"
            if isinstance(image, np.ndarray)
            else type(image).__name__
        )
        raise InputError(f"an image must be a 2-D array of uint8, not {given}")
    if min(image.shape) < _SMALLEST_FRAME_PX:
        return []
    eyes = _read_all(image, [eye.segmentation.limbus_circle for eye in near], [])
    if not near or len(eyes) < len(near):
        eyes = _read_all(image, locate(image), eyes)
    return sorted(eyes, key=lambda eye: -eye.quality.score)


def encode(image: Image) -> list[Template]:
    """A template for each usable eye in a 2-D uint8 array, best first."""
    return [eye.template for eye in find_eyes(image)]


def _read_all(image: Image, guesses: Iterable[Circle], eyes: list[Eye]) -> list[Eye]:
    """`eyes`, and after them each other eye that the guesses lead to."""

    def is_new(circle: Circle) -> bool:
        known = (eye.segmentation.limbus_circle for eye in eyes)
        return all(circle.offset_from(other) > circle.radius + other.radius for other in known)

    for guess in guesses:
        found = segment(image, guess) if len(eyes) < _MOST_EYES and is_new(guess) else None
        if found and is_new(found.limbus_circle):
            eye = _read(image, found)
            if eye.template.bits >= LEAST_BITS:
                eyes = [*eyes, eye]
    return eyes


def _read(image: Image, segmentation: Segmentation) -> Eye:
    strip = unwrap(image, segmentation)
    return Eye(segmentation, strip, encode_strip(strip), assess(image, segmentation, strip))


def warm_up() -> None:
    """Load both networks. The kernels were compiled, or read from the cache, on import."""
    blank = np.zeros((240, 320), np.uint8)
    locate(blank)
    segment(blank, Circle(160, 120, 80))
