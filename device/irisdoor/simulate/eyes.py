"""Procedural near-infrared eyes, with their true boundaries.

render_eye(7).image                                  # eye number 7, at rest
render_eye(7, random_pose(rng), (240, 320)).mask     # the same iris, another moment
"""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from irisdoor.iris.geometry import Floats
from irisdoor.simulate.anatomy import SURROUND_PX, SURROUND_REACH, Anatomy, anatomy, white_noise
from irisdoor.simulate.pose import AT_REST, Glint, Optics, Pose, random_pose
from irisdoor.simulate.sensor import photograph

__all__ = ["Glint", "Optics", "Pose", "Rendered", "random_pose", "render_eye"]

CONTOUR_POINTS = 128
_ANGLES = np.linspace(0, 2 * np.pi, CONTOUR_POINTS, endpoint=False)
_RAYS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1)
_PIVOT_DEPTH = 1.7  # iris radii from the iris back to the eyeball's centre of rotation
_CORNEA_DEPTH = 0.7  # and to the cornea's centre of curvature, which the glints follow
_CORNERS_Y = 0.18  # the corners of the eye lie this far below the iris at rest
_SUBPIXEL_BITS = 4

Window = tuple[slice, slice]


@dataclass(frozen=True)
class Truth:
    """Contours are (N, 2) of x, y. They start on the right and run clockwise on the screen."""

    pupil: Floats
    limbus: Floats
    mask: NDArray[np.bool_]  # iris that no lid, lash or reflection hides
    opening: NDArray[np.bool_]  # everything between the lids


@dataclass(frozen=True)
class Rendered(Truth):
    """A picture of one eye, and the truth about it."""

    image: NDArray[np.uint8]


def render_eye(
    identity: int, pose: Pose = AT_REST, shape: tuple[int, int] = (240, 320)
) -> Rendered:
    """Photograph eye number `identity` in a frame of `shape` (rows, columns)."""
    light = skin(shape, anatomy(identity).skin, pose)
    truth = draw_eye(light, identity, pose)
    return Rendered(**vars(truth), image=photograph(light, pose.optics, pose.seed))


@cache
def _pores() -> Floats:
    fine = cv2.GaussianBlur(white_noise()[:512, :512], (0, 0), 1.6, sigmaY=0.9)
    return np.asarray(1 + 0.09 * fine, np.float32)


def skin(shape: tuple[int, int], tone: float, pose: Pose) -> Floats:
    """A frame of bare skin that moves with the pose."""
    place = _socket(pose, shape) * [1 / 70, 1 / 70, 1]
    pores = cv2.warpAffine(_pores(), place, shape[::-1], borderMode=cv2.BORDER_WRAP)
    return np.asarray(pores * np.float32(tone), np.float32)


def draw_eye(light: Floats, identity: int, pose: Pose) -> Truth:
    """Paint an eye, its brow and its reflections onto skin, in place."""
    eye, socket = anatomy(identity), _socket(pose, light.shape)
    window = _window(light.shape, socket[:, 2], 0.71 * SURROUND_REACH * pose.iris_px)
    mask, opening = np.zeros(light.shape, bool), np.zeros(light.shape, bool)
    pupil, limbus = _outlines(eye, pose)
    centre = _centre(pose, light.shape)
    if light[window].size:
        origin = np.array([window[1].start, window[0].start])
        socket[:, 2] -= origin
        mask[window], opening[window] = _paint(light[window], eye, pose, socket, centre - origin)
    plane = _iris_plane(pose)
    pupil, limbus = ((c @ plane + centre).astype(np.float32) for c in (pupil, limbus))
    return Truth(pupil, limbus, mask, opening)


def _paint(
    light: Floats, eye: Anatomy, pose: Pose, socket: Floats, centre: Floats
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Returns the usable iris and the opening between the lids."""
    place = socket * [1 / SURROUND_PX, 1 / SURROUND_PX, 1]
    place[:, 2] -= socket[:, :2].sum(axis=1) * SURROUND_REACH
    light *= cv2.warpAffine(eye.surround, place, light.shape[::-1], borderValue=(1,))

    upper, lower = _lids(eye, pose)
    opening = np.zeros(light.shape, np.uint8)
    if pose.openness > 0.02:
        outline = _fixed(np.concatenate([upper, lower[::-1]]), socket)
        cv2.fillPoly(opening, [outline], (255,), cv2.LINE_AA, _SUBPIXEL_BITS)
    x = (np.arange(light.shape[1], dtype=np.float32) - np.float32(socket[0, 2])) / pose.iris_px
    globe = np.tile(eye.sclera * (1 - 0.25 * np.minimum(x**2, 2)), (light.shape[0], 1))
    usable = _paint_iris(globe, eye, pose, centre) & (opening > 127)
    cornea = centre - _CORNEA_DEPTH * pose.iris_px / 2 * np.sin(np.radians(pose.gaze_deg))
    _reflect(globe, usable, pose.glints, cornea, pose.iris_px / 2)
    light += (globe - light) * (opening * np.float32(1 / 255))

    hair = _hair(light.shape, eye, pose, socket)
    light += (np.float32(eye.lash_tone) - light) * (hair * np.float32(1 / 255))
    usable &= hair < 100
    if pose.spectacles:
        _paint_spectacles(light, socket, pose.iris_px)
    _reflect(light, usable, pose.glare, centre, pose.iris_px / 2)
    return usable, opening > 127


def _centre(pose: Pose, shape: tuple[int, ...]) -> Floats:
    return np.array(pose.centre or (shape[1] / 2, shape[0] / 2), np.float32)


def _socket(pose: Pose, shape: tuple[int, ...]) -> Floats:
    """The 2 x 3 map from the anatomy's coordinates to pixels."""
    radius, roll = pose.iris_px / 2, np.radians(pose.roll_deg)
    turn = radius * np.array([[np.cos(roll), -np.sin(roll)], [np.sin(roll), np.cos(roll)]])
    # The lids follow most of an upward or downward look.
    look = _PIVOT_DEPTH * radius * np.sin(np.radians(pose.gaze_deg)) * [1, 0.4]
    origin = _centre(pose, shape) - look + turn[:, 1] * _CORNERS_Y
    return np.column_stack([turn * [-1 if pose.mirrored else 1, 1], origin]).astype(np.float32)


def _iris_plane(pose: Pose) -> Floats:
    """The symmetric 2 x 2 map from iris radii to pixels, foreshortened along the gaze."""
    look = np.sin(np.radians(pose.gaze_deg))
    squash = np.outer(look, look) / (1 + np.sqrt(1 - look @ look))
    return np.asarray(pose.iris_px / 2 * (np.eye(2) - squash), np.float32)


def _window(shape: tuple[int, ...], centre: Floats, reach: float) -> Window:
    left, top = (max(0, int(c - reach)) for c in centre)
    right, bottom = (max(0, int(c + reach) + 2) for c in centre)
    return slice(top, min(bottom, shape[0])), slice(left, min(right, shape[1]))


def _fixed(points: Floats, socket: Floats) -> NDArray[np.int32]:
    return np.rint((points @ socket[:, :2].T + socket[:, 2]) * 2**_SUBPIXEL_BITS).astype(np.int32)


def _outlines(eye: Anatomy, pose: Pose) -> tuple[Floats, Floats]:
    """Pupil and limbus in the iris's own plane."""
    angles = _ANGLES - np.radians(pose.roll_deg)
    amplitude, phase = eye.pupil_waves.T
    waves = np.cos(np.outer(angles, np.arange(2, 2 + len(phase))) + phase) @ amplitude
    pupil = pose.dilation * (1 + waves)[:, None] * _RAYS + eye.pupil_offset
    return pupil, (1 - (1 - eye.limbus_height) * np.sin(angles) ** 2)[:, None] * _RAYS


def _paint_iris(globe: Floats, eye: Anatomy, pose: Pose, centre: Floats) -> NDArray[np.bool_]:
    """Stretch the texture between pupil and limbus. Returns where the iris is."""
    ring = np.zeros(globe.shape, bool)
    window = _window(globe.shape, centre, 0.56 * pose.iris_px)
    if not ring[window].size:
        return ring
    y, x = (grid.astype(np.float32) for grid in np.ogrid[window])
    (xx, xy), (yx, yy) = np.linalg.inv(_iris_plane(pose)).tolist()
    x, y = x - float(centre[0]), y - float(centre[1])
    reach, angle = cv2.cartToPolar(
        xx * x + (xy * y - eye.pupil_offset[0]), yx * x + (yy * y - eye.pupil_offset[1])
    )
    steps = np.linspace(0, 2 * np.pi, 1025)
    step = (angle * np.float32(1024 / (2 * np.pi))).astype(np.intp)
    inner, outer = (
        np.interp(steps, np.arctan2(c[:, 1], c[:, 0]), np.hypot(*c.T), period=2 * np.pi)
        .astype(np.float32)
        .take(step)
        for c in (outline - eye.pupil_offset for outline in _outlines(eye, pose))
    )
    depth = (reach - inner) / (outer - inner)
    # Real stroma is not a perfect rubber sheet: the middle lags as the pupil widens.
    depth += np.float32(0.15 * (0.4 - pose.dilation)) * depth * (1 - depth)
    rows, columns = eye.texture.shape
    around = (angle - np.float32(np.radians(pose.roll_deg))) * np.float32(columns / (2 * np.pi))
    down = np.clip(depth, 0, 1) * (rows - 1)
    iris: Floats = cv2.remap(
        eye.texture, around, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP
    )
    in_pupil = np.clip((inner - reach) * np.float32(pose.iris_px / 2) + 0.5, 0, 1)
    iris += (np.float32(eye.pupil) - iris) * in_pupil
    in_iris = np.clip((outer - reach) / np.float32(eye.limbus_softness) + 0.5, 0, 1)
    globe[window] += (iris - globe[window]) * in_iris
    ring[window] = (reach > inner) & (reach < outer)
    return ring


def _lids(eye: Anatomy, pose: Pose) -> tuple[Floats, Floats]:
    along = np.linspace(-1, 1, 33)
    arch = 1 - along**2
    lower = eye.lower_lid * arch * (1 - eye.lid_skew * along) * (0.6 + 0.4 * pose.openness)
    gap = (eye.upper_lid * (1 + eye.lid_skew * along) + eye.lower_lid) * arch * pose.openness
    x = eye.half_width * along
    return np.stack([x, lower - gap], axis=1), np.stack([x, lower], axis=1)


def _hair(shape: tuple[int, ...], eye: Anatomy, pose: Pose, socket: Floats) -> NDArray[np.uint8]:
    """How much of each pixel the lid's dark edge and the lashes cover."""
    hair = np.zeros(shape, np.uint8)
    upper, lower = _lids(eye, pose)

    def stroke(lines: Floats, cover: float, width: float) -> None:
        width_px = width * pose.iris_px / 2
        colour, thickness = (255 * cover * min(1.0, width_px),), max(1, int(width_px))
        points = list(_fixed(lines, socket))
        cv2.polylines(hair, points, False, colour, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)

    def lashes(lid: Floats, rows: Floats, drop: float) -> Floats:
        place, length, direction, curl = rows.T
        x = place * eye.half_width
        points = [np.stack([x, np.interp(x, *lid.T) + drop + 0.04 * curl], axis=1)]
        for bend in (direction - curl / 2, direction + curl / 2):
            points.append(points[-1] + (length / 2 * np.stack([np.sin(bend), -np.cos(bend)])).T)
        return np.stack(points, axis=1)

    stroke((upper - [0, 0.03])[None], eye.liner, 0.04 + 0.08 * eye.liner)
    stroke(lower[None], 0.3 * eye.liner, 0.03)
    sparse = eye.lashes[::3] * np.array([1, 0.6, 0, 1], np.float32)
    sparse[:, 2] = np.pi - 0.8 * sparse[:, 0]
    stroke(lashes(lower, sparse, 0.12), 0.55, eye.lash_width)
    stroke(lashes(upper, eye.lashes, -0.05), 0.85, eye.lash_width)
    return hair


def _reflect(
    light: Floats, usable: NDArray[np.bool_], glints: tuple[Glint, ...], at: Floats, scale: float
) -> None:
    for glint in glints:
        centre, radius = at + np.array([glint.x, glint.y], np.float32) * scale, glint.radius * scale
        window = _window(light.shape, centre, 2.5 * radius + 1)
        if light[window].size:
            y, x = np.ogrid[window]
            away = ((x - centre[0]) ** 2 + (y - centre[1]) ** 2) / radius**2
            shine = glint.strength * (np.exp(-(away**2)) + 0.05 * np.exp(-away / 2))
            light[window] += shine
            usable[window] &= shine < 0.25


def _paint_spectacles(light: Floats, socket: Floats, iris_px: float) -> None:
    frame = np.sign(_RAYS) * np.abs(_RAYS) ** 0.6 * [3.9, 2.5] + [0.1, 0.4]
    width = max(1, round(0.1 * iris_px))
    cv2.polylines(light, [_fixed(frame, socket)], True, (0.12,), width, shift=_SUBPIXEL_BITS)
