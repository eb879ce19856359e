"""Folders of eye images, as their publishers lay them out, and seeded splits of them."""

import random
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from irisdoor.errors import InputError
from irisdoor.iris.images import list_images, read_image

# Each is matched against the end of a path without its suffix, and the first that fits wins.
_LAYOUTS = [
    re.compile(rf"(?P<root>|.*/){pattern}", re.IGNORECASE)
    for pattern in (
        r"(?P<subject>\d+)/(?P<session>\d)/(?P=subject)_(?P=session)_\d+",  # CASIA v1
        r"(?P<subject>\d+/[12])(?P<eye>[LR])/S3\w+",  # CASIA Twins: FAMILY/1L/image
        r"(?P<subject>\d+)/S4(?P=subject)(?P<face>D)\d+",  # CASIA Distance: both eyes
        r"(?P<subject>\d+)/S6(?P=subject)S\d+",  # CASIA Syn: one eye
        r"(?P<subject>\d{4})/(?P=subject)_\d{3}",  # CASIA v2: one eye
        r"(?P<subject>[^/]+)/(?P<eye>L|R|left|right)/[^/]+",  # other CASIA sets, MMU 1
        r"(?P<subject>\d+)/\d+_(?P<eye>[LR])",  # IITD
    )
]
_MMU2 = re.compile(r"(?P<root>)(?P<subject>\d{2,3})0(?P<eye>[12])0\d")
_ANY_EYE = re.compile(r"(?P<root>)(?P<subject>[^/]+)/(?P<eye>[^/]+)/[^/]+")
_SIDES = {"l": "L", "left": "L", "r": "R", "right": "R"}


class Sample(NamedTuple):
    """One picture of one eye. With `in_face`, the file shows both and this is one half of it."""

    subject: str
    eye: str
    path: Path
    in_face: bool = False

    @property
    def identity(self) -> str:
        return f"{self.subject}/{self.eye}"

    def read(self) -> NDArray[np.uint8]:
        image = read_image(self.path)
        if not self.in_face:
            return image
        middle = image.shape[1] // 2
        return np.ascontiguousarray(image[:, middle:] if self.eye == "L" else image[:, :middle])


def load(folder: Path) -> list[Sample]:
    """Every image under the folder, ordered by subject, eye and name."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    fits = {path: _fit(path, folder) for path in list_images([folder])}
    roots = sorted({fit["root"] or "." for fit in fits.values()})
    if len(roots) > 1:
        raise InputError(
            f"{folder} holds several data sets ({', '.join(roots[:5])}), whose subject numbers "
            "may clash. Name one of them."
        )
    return sorted(sample for path, fit in fits.items() for sample in _samples(path, fit))


def _fit(path: Path, folder: Path) -> re.Match[str]:
    name = path.relative_to(folder).with_suffix("").as_posix()
    for layout in (*_LAYOUTS, _MMU2, _ANY_EYE):
        if fit := layout.fullmatch(name):
            return fit
    raise InputError(
        f"{path}: cannot tell whose eye this is. Lay {folder} out as SUBJECT/EYE/image, "
        "or as CASIA, IITD or MMU publish theirs."
    )


def _samples(path: Path, fit: re.Match[str]) -> list[Sample]:
    parts = fit.groupdict()
    if "face" in parts:
        return [Sample(parts["subject"], side, path, in_face=True) for side in "LR"]
    eye = parts.get("eye", "L")
    return [Sample(parts["subject"], _SIDES.get(eye.lower(), eye), path)]


def identities(samples: Sequence[Sample]) -> NDArray[np.intp]:
    """A number for each sample's eye, counted from 0."""
    return np.unique([sample.identity for sample in samples], return_inverse=True)[1]


def by_eye(samples: Sequence[Sample]) -> dict[str, list[int]]:
    """The positions of each eye's samples, in order."""
    positions = defaultdict(list)
    for position, sample in enumerate(samples):
        positions[sample.identity].append(position)
    return dict(positions)


def training_images(samples: Sequence[Sample], share: float, seed: int) -> NDArray[np.bool_]:
    """Which samples train: `share` of each eye's, at least one, and never all of several."""
    training = np.zeros(len(samples), bool)
    for identity, positions in by_eye(samples).items():
        count = max(1, min(round(share * len(positions)), len(positions) - 1))
        training[random.Random(f"{seed}/{identity}").sample(positions, count)] = True
    return training


def half_of_subjects(samples: Sequence[Sample], seed: int) -> set[str]:
    """The members of an open-set trial. Everyone else is a stranger."""
    subjects = sorted({sample.subject for sample in samples})
    return set(random.Random(seed).sample(subjects, (len(subjects) + 1) // 2))
