"""Gathers examples from folders of eyes, with masks or without, and from the renderer."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from irisdoor.errors import InputError
from irisdoor.iris.geometry import Circle, Image
from irisdoor.iris.images import list_images, read_image
from irisdoor.research import datasets
from irisdoor.research.datasets import Sample
from irisdoor.research.training.labels import IRIS_PX, Example, from_mask
from irisdoor.research.training.split import held_out
from irisdoor.simulate.eyes import random_pose, render_eye
from irisdoor.simulate.faces import render_face

FIRST_IDENTITY = 1_000_000  # the tests, the demo and the benchmarks render lower numbers


def _training_share(eyes: Path) -> list[Sample]:
    return [sample for sample in datasets.load(eyes) if not held_out(sample.subject)]


def masked(eyes: Path, masks: Path) -> Iterator[Example]:
    """Eyes with a mask of the same name (or of that name up to its last `_`), by subject."""
    by_name = defaultdict(list)
    for path in list_images([masks]):
        by_name[path.relative_to(masks).parts[0], path.stem.lower()].append(path)
    found = False
    for sample in _training_share(eyes):
        stem = sample.path.stem.lower()
        paths = by_name[sample.subject, stem] or by_name[sample.subject, stem.rpartition("_")[0]]
        if len(paths) > 1:
            paths = [path for path in paths if path.parent.name == sample.path.parent.name]
        if len(paths) == 1 and (example := from_mask(sample.read(), read_image(paths[0]))):
            found = True
            yield example.standard().without_lashes()
    if not found:
        raise InputError(f"{masks} holds no usable mask named like an image of {eyes}.")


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
