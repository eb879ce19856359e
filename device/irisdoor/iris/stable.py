"""Templates from bits: one picture's, or those that several pictures of an eye agree on."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from irisdoor.iris import hamming
from irisdoor.iris.search import distances
from irisdoor.iris.template import COLUMNS, SCALES, Template

_SHARP_VARIANCE = 4.5  # the chance variance of a sharp eye's code


def from_planes(planes: NDArray[np.bool_]) -> Template:
    """The inverse of `Template.planes`."""
    packed = np.packbits(planes.transpose(0, 3, 2, 1), bitorder="little")
    words = packed.view(np.uint64).reshape(2, COLUMNS)
    return Template(words, max(1.0, hamming.chance_variance(words) / _SHARP_VARIANCE) ** 0.5)


def _laid_on(template: Template, anchor: Template) -> Template:
    """The template with each sector moved as the matcher would move it to meet the anchor."""
    _, moves = hamming.compare(template.words, anchor.words[None], np.arange(1))
    columns, rows = np.repeat(moves, hamming.SECTOR, axis=0).T
    words = template.words.take(np.arange(COLUMNS) + columns, axis=1, mode="wrap")
    outward, inward = (np.maximum(way * rows * SCALES, 0).astype(np.uint64) for way in (1, -1))
    return Template(words << outward >> inward, template.spread)


def merge(templates: Sequence[Template]) -> Template:
    """A majority vote on each bit, in the pose of the most typical template. A tie is masked."""
    if len(templates) == 1:
        return templates[0]
    anchor = templates[int(np.argmin(distances(templates, templates).sum(axis=0)))]
    planes = np.array([_laid_on(template, anchor).planes() for template in templates])
    votes = np.where(planes[:, 0], planes[:, 1], -planes[:, 1].view(np.int8)).sum(axis=0)
    return from_planes(np.array([votes > 0, votes != 0]))
