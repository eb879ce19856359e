"""Masked binary codes, compared by Hamming distance at the best of several shifts."""

from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import intrinsic
from numpy.typing import NDArray

from irisdoor.iris.geometry import Floats
from irisdoor.research.papers.strips import Bits

Words = NDArray[np.uint64]

# In columns of 256, so 11 degrees either way.
SHIFTS = 8


def pack(bits: Bits, mask: Bits, tracks: int = 1) -> Words:
    """(plane, row, column) bits as (code or mask, track, column, word): a shift moves words."""
    planes, rows, columns = bits.shape
    both = np.stack([bits, np.broadcast_to(mask, bits.shape)])
    by_track = both.reshape(2, planes, tracks, rows // tracks, columns).transpose(0, 2, 4, 1, 3)
    packed = np.packbits(by_track.reshape(2, tracks, columns, -1), axis=-1)
    whole = np.zeros((2, tracks, columns, -(-packed.shape[-1] // 8) * 8), np.uint8)
    whole[..., : packed.shape[-1]] = packed
    return whole.view(np.uint64)


def _count_ones(_: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, args: builder.ctpop(args[0])


_ones: Any = intrinsic(_count_ones)


@njit(cache=True, nogil=True)
def _patch_distance(code: Words, mask: Words, other_code: Words, other_mask: Words) -> float:
    differing = shared = 0
    for n in range(len(code)):
        both = mask[n] & other_mask[n]
        shared += _ones(both)
        differing += _ones(both & (code[n] ^ other_code[n]))
    return differing / shared if shared else np.nan


@njit(cache=True, nogil=True)
def _by_shift(turned: Words, known: Words, weights: Floats) -> NDArray[np.float64]:
    out = np.full((len(turned), len(known)), np.inf)
    for k in range(len(known)):
        for shift in range(len(turned)):
            probe, other = turned[shift], known[k]
            total = weight = 0.0
            for n in range(weights.shape[1]):
                if weights[k, n] > 0:
                    distance = _patch_distance(probe[0, n], probe[1, n], other[0, n], other[1, n])
                    if not np.isnan(distance):
                        total += weights[k, n] * distance
                        weight += weights[k, n]
            if weight:
                out[shift, k] = total / weight
    return out


def by_shift(probe: Words, known: Words, weights: Floats | None = None) -> NDArray[np.float64]:
    """(shift from -SHIFTS to SHIFTS, known): the share of differing bits; infinite if none show.

    With (known, patch) weights, it is the weighted mean over the patches of each track in turn.
    """
    if weights is None:
        weights = np.ones((len(known), 1), np.float32)
    turned = np.stack([np.roll(probe, shift, axis=2) for shift in range(-SHIFTS, SHIFTS + 1)])
    patches = weights.shape[1]
    return _by_shift(
        turned.reshape(len(turned), 2, patches, -1),
        known.reshape(len(known), 2, patches, -1),
        weights,
    )


def aligned(code: Words, reference: Words) -> Words:
    """The code, at the shift that brings it nearest to the reference."""
    return np.roll(code, int(by_shift(code, reference[None]).argmin()) - SHIFTS, axis=2)
