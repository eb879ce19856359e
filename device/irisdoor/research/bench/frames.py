"""From a picture to templates: each stage, the whole, and whole faces."""

import zlib
from collections.abc import Callable, Iterator, Sequence

import irisdoor
from irisdoor.iris.geometry import Image
from irisdoor.iris.lbp import encode_strip
from irisdoor.iris.liveness.prints import looks_printed
from irisdoor.iris.locate import locate
from irisdoor.iris.pipeline import Eye, find_eyes
from irisdoor.iris.quality import assess
from irisdoor.iris.segment import segment
from irisdoor.iris.unwrap import unwrap
from irisdoor.research.bench.timing import Row, median_ms
from irisdoor.simulate.faces import render_face
from irisdoor.simulate.pose import Pose

# OSIRIS 4.1 took this many times as long as zlib level 6 on the same CASIA-Iris-Lamp images.
_OSIRIS_PER_ZLIB = 4.6

Seen = tuple[Image, Eye]


def close_ups(seen: Sequence[Seen]) -> Iterator[Row]:
    """The stages and the whole, beside the yardstick."""
    images = [image for image, _ in seen]
    yield Row("stage: locate", median_ms(locate, images), "ms")
    for name, stage in {
        "segment": lambda image, eye: segment(image, eye.segmentation.limbus_circle),
        "unwrap": lambda image, eye: unwrap(image, eye.segmentation),
        "block LBP": lambda _, eye: encode_strip(eye.strip),
        "quality": lambda image, eye: assess(image, eye.segmentation, eye.strip),
        "print check (at the door only)": lambda image, eye: looks_printed(image, eye.segmentation),
    }.items():
        yield Row(f"stage: {name}", _pairs_ms(stage, seen), "ms")
    ours = median_ms(irisdoor.encode, images)
    yardstick = median_ms(lambda image: zlib.compress(image.tobytes(), 6), images)
    height, width = images[0].shape
    yield Row(f"{width}x{height} image to template", ours, "ms", 5)
    yield Row("yardstick: zlib level 6 on the same images", yardstick, "ms")
    yield Row(
        "times as fast as OSIRIS, by the yardstick", _OSIRIS_PER_ZLIB * yardstick / ours, "x", 16
    )


def _pairs_ms(stage: Callable[[Image, Eye], object], seen: Sequence[Seen]) -> float:
    return median_ms(lambda pair: stage(*pair), seen)


def faces(*, large: bool) -> Iterator[Row]:
    """Rendered faces at the reference camera's two sizes, and at ten times the smaller's pixels."""
    yield from _face((1296, 2304), 100, 15)
    yield from _face((2592, 4608), 200, 25)
    if large:
        yield from _face((4098, 7286), 316, None)


def _face(shape: tuple[int, int], iris_px: float, target_ms: float | None) -> Iterator[Row]:
    images = [render_face((n, n + 1), Pose(iris_px=iris_px, seed=n), shape).image for n in (1, 3)]
    seen = [(image, find_eyes(image)) for image in images]
    name = f"{shape[1]}x{shape[0]} face to {min(len(eyes) for _, eyes in seen)} templates"
    yield Row(name, median_ms(find_eyes, images), "ms", target_ms)
    yield Row(
        f"{name}, tracked", median_ms(lambda pair: find_eyes(*pair), seen), "ms", target_ms and 8
    )
