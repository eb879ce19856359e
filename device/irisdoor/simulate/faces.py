"""A whole face with two rendered eyes, at any frame size."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from irisdoor.iris.geometry import Floats
from irisdoor.simulate.anatomy import anatomy, smooth_noise
from irisdoor.simulate.eyes import Truth, draw_eye, skin
from irisdoor.simulate.pose import AT_REST, Pose
from irisdoor.simulate.sensor import photograph

EYE_SPACING = 10.5  # iris radii between the pupils: 63 mm
_HEAD_REACH = 24  # iris radii drawn each way from the bridge of the nose
_HEAD_PX = 8  # pixels an iris radius in the drawing of the head

# Soft ellipses as (x, y, half width, half height, change of tone), in iris radii.
_FEATURES = (
    (0, 4, 1.0, 4, 0.12),  # ridge of the nose
    (-2.2, 5, 0.7, 3, -0.15),
    (2.2, 5, 0.7, 3, -0.15),
    (-1.5, 7.8, 0.9, 0.5, -0.85),  # nostrils
    (1.5, 7.8, 0.9, 0.5, -0.85),
    (0, 12, 4, 1.2, -0.15),  # lips
    (0, 12, 4, 0.2, -0.6),
)


@dataclass(frozen=True)
class Face:
    """A picture, and the truth about the eyes on its left and on its right."""

    image: NDArray[np.uint8]
    eyes: tuple[Truth, Truth]


def _head(identity: int) -> Floats:
    """Shading, nose, mouth and hair, as a factor on the skin."""
    size = 2 * _HEAD_REACH * _HEAD_PX
    x = np.linspace(-_HEAD_REACH, _HEAD_REACH, size, dtype=np.float32)[None, :]
    y = x.T
    outward = (x / 12.5) ** 2 + ((y - 1) / 19) ** 2
    head = np.sqrt(np.clip(1 - outward**2, 0, 1))
    for at_x, at_y, width, height, change in _FEATURES:
        across, down = np.exp(-(((x - at_x) / width) ** 4)), np.exp(-(((y - at_y) / height) ** 2))
        head *= 1 + change * across * down
    strands = smooth_noise(np.random.default_rng(identity), (8, 150), (size, size))
    hair = np.clip(-(y + 11 - 0.04 * x**2 + 0.7 * strands), 0, 1)
    return np.maximum(head * (1 - hair * (0.75 + 0.07 * strands)), 0.04).astype(np.float32)


def render_face(
    identities: tuple[int, int], pose: Pose = AT_REST, shape: tuple[int, int] = (2592, 4608)
) -> Face:
    """Photograph two eyes in one head. The pose's centre is the point midway between them."""
    middle = np.array(pose.centre or (shape[1] / 2, shape[0] / 2))
    radius, roll = pose.iris_px / 2, np.radians(pose.roll_deg)
    turn = radius * np.array([[np.cos(roll), -np.sin(roll)], [np.sin(roll), np.cos(roll)]])
    place = np.column_stack([turn / _HEAD_PX, middle - _HEAD_REACH * turn.sum(axis=1)])
    light = skin(shape, anatomy(identities[0]).skin, pose)
    light *= cv2.warpAffine(_head(identities[0]), place, shape[::-1], borderValue=(0.04,))

    def draw(identity: int, side: int) -> Truth:
        x, y = middle + side * EYE_SPACING / 2 * turn[:, 0]
        return draw_eye(light, identity, replace(pose, centre=(x, y), mirrored=side < 0))

    eyes = draw(identities[0], -1), draw(identities[1], 1)
    return Face(photograph(light, pose.optics, pose.seed), eyes)
