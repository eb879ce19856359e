"""Distances between templates, and the search for the nearest."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from irisdoor.iris import hamming
from irisdoor.iris.hamming import LEAST_BITS, Integers
from irisdoor.iris.template import COLUMNS, Template

__all__ = ["LEAST_BITS", "NO_MATCH", "Index", "distances"]

NO_MATCH = 1.0  # the distance when too few bits are shared; all others lie from 0 to about 0.5

# Templates that are compared in full: this many, or this share of a large gallery.
_SHORTLIST = 256
_SHORTLIST_SHARE = 0.005


class _Stack:
    """Templates side by side in memory."""

    def __init__(self, known: Sequence[Template]) -> None:
        self.words = np.array([each.words for each in known], np.uint64).reshape(-1, 2, COLUMNS)
        self.spreads = np.array([each.spread for each in known])

    def distances(self, probe: Template, items: Integers) -> NDArray[np.float64]:
        """Bray-Curtis, pulled toward 0.5 where bits are few or repeat one another."""
        agreement = hamming.compare(probe.words, self.words, items)[0]
        distance = 0.5 - 0.5 * agreement / np.sqrt(probe.spread * self.spreads[items])
        return np.where(np.isnan(distance), NO_MATCH, distance)


def distances(probes: Sequence[Template], known: Sequence[Template]) -> NDArray[np.float64]:
    """Each probe's distance to each known template. Lower is more alike."""
    stack, everyone = _Stack(known), np.arange(len(known))
    matrix = np.empty((len(probes), len(known)))
    for row, probe in zip(matrix, probes, strict=True):
        row[:] = stack.distances(probe, everyone)
    return matrix


class Index:
    """The door's search: scan a sketch of every template, then compare the likeliest in full."""

    def __init__(self, known: Sequence[Template]) -> None:
        self._stack = _Stack(known)
        self._sketches = hamming.sketch(self._stack.words, 0)

    def __len__(self) -> int:
        return len(self._sketches)

    def nearest(self, probe: Template, k: int = 3) -> list[tuple[int, float]]:
        """The k nearest as (position in known, distance), nearest first.

        Past the shortlist's size, true matches are found but the order among strangers is rough.
        """
        count = max(k, _SHORTLIST, int(_SHORTLIST_SHARE * len(self)))
        if count < len(self):
            strengths = hamming.scan(probe.words, self._sketches)
            items = np.sort(np.argpartition(strengths, -count)[-count:])
        else:
            items = np.arange(len(self))
        found = self._stack.distances(probe, items)
        return [(int(items[i]), float(found[i])) for i in np.argsort(found, kind="stable")[:k]]
