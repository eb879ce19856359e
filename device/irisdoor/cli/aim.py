"""Aiming and focusing the camera from a shell."""

import contextlib
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from irisdoor.cli.common import emit, home_option, json_option
from irisdoor.cli.screen import bar, live_screen

if TYPE_CHECKING:
    from irisdoor.door.sight import Sight


@click.command()
@click.option(
    "--seconds",
    type=click.IntRange(1, 3600),
    default=300,
    show_default=True,
    help="Give the camera back after this long.",
)
@json_option
@home_option
def aim(seconds: int, as_json: bool, home: Path) -> None:
    """Show the camera's picture live, with iris size, focus, glare and what to change.

    It borrows the camera from the running door, which admits nobody by their eyes meanwhile.
    Ctrl-C ends it.

    \b
      irisdoor aim
      irisdoor aim --seconds 5 --json
    """
    from irisdoor.door.client import borrow_camera
    from irisdoor.door.sight import watch
    from irisdoor.iris.pipeline import warm_up

    warm_up()  # before the loan, which lapses if it goes unused
    screen = contextlib.nullcontext() if as_json else live_screen()
    with contextlib.suppress(KeyboardInterrupt), borrow_camera(home) as camera, screen as draw:
        end_s = time.monotonic() + seconds
        for sight in watch(camera):
            reading = _reading(sight)
            camera.guide(reading["advice"])
            if draw:
                draw(sight, _lines(reading))
            else:
                emit(reading, "", as_json=True)
            if time.monotonic() > end_s:
                break


def _reading(sight: "Sight") -> dict[str, Any]:
    eyes = [
        {
            "iris_px": round(eye.quality.iris_px),
            "focus": round(eye.quality.focus, 2),
            "glare": round(sight.glare(eye), 3),
            "usable": round(eye.quality.usable, 2),
        }
        for eye in sorted(sight.eyes, key=lambda eye: eye.segmentation.limbus_circle.x)
    ]
    return {"eyes": eyes, "advice": sight.advice}


def _lines(reading: dict[str, Any]) -> list[str]:
    eyes = [
        f"iris {eye['iris_px']:3} px   focus {bar(eye['focus'])} {eye['focus']:.2f}   "
        f"glare {eye['glare']:5.1%}   visible {eye['usable']:4.0%}"
        for eye in reading["eyes"]
    ]
    return [*[*eyes, "", ""][:2], f">> {reading['advice'] or 'good'}", "Ctrl-C ends this."]
