"""Pictures of what the pipeline sees: a sheet for a file, and a live view for a terminal."""

import io
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image as Canvas
from PIL import ImageDraw, ImageFont

from irisdoor.iris.geometry import Floats, Image
from irisdoor.iris.pipeline import Eye

Colour = NDArray[np.uint8]  # (height, width, RGB)

_PUPIL, _LIMBUS, _USABLE, _MASKED = (255, 200, 0), (0, 200, 255), (0, 220, 90), (200, 40, 40)
_PAPER = (24, 24, 24)
_WIDTH, _GAP, _CAPTION = 1024, 8, 30
_CLOSE_UP = (_WIDTH - _GAP) // 2
_CLOSE_UP_RADII = 1.4  # from the centre to the edge of a close-up
_GREYS = np.array([16, *range(232, 256), 231])  # the 256-colour palette, from black to white
_LIMBUS_CELL = 45


def inspection_png(image: Image, eyes: Sequence[Eye]) -> bytes:
    """The frame, then for each eye its contours, mask, strip and code."""
    caption = f"{image.shape[1]}x{image.shape[0]}, eyes found: {len(eyes)}"
    panels = [(caption, _frame(image, eyes))]
    for number, eye in enumerate(eyes, 1):
        panels += [
            (f"Eye {number}: contours, and the usable iris in green", _close_ups(image, eye)),
            ("Strip, from the pupil down to the limbus; masked parts in red", _strip(eye)),
            (f"Code, a band for each block size; {eye.template.bits} bits trusted", _code(eye)),
        ]
    height = sum(_CAPTION + len(panel) for _, panel in panels)
    sheet = Canvas.new("RGB", (_WIDTH + 2 * _GAP, height + _GAP), _PAPER)
    top, font = 0, ImageFont.load_default(16)
    for caption, panel in panels:
        ImageDraw.Draw(sheet).text((_GAP, top + _GAP), caption, font=font)
        sheet.paste(Canvas.fromarray(panel), (_GAP, top + _CAPTION))
        top += _CAPTION + len(panel)
    sheet.save(stream := io.BytesIO(), "PNG")
    return stream.getvalue()


def terminal_lines(image: Image, eyes: Sequence[Eye], columns: int, rows: int) -> list[str]:
    """The frame, with a ring on each iris, in coloured half blocks, two pixels to a character."""
    scale = min(columns / image.shape[1], 2 * rows / image.shape[0])
    cells = _GREYS[_scaled(image, scale).astype(int) * len(_GREYS) // 256].astype(np.uint8)
    for eye in eyes:
        _outline(cells, (eye.segmentation.limbus + 0.5) * scale - 0.5, (_LIMBUS_CELL,))
    pairs = np.dstack([cells[0:-1:2], cells[1::2]]).tolist()
    return ["".join(f"\x1b[38;5;{a};48;5;{b}m▀" for a, b in row) + "\x1b[0m" for row in pairs]


def _frame(image: Image, eyes: Sequence[Eye]) -> Colour:
    scale = min(_WIDTH / image.shape[1], _CLOSE_UP / image.shape[0], 1)
    panel = _colour(_scaled(image, scale))
    for eye in eyes:
        _outline(panel, (eye.segmentation.limbus + 0.5) * scale - 0.5, _LIMBUS)
    return panel


def _close_ups(image: Image, eye: Eye) -> Colour:
    x, y, radius = eye.segmentation.limbus_circle
    scale = _CLOSE_UP / (2 * _CLOSE_UP_RADII * radius)
    shift = _CLOSE_UP / 2 - scale * np.array([x, y])
    place, size = np.column_stack([scale * np.eye(2), shift]), (_CLOSE_UP, _CLOSE_UP)
    outlined = _colour(np.asarray(cv2.warpAffine(image, place, size)))
    usable = cv2.warpAffine(eye.segmentation.mask(image.shape).view(np.uint8), place, size)
    masked = _tinted(outlined, usable.astype(bool), _USABLE)
    _outline(outlined, eye.segmentation.pupil * scale + shift, _PUPIL)
    _outline(outlined, eye.segmentation.limbus * scale + shift, _LIMBUS)
    return np.hstack([outlined, np.full((_CLOSE_UP, _GAP, 3), _PAPER, np.uint8), masked])


def _strip(eye: Eye) -> Colour:
    return _widened(_tinted(_colour(eye.strip.pixels), ~eye.strip.mask, _MASKED), 128)


def _code(eye: Eye) -> Colour:
    code, trusted = (np.vstack(planes) for planes in eye.template.planes())
    bits = _colour(np.where(trusted, code * 255, 64).astype(np.uint8))
    return _widened(_tinted(bits, ~trusted, _MASKED), 256)


def _scaled(image: Image, scale: float) -> Image:
    size = [max(1, round(side * scale)) for side in image.shape[::-1]]
    step = max(1, int(0.25 / scale))  # averaging every pixel of a large frame is wasted work
    return np.asarray(cv2.resize(image[::step, ::step], size, interpolation=cv2.INTER_AREA))


def _widened(panel: Colour, height: int) -> Colour:
    return np.asarray(cv2.resize(panel, (_WIDTH, height), interpolation=cv2.INTER_NEAREST))


def _colour(grey: Image) -> Colour:
    return np.dstack([grey] * 3)


def _tinted(panel: Colour, where: NDArray[np.bool_], tint: tuple[int, ...]) -> Colour:
    return np.where(where[..., None], 0.65 * panel + 0.35 * np.array(tint), panel).astype(np.uint8)


def _outline(panel: NDArray[np.uint8], contour: Floats, colour: tuple[int, ...]) -> None:
    # Palette numbers cannot be blended, so only true colour is smoothed.
    style = cv2.LINE_AA if panel.ndim == 3 else cv2.LINE_8
    cv2.polylines(panel, [np.rint(contour * 16).astype(np.int32)], True, colour, 1, style, shift=4)
