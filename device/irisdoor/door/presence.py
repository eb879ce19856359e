"""Has somebody stepped up close? Judged on the small stream, where no iris can be read."""

import numpy as np
from numpy.typing import NDArray

from irisdoor.hardware.camera import Frame
from irisdoor.hardware.signals import Output
from irisdoor.iris.locate import IRIS_PX, locate
from irisdoor.iris.segment import segment

_GRID = (18, 32)
# A cell has changed if its mean moved this many grey levels: more than noise or lamp flicker.
_CHANGE_LEVELS = 6
# The share of cells that must change. A face at arm's length covers several times as many.
_CHANGED_SHARE = 0.02


def _cells(image: NDArray[np.uint8]) -> NDArray[np.float32]:
    rows, columns = _GRID
    sparse = image[::4, ::4]
    height, width = max(sparse.shape[0] // rows, 1), max(sparse.shape[1] // columns, 1)
    rows, columns = sparse.shape[0] // height, sparse.shape[1] // width
    blocks = sparse[: rows * height, : columns * width].reshape(rows, height, columns, width)
    return blocks.mean(axis=(1, 3), dtype=np.float32)


class Presence:
    """Looks for a close eye, but only in a scene that has changed since it last looked."""

    def __init__(self) -> None:
        self._searched: dict[Output | None, NDArray[np.float32]] = {}

    def notices(self, glance: Frame, bank: Output | None) -> bool:
        """Is there a close eye in this glance, which was lit by `bank`?"""
        cells, before = _cells(glance.image), self._searched.get(bank)
        if before is not None and np.mean(abs(cells - before) > _CHANGE_LEVELS) < _CHANGED_SHARE:
            return False
        self._searched[bank] = cells
        # An iris that is smaller than the door can read is a passer-by's.
        smallest, largest = (size / glance.scale for size in IRIS_PX)
        # The locator takes many round things for eyes, so the segmenter must agree.
        guesses = locate(glance.image, iris_px=(smallest, largest))
        found = (segment(glance.image, guess) for guess in guesses)
        return any(eye and 2 * eye.limbus_circle.radius >= smallest for eye in found)

    def forget(self) -> None:
        """Look again even if nothing moves: somebody may be holding still for another try."""
        self._searched.clear()
