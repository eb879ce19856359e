"""From the light that a scene returns to the grey picture that a camera gives."""

import cv2
import numpy as np
from numpy.typing import NDArray

from irisdoor.iris.geometry import Floats
from irisdoor.simulate.anatomy import white_noise
from irisdoor.simulate.pose import Optics


def grain(shape: tuple[int, ...], seed: int) -> Floats:
    """Unit white noise of any shape. It may be a view of a shared field: do not write to it."""
    field = white_noise()
    top, left = (int(n) for n in np.random.default_rng(seed).integers(0, 512, 2))
    field = field[top:, left:]
    if shape[0] > field.shape[0] or shape[1] > field.shape[1]:
        field = np.tile(field, (shape[0] // field.shape[0] + 1, shape[1] // field.shape[1] + 1))
    return field[: shape[0], : shape[1]]


def photograph(light: Floats, optics: Optics, seed: int) -> NDArray[np.uint8]:
    """Expose a scene in which 1 is white."""
    y = np.linspace(-1, 1, light.shape[0], dtype=np.float32)[:, None]
    x = np.linspace(-1, 1, light.shape[1], dtype=np.float32)
    image: Floats = light * (
        optics.gain * (1 - optics.vignette / 2 * x**2) * (1 + optics.side_light * x)
    )
    image *= 1 - optics.vignette / 2 * y**2
    if optics.blur_px > 0:
        size = 2 * round(2.5 * optics.blur_px) + 1
        image = cv2.GaussianBlur(image, (size, size), optics.blur_px)
    if optics.smear_px >= 2:
        image = cv2.blur(image, (round(optics.smear_px) | 1, 1))
    if optics.gamma != 1:
        image = cv2.pow(np.maximum(image, 0), optics.gamma)
    noise = grain(light.shape, seed)
    return np.asarray(
        cv2.addWeighted(image, 255, noise, optics.noise, 0, dtype=cv2.CV_8U), np.uint8
    )
