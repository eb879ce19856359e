"""Lessons for the locator: a small frame with any number of eyes in it."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from irisdoor.iris.geometry import Circle, Floats, Image
from irisdoor.iris.views import LOCATOR_IRIS_PX, LOCATOR_STRIDE, locator_view
from irisdoor.research.training import spoil

# A frame's edges are a cue that the network would lean on, so it meets them at every distance.
SHAPES = ((32, 40), (40, 40), (64, 80), (64, 80), (96, 128))

Picture = tuple[Image, list[Circle]]


def lesson(
    rng: Generator, shape: tuple[int, int], pick: Callable[[], Picture]
) -> tuple[Floats, Floats]:
    """A view, and for each cell: is it on an iris, the offset to its centre, its log radius."""
    light = spoil.clutter(rng, shape)
    irises: list[Circle] = []
    for _ in range(rng.choice([0, 1, 1, 1, 1, 1, 1, 2])):
        irises = _paste(rng, light, pick(), irises)
    for iris in irises:
        if rng.random() < 0.15:
            light *= 1 - 0.85 * spoil.spectacle_frame(rng, shape, iris)
        if iris.radius > 10 or rng.random() < 0.4:
            light += spoil.reflections(rng, shape, iris) * np.float32(rng.random() ** 0.5)
    return locator_view(spoil.another_camera(rng, light, 1.1))[None], _targets(shape, irises)


def _paste(rng: Generator, light: Floats, picture: Picture, earlier: list[Circle]) -> list[Circle]:
    """Paint over the scene. Returns the irises that can be seen afterwards."""
    image, irises = picture
    height, width = light.shape
    first = irises[rng.integers(len(irises))]
    widest = min(LOCATOR_IRIS_PX[1], 1.25 * height, 2.4 * first.radius)
    scale = spoil.log_uniform(rng, LOCATOR_IRIS_PX[0], widest) / 2 / first.radius
    place = np.asarray(cv2.getRotationMatrix2D(first[:2], rng.normal(0, 11), scale), np.float64)
    place[0] *= rng.choice([-1, 1])
    spread = rng.choice([0.2, 0.55])
    target = (0.5 + rng.uniform(-spread, spread, 2)) * np.array([width, height], np.float64)
    if rng.random() < 0.1:  # mostly skin and brow
        target = target + rng.normal(0, 5 * scale * first.radius, 2)
    place[:, 2] += target - place @ (first.x, first.y, 1)

    smooth = cv2.blur(image, (round(1 / scale) | 1,) * 2)
    warped = cv2.warpAffine(smooth, place, (width, height), borderMode=cv2.BORDER_REPLICATE)
    cover = cv2.warpAffine(np.full_like(image, 255), place, (width, height)) * np.float32(1 / 255)
    if not earlier and rng.random() < 0.4:
        cover = np.maximum(cover, cv2.blur(cover, (15, 15)) * 2 + rng.choice([0, 1])).clip(0, 1)
    light += (warped * np.float32(1 / 255) - light) * cover

    def covered(iris: Circle) -> bool:
        return cover[int(np.clip(iris.y, 0, height - 1)), int(np.clip(iris.x, 0, width - 1))] > 0.5

    centres = [place @ (iris.x, iris.y, 1) for iris in irises]
    added = [
        Circle(x, y, iris.radius * scale) for (x, y), iris in zip(centres, irises, strict=True)
    ]
    return [iris for iris in earlier if not covered(iris)] + added


def _targets(shape: tuple[int, int], irises: list[Circle]) -> Floats:
    rows, columns = (side // LOCATOR_STRIDE for side in shape)
    y, x = np.mgrid[:rows, :columns] * LOCATOR_STRIDE + (LOCATOR_STRIDE - 1) / 2
    targets = np.zeros((4, rows, columns), np.float32)
    for iris in irises:
        near = np.hypot(x - iris.x, y - iris.y) < max(0.85 * LOCATOR_STRIDE, 0.5 * iris.radius)
        answer = (
            1,
            (iris.x - x) / LOCATOR_STRIDE,
            (iris.y - y) / LOCATOR_STRIDE,
            np.log(iris.radius / LOCATOR_STRIDE),
        )
        for plane, value in zip(targets, answer, strict=True):
            np.copyto(plane, value, where=near)
    return targets
