"""Lessons for the segmenter: a crop around a badly guessed circle, and the three true maps."""

import cv2
import numpy as np
from numpy.random import Generator

from irisdoor.iris.geometry import Circle, Floats
from irisdoor.iris.views import CROP_PX, CROP_RADII, MAP_PX, segmenter_view
from irisdoor.research.training import spoil
from irisdoor.research.training.labels import Example

_EDGE_PX = 1.2  # the softness of a disc's edge, which lets a coarse map place it finely
_Y, _X = np.mgrid[:CROP_PX, :CROP_PX].astype(np.float32) - np.float32((CROP_PX - 1) / 2)


def lesson(rng: Generator, example: Example) -> tuple[Floats, Floats]:
    """A view of shape (1, CROP_PX, CROP_PX), and targets of shape (3, MAP_PX, MAP_PX)."""
    if rng.random() < 0.04:
        light = spoil.clutter(rng, (CROP_PX, CROP_PX))
        truth = [np.zeros_like(light)] * 3
    else:
        light, truth = _eye(rng, example)
    maps = [cv2.resize(plane, (MAP_PX, MAP_PX), interpolation=cv2.INTER_AREA) for plane in truth]
    return segmenter_view(spoil.another_camera(rng, light, 2.5))[None], np.stack(maps)


def _eye(rng: Generator, example: Example) -> tuple[Floats, list[Floats]]:
    off_target = rng.random() < 0.04
    x, y = _places(rng, example, off_target)
    light = cv2.remap(example.image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    light = light * np.float32(1 / 255)
    usable = cv2.remap(example.mask, x, y, cv2.INTER_LINEAR) * np.float32(1 / 255)
    pupil, limbus = _disc(example.pupil, x, y), _disc(example.limbus, x, y)

    if rng.random() < 0.35:  # irises differ in tone far more than skin and sclera do
        light *= 1 + np.float32(rng.uniform(-0.45, 0.35)) * cv2.blur(usable, (9, 9))
    if rng.random() < 0.25:  # under some lights the sclera is hardly brighter than the iris
        tone = float((light * usable).sum() / (usable.sum() + 1))
        light -= np.float32(rng.uniform(0.3, 0.85)) * np.maximum(cv2.blur(light, (5, 5)) - tone, 0)
    if rng.random() < 0.3:  # a pupil may be black, washed out by flare, or lit from within
        tone = rng.choice([0.3, 0.3, 0.8]) * rng.random() * float(np.median(light[::8, ::8]))
        hole = np.clip(4 * pupil - 1.5, 0, 1) * (light < light.mean() * rng.choice([0.6, 9]))
        light += (np.float32(tone) - light) * hole
    if rng.random() < 0.25:
        _droop(rng, light, usable, limbus)
    shape, nominal = (CROP_PX, CROP_PX), Circle(CROP_PX / 2, CROP_PX / 2, CROP_PX / CROP_RADII)
    for obstacle in (spoil.strands, spoil.spectacle_frame):
        if rng.random() < 0.18:
            cover = obstacle(rng, shape, nominal)
            light += (np.float32(0.02 + 0.5 * rng.random() ** 4) - light) * cover
            usable *= cover < 0.35
    shine = spoil.reflections(rng, shape, nominal)
    light += shine
    usable *= shine < 0.35
    if rng.random() < 0.2:  # the frame ends here; the door repeats its last pixels
        _cut(rng, light, usable)
    keep = np.float32(not off_target)
    return light, [keep * usable, keep * pupil, keep * limbus]


def _places(rng: Generator, example: Example, off_target: bool) -> tuple[Floats, Floats]:
    """Where in the example each pixel of the crop comes from."""
    limbus = Circle.of(example.limbus)
    error = rng.choice([0.06, 0.2], p=[0.8, 0.2])  # the locator is seldom far out
    pitch = limbus.radius * CROP_RADII / CROP_PX * np.exp(rng.normal(0, error))
    centre = rng.normal(limbus[:2], 0.8 * error * limbus.radius)
    if off_target:
        away = rng.uniform(0, 2 * np.pi)
        pitch *= rng.uniform(0.3, 0.8)
        centre += limbus.radius * rng.uniform(1.5, 2.5) * np.array([np.cos(away), np.sin(away)])
    turn = rng.normal(0, 0.2) if rng.random() < 0.97 else rng.uniform(-np.pi, np.pi)
    warp = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    warp = pitch * warp @ (np.diag([rng.choice([-1, 1]), 1]) + rng.normal(0, 0.035, (2, 2)))
    x, y = (
        float(a) * _X + float(b) * _Y + float(c) for (a, b), c in zip(warp, centre, strict=True)
    )
    return _dilate(rng, example, x, y) if rng.random() < 0.4 else (x, y)


def _dilate(rng: Generator, example: Example, x: Floats, y: Floats) -> tuple[Floats, Floats]:
    pupil, limbus = Circle.of(example.pupil), Circle.of(example.limbus)
    rim = limbus.radius - pupil.offset_from(limbus)
    wanted = np.clip(pupil.radius * spoil.log_uniform(rng, 0.4, 2), 0.14 * rim, 0.83 * rim)
    x, y = x - pupil.x, y - pupil.y
    reach = cv2.magnitude(x, y) + 1e-3
    source = np.interp(reach, [0, wanted, rim, 1e4], [0, min(pupil.radius, rim), rim, 1e4])
    stretch = source.astype(np.float32) / reach
    return x * stretch + pupil.x, y * stretch + pupil.y


def _disc(contour: Floats, x: Floats, y: Floats) -> Floats:
    """1 inside the contour and 0 outside, with a logistic edge."""
    centre = contour.mean(axis=0)
    spokes = contour - centre
    steps = np.linspace(0, 2 * np.pi, 257)
    radii = np.interp(steps, np.arctan2(*spokes.T[::-1]), np.hypot(*spokes.T), period=2 * np.pi)
    reach, angle = cv2.cartToPolar(x - centre[0], y - centre[1])
    depth = radii.astype(np.float32).take((angle * (128 / np.pi) + 0.5).astype(np.intp)) - reach
    return np.asarray(1 / (1 + cv2.exp(np.minimum(-depth / _EDGE_PX, 30))), np.float32)


def _droop(rng: Generator, light: Floats, usable: Floats, limbus: Floats) -> None:
    """Pull a lid that already touches the iris farther down, over the pupil too."""
    lid, top = (int(np.argmax(plane.max(axis=1) > 0.5)) for plane in (usable, limbus))
    if lid > top + 5:
        drop = int(rng.integers(8, 36))
        edge = lid + drop + 3 - CROP_PX / 2 + rng.uniform(0.001, 0.004) * _X**2
        cover = np.clip((edge - _Y) / 4, 0, 1)
        light += (light[np.maximum(np.arange(CROP_PX) - drop, 0)] - light) * cover
        usable *= cover < 0.3


def _cut(rng: Generator, light: Floats, usable: Floats) -> None:
    turns, depth = int(rng.integers(4)), int(rng.uniform(0.05, 0.42) * CROP_PX)
    light, usable = np.rot90(light, turns), np.rot90(usable, turns)
    light[:depth] = light[depth] if rng.random() < 0.6 else rng.choice([0, 0, 0.5, 1])
    usable[:depth] = 0
