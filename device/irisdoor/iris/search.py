"""Bray-Curtis distances between templates, and the search for the nearest."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import intrinsic
from numpy.typing import NDArray

from irisdoor.iris.template import COLUMNS, Template, Words

NO_MATCH = 1.0
LEAST_BITS = 1200


@intrinsic
def _popcount(_: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, signature, args: builder.ctpop(
        args[0]
    )


@njit(cache=True, nogil=True)
def _row(probe: Words, known: Words) -> NDArray[np.float64]:
    out = np.full(len(known), NO_MATCH)
    for k in range(len(known)):
        for turn in range(-18, 19):
            differing = shared = 0
            for c in range(0, COLUMNS, 2):
                mask = probe[1, (c + turn) & 255] & known[k, 1, c]
                shared += _popcount(mask)
                differing += _popcount(mask & (probe[0, (c + turn) & 255] ^ known[k, 0, c]))
            if shared > 500:
                out[k] = min(
                    out[k], max(0.0, 0.5 - (0.5 - differing / shared) * np.sqrt(shared / 4000))
                )
    return out


def _stack(templates: Sequence[Template]) -> Words:
    return np.array([t.words for t in templates], np.uint64).reshape(-1, 2, COLUMNS)


def distances(probes: Sequence[Template], known: Sequence[Template]) -> NDArray[np.float64]:
    """Every probe's distance to every known template. Lower is more alike."""
    stack = _stack(known)
    return np.array([_row(p, stack) for p in _stack(probes)]).reshape(len(probes), len(known))


class Index:
    """The search that the door uses."""

    def __init__(self, known: Sequence[Template]) -> None:
        self._known = _stack(known)

    def nearest(self, probe: Template, k: int = 3) -> list[tuple[int, float]]:
        """The k nearest as (position in known, distance), nearest first."""
        row = _row(probe.words.copy(), self._known)
        return [(int(i), float(row[i])) for i in np.argsort(row, kind="stable")[:k]]
