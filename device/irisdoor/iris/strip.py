"""The unwrapped iris: what the gallery keeps, so that a new encoder needs no new enrolment."""

import struct
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from irisdoor.errors import StorageError
from irisdoor.iris.geometry import Image

STRIP_SHAPE = (32, 512)

_HEADER = struct.Struct("<BHH")  # format, rows, columns
_FORMAT = 1


@dataclass(frozen=True, eq=False)
class Strip:
    """Rows run from the pupil to the limbus, and columns clockwise from the picture's right."""

    pixels: Image
    mask: NDArray[np.bool_]  # true where the pixel shows iris

    def to_bytes(self) -> bytes:
        """A header, the pixels row by row, then the mask at one bit a pixel."""
        header = _HEADER.pack(_FORMAT, *self.pixels.shape)
        return header + self.pixels.tobytes() + np.packbits(self.mask).tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Strip":
        """The inverse of `to_bytes`."""
        try:
            version, rows, columns = _HEADER.unpack_from(data)
            if version != _FORMAT:
                raise ValueError(f"format {version} is from a newer irisdoor")
            body = np.frombuffer(data, np.uint8, offset=_HEADER.size)
            pixels, bits = body[: rows * columns], body[rows * columns :]
            mask = np.unpackbits(bits)[: rows * columns].view(np.bool_)
            return cls(pixels.reshape(rows, columns), mask.reshape(rows, columns))
        except (struct.error, ValueError) as error:
            raise StorageError(f"an iris strip cannot be read: {error}") from error
