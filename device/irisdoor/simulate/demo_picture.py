"""The demo's visits on one sheet."""

import io
import math
import textwrap
from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

from irisdoor.simulate.camera import FRAME_SHAPE
from irisdoor.simulate.demo import Scene

_COLUMNS, _GAP_PX, _CAPTION_PX = 4, 12, 84
_PAPER, _INK, _FAINT, _OPEN, _SHUT = "#181818", "#f0f0f0", "#b0b0b0", "#50d880", "#ff7868"


def demo_png(scenes: Sequence[Scene]) -> bytes:
    """Each visitor as the camera sees it, over the door's answer."""
    width, height = FRAME_SHAPE[1] + _GAP_PX, FRAME_SHAPE[0] + _CAPTION_PX + _GAP_PX
    size = (_COLUMNS * width + _GAP_PX, math.ceil(len(scenes) / _COLUMNS) * height + _GAP_PX)
    sheet = Image.new("RGB", size, _PAPER)
    draw, large, small = (
        ImageDraw.Draw(sheet),
        ImageFont.load_default(19),
        ImageFont.load_default(15),
    )
    for number, scene in enumerate(scenes):
        x, y = _GAP_PX + number % _COLUMNS * width, _GAP_PX + number // _COLUMNS * height
        sheet.paste(Image.fromarray(scene.picture), (x, y))
        y += FRAME_SHAPE[0] + 6
        draw.text((x, y), scene.visitor, _INK, large)
        draw.text((x, y + 25), scene.verdict, _OPEN if scene.opened else _SHUT, large)
        draw.text((x, y + 51), textwrap.shorten(scene.reason.split(";")[0], 48), _FAINT, small)
    sheet.quantize(255, Image.Quantize.MAXCOVERAGE).save(
        stream := io.BytesIO(), "PNG", optimize=True
    )
    return stream.getvalue()
