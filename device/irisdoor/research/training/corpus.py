"""Gathers examples from folders of eyes, with masks or without."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from irisdoor.errors import InputError
from irisdoor.iris.images import list_images, read_image
from irisdoor.iris.matcher import same_eye
from irisdoor.iris.pipeline import find_eyes
from irisdoor.research import datasets
from irisdoor.research.datasets import Sample
from irisdoor.research.training.labels import Example, from_mask
from irisdoor.research.training.split import held_out

_WITNESSES = 12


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


def model_labelled(eyes: Path) -> Iterator[Example]:
    """Eyes labelled by the installed networks, where the eye's other pictures bear that out."""
    samples = _training_share(eyes)
    for positions in datasets.by_eye(samples).values():
        images = (samples[position].read() for position in positions)
        found = [(image, seen[0]) for image in images if (seen := find_eyes(image))]
        for image, eye in found:
            others = [other for _, other in found if other is not eye][:_WITNESSES]
            if others and np.mean([same_eye(eye.template, o.template) for o in others]) > 0.75:
                shape = eye.segmentation
                mask = shape.mask(image.shape) * np.uint8(255)
                yield Example(image, mask, shape.pupil, shape.limbus).standard()
