"""The code of one eye."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from irisdoor.errors import StorageError

# Stamped on every stored template. Change it with anything that changes a bit of the code.
ENCODER = "block-lbp-1"

COLUMNS = 256
ROWS = 16
SCALES = 4
WORD_BITS = ROWS * SCALES

Words = NDArray[np.uint64]


@dataclass(frozen=True, eq=False, slots=True)
class Template:
    """Two rows of COLUMNS words, one word for each angle: the code, then its mask.

    Bit `SCALES * row + scale` of a word says whether a block is brighter than its neighbour.
    So turning the eye moves whole words, and moving it one row outward shifts each word.
    """

    words: Words

    def planes(self) -> NDArray[np.bool_]:
        """The bits, as (code or mask, SCALES, ROWS, COLUMNS)."""
        bits = np.unpackbits(self.words.view(np.uint8), bitorder="little").view(np.bool_)
        return bits.reshape(2, COLUMNS, ROWS, SCALES).transpose(0, 3, 2, 1)

    @classmethod
    def from_planes(cls, planes: NDArray[np.bool_]) -> "Template":
        """The inverse of `planes`."""
        packed = np.packbits(planes.transpose(0, 3, 2, 1), bitorder="little")
        return cls(packed.view(np.uint64).reshape(2, COLUMNS))

    @property
    def bits(self) -> int:
        """How many bits of the code can be trusted."""
        return int.from_bytes(self.words[1].tobytes()).bit_count()

    def to_bytes(self) -> bytes:
        """The words as they lie in memory, little-endian on every supported machine."""
        return self.words.tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Template":
        """The inverse of `to_bytes`."""
        if len(data) != 2 * COLUMNS * 8:
            raise StorageError(f"a template of {len(data)} bytes was not made by {ENCODER}")
        return cls(np.frombuffer(data, np.uint64).reshape(2, COLUMNS))
