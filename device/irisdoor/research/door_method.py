"""The door's own method, through the very code that the door runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from irisdoor.iris.lbp import derive_templates
from irisdoor.iris.pipeline import Eye
from irisdoor.iris.search import NO_MATCH, distances
from irisdoor.iris.template import Template
from irisdoor.research.metrics import Floats, Integers
from irisdoor.research.parallel import spread
from irisdoor.research.protocol import Answers, Classifier, nearest_of_each_eye

# Rows of the all-pairs matrix made at once. Half of each block's square is wasted work.
_BLOCK = 32

Frame = list[Eye]


@dataclass(frozen=True)
class DoorMethod:
    """An image's features are the eyes in it, best first."""

    describe: ClassVar[None] = None

    def fit(self, features: Sequence[Frame], eyes: Integers, seed: int) -> Classifier:
        derived = [
            derive_templates([features[n][0].strip for n in np.flatnonzero(eyes == eye)])
            for eye in np.unique(eyes)
        ]
        known = [template for templates in derived for template in templates]
        owners = np.repeat(np.arange(len(derived)), [len(templates) for templates in derived])

        def classify(probes: Sequence[Frame]) -> Answers:
            matrix = _distances([frame[0].template for frame in probes], known)
            return Answers.nearest(nearest_of_each_eye(matrix, owners))

        return classify


def _distances(probes: Sequence[Template], known: Sequence[Template]) -> Floats:
    """Too few shared bits is a failure to compare, not a score."""
    matrix = distances(probes, known)
    return np.where(matrix < NO_MATCH, matrix, np.inf)


def all_pairs(frames: Sequence[Frame | None], jobs: int | None = None) -> Floats:
    """Each image against each later one, once. The other cells are NaN."""
    encoded = np.flatnonzero([frame is not None for frame in frames])
    templates = [frame[0].template for frame in frames if frame]
    matrix = np.full((len(frames), len(frames)), np.inf, np.float32)

    def fill(start: int) -> None:
        rows = slice(start, start + _BLOCK)
        block = _distances(templates[rows], templates[start:])
        matrix[np.ix_(encoded[rows], encoded[start:])] = block

    spread(fill, range(0, encoded.size, _BLOCK), "Comparing", jobs, threads=True)
    matrix[np.tri(len(frames), dtype=bool)] = np.nan
    return matrix
