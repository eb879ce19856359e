"""Training examples from the renderer, whose labels are exact."""

from dataclasses import replace

import numpy as np

from irisdoor.iris.geometry import Circle, Image
from irisdoor.research.training.labels import IRIS_PX, Example
from irisdoor.simulate.eyes import random_pose, render_eye
from irisdoor.simulate.faces import render_face

FIRST_IDENTITY = 1_000_000  # the tests, the demo and the benchmarks render lower numbers


def rendered_eye(seed: int) -> Example:
    """A rendered eye in a hard pose."""
    shape = (300, 400)
    pose = random_pose(np.random.default_rng(seed), shape, IRIS_PX, hard=True)
    eye = render_eye(FIRST_IDENTITY + seed // 4, pose, shape)
    return Example(eye.image, eye.mask * np.uint8(255), eye.pupil, eye.limbus)


def rendered_face(seed: int) -> tuple[Image, list[Circle]]:
    """A small rendered face, and its irises."""
    shape, identity = (400, 512), FIRST_IDENTITY + seed // 4
    pose = random_pose(np.random.default_rng(seed), shape, 30, hard=True)
    pose = replace(pose, optics=replace(pose.optics, blur_px=0.5, smear_px=0))
    face = render_face((identity, identity), pose, shape)
    return face.image, [Circle.of(eye.limbus) for eye in face.eyes]
