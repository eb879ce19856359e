"""The doctor's checks of the camera and the infrared banks. No picture is kept."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from irisdoor.door.doctor_finding import Finding, Grade
from irisdoor.door.lamps import DARK, Lamps
from irisdoor.errors import HardwareError
from irisdoor.hardware.camera import Camera, Frame
from irisdoor.hardware.signals import Output

Glance = Callable[[frozenset[Output]], Frame | None]

# All in grey levels, over the brightest tenth of the picture: the paper or face before the lens.
BRIGHT_PERCENTILE = 90
DAZZLED_LEVEL = 235
LEAST_GAIN = 4
DIM_LEVEL = 70
# Each bank's light must lean this share of the picture's width before its side is judged.
LEAST_LEAN = 0.02

_PAPER = "Hold white paper 20 cm in front of the lens, and run this again."


def camera(source: Camera) -> Finding:
    """Does a full frame arrive?"""
    frame = _present(source.capture())
    height, width = frame.image.shape
    return Finding("camera", Grade.OK, f"{width}x{height}, exposed {frame.exposure_s * 1e3:.1f} ms")


def own_glance(source: Camera, lamps: Lamps) -> Glance:
    """Glances by lights that this process leases itself."""
    return lambda banks: lamps.expose(banks, source.glance)


def infrared(glance: Glance, banks: frozenset[Output]) -> Iterator[Finding]:
    """Compare the picture by each bank alone with the unlit one."""
    if not banks:
        yield Finding("infrared", Grade.SKIPPED, "no bank is wired")
        return
    lit = {bank: _present(glance(frozenset({bank}))).image for bank in sorted(banks)}
    unlit = _present(glance(DARK)).image
    gains = {bank: np.maximum(image.astype(np.float32) - unlit, 0) for bank, image in lit.items()}
    dead = [bank for bank, gain in gains.items() if _bright(gain) < LEAST_GAIN]
    if _bright(unlit) >= DAZZLED_LEVEL:
        fix = "Shade the camera, fit an 850 nm band-pass filter, or lower gain under [camera]."
        yield Finding("infrared", Grade.FAILED, "the picture is white with the banks off", fix)
    elif len(dead) == len(banks):
        fix = f"{_PAPER} If nothing changes, check the LEDs, and that the camera is a NoIR."
        detail = "no light came back: nothing is near the lens, or the banks are dead"
        yield Finding("infrared", Grade.WARNING, detail, fix)
    else:
        for bank, image in lit.items():
            yield _bank(bank, _bright(image), dead=bank in dead)
        if len(banks) == 2 and not dead and _swapped(gains):
            fix = f"{_PAPER} If it says the same, swap ir_left and ir_right under [pins]."
            yield Finding("infrared", Grade.WARNING, "the banks seem to be swapped", fix)


def _bank(bank: Output, level: float, *, dead: bool) -> Finding:
    detail = f"{bank} lights the picture to {level:.0f} of 255"
    if dead:
        fix = f"Check its wiring with `irisdoor pulse {bank}`, and its number under [pins]."
        return Finding("infrared", Grade.FAILED, f"{bank} gives no light", fix)
    if level < DIM_LEVEL:
        fix = f"{_PAPER} If it is still dim, raise gain under [camera]."
        return Finding("infrared", Grade.WARNING, detail, fix)
    return Finding("infrared", Grade.OK, detail)


def _swapped(gains: dict[Output, NDArray[np.float32]]) -> bool:
    """A bank lights its own side of the picture the more."""

    def centre(bank: Output) -> float:
        columns = gains[bank].sum(axis=0)
        return float(np.average(np.linspace(0, 1, len(columns)), weights=columns))

    return centre(Output.IR_LEFT) - centre(Output.IR_RIGHT) > LEAST_LEAN


def _bright(image: NDArray[np.uint8] | NDArray[np.float32]) -> float:
    return float(np.percentile(image, BRIGHT_PERCENTILE))


def _present(frame: Frame | None) -> Frame:
    if frame is None:
        raise HardwareError("the camera has stopped")
    return frame
