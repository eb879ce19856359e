"""Everything that `irisdoor bench` measures, in order."""

import statistics
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from irisdoor.errors import InputError
from irisdoor.iris.geometry import Image
from irisdoor.iris.images import list_images, read_image
from irisdoor.iris.pipeline import encode, find_eyes
from irisdoor.research.bench import daemon, frames, searches
from irisdoor.research.bench.gallery import timed_command
from irisdoor.research.bench.timing import Row
from irisdoor.simulate.eyes import random_pose, render_eye

_PICTURES = 100
_PEER_PICTURES = 10
_SHAPE = (480, 640)
_IDLE_S = 15
_RUNS = 5


def run(folder: Path | None, open_iris: Path | None, *, large: bool) -> Iterator[Row]:
    """Rows as they are measured, on one core."""
    cv2.setNumThreads(1)
    paths = list_images([folder]) if folder else []
    images = map(read_image, paths[:: -(-len(paths) // _PICTURES)]) if paths else _rendered()
    seen = [(image, eyes[0]) for image in images if (eyes := find_eyes(image))]
    if not seen:
        raise InputError(f"{folder} holds no picture with an eye in it.")
    yield from frames.close_ups(seen)
    if open_iris:
        yield from _peer(open_iris, seen[:_PEER_PICTURES])
    yield from frames.faces(large=large)
    sizes = (600, 10_000, 100_000) if large else (600, 10_000)
    yield from searches.speed([eye.template for _, eye in seen], sizes)
    if large and len(paths) > _PICTURES:
        yield from searches.recall([t for path in paths for t in encode(read_image(path))[:1]])
    for people in (300, 10_000) if large else (300,):
        with tempfile.TemporaryDirectory() as home:
            yield from daemon.measure(Path(home), people, _IDLE_S)
            yield from _commands(Path(home), people)


def _rendered() -> Iterator[Image]:
    rng = np.random.default_rng(0)
    return (render_eye(n, random_pose(rng, _SHAPE, 200), _SHAPE).image for n in range(_PICTURES))


def _commands(home: Path, people: int) -> Iterator[Row]:
    """Whole processes, in the home that the daemon's benchmark left, where eye 1 is enrolled."""
    picture = home / "probe.png"
    cv2.imwrite(str(picture), render_eye(1, shape=_SHAPE).image)
    for name, command, target_s in (
        ("--help", ["--help"], 0.3),
        ("status", ["status"], 0.3),
        ("people list", ["people", "list"], 0.3),
        ("identify", ["identify", str(picture)], 2.5),
    ):
        wall_s = statistics.median(timed_command(home, command)[0] for _ in range(_RUNS))
        yield Row(f"`{name}` as a whole process, {people:,} people", wall_s, "s", target_s)


def _peer(python: Path, seen: Sequence[frames.Seen]) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for number, (image, eye) in enumerate(seen):
            found = eye.segmentation
            np.savez(
                f"{folder}/{number}",
                image=image,
                mask=found.mask(image.shape),
                pupil=found.pupil,
                limbus=found.limbus,
            )
        command = [str(python), "-I", str(Path(__file__).with_name("open_iris.py")), folder]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise InputError(f"{python} could not time open-iris: {done.stderr.strip()[-200:]}")
    encode_ms, match_ms = map(float, done.stdout.split()[-2:])
    yield Row("open-iris, given the contours: image to template", encode_ms, "ms")
    yield Row("open-iris: one comparison", 1000 * match_ms, "us")
