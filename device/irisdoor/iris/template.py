"""The code of one eye."""

import struct
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from irisdoor.errors import StorageError

# Stamped on every stored template. Change it with anything that changes a bit of the code.
ENCODER = "block-lbp-3"

COLUMNS = 256
ROWS = 16
SCALES = 4
WORD_BITS = ROWS * SCALES

Words = NDArray[np.uint64]

_WORD_BYTES = 2 * COLUMNS * 8
_SPREAD = struct.Struct("<d")


@dataclass(frozen=True, eq=False, slots=True)
class Template:
    """Two rows of COLUMNS words, one word for each angle: the code, then its mask.

    Bit `SCALES * row + scale` of a word says whether a block is brighter than its neighbour.
    So turning the eye moves whole words, and moving it one row outward shifts each word.
    """

    words: Words
    # How much more this code agrees with others by chance than a sharp eye's does: 1 or more.
    # In a blurred or striped picture neighbouring bits repeat, and so count for less.
    spread: float

    def planes(self) -> NDArray[np.bool_]:
        """The bits, as (code or mask, SCALES, ROWS, COLUMNS)."""
        bits = np.unpackbits(self.words.view(np.uint8), bitorder="little").view(np.bool_)
        return bits.reshape(2, COLUMNS, ROWS, SCALES).transpose(0, 3, 2, 1)

    @property
    def bits(self) -> int:
        """How many bits of the code can be trusted."""
        return int.from_bytes(self.words[1].tobytes()).bit_count()

    def to_bytes(self) -> bytes:
        """The words, then the spread, all little-endian."""
        return self.words.tobytes() + _SPREAD.pack(self.spread)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Template":
        """The inverse of `to_bytes`."""
        if len(data) != _WORD_BYTES + _SPREAD.size:
            raise StorageError(f"a template of {len(data)} bytes was not made by {ENCODER}")
        words: Words = np.ndarray((2, COLUMNS), np.uint64, data)
        return cls(words, *_SPREAD.unpack_from(data, _WORD_BYTES))
