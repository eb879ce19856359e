"""Which camera to use, and how it is set. The defaults suit Camera Module 3 NoIR."""

from typing import Annotated, Literal

from msgspec import Meta

from irisdoor.config.section import Section

_Side = Annotated[int, Meta(ge=64, le=9248, multiple_of=2)]
Size = tuple[_Side, _Side]

# Wide enough to find a face that has stepped up, and a multiple of both Pis' row alignment.
GLANCE_WIDTH_PX = 640


class Camera(Section, frozen=True):
    """The [camera] table."""

    kind: Literal["pi", "usb"] = "pi"
    sensor_mode: Size = (4608, 2592)
    fps: Annotated[float, Meta(ge=5, le=120)] = 14.0
    exposure_us: Annotated[int, Meta(ge=100, le=50_000)] = 10_000
    timeout_s: Annotated[float, Meta(ge=0.5, le=5)] = 1.0

    # Cameras on the Pi's own connector.
    number: Annotated[int, Meta(ge=0, le=7)] = 0
    bit_depth: Literal[8, 10, 12] = 10
    window: Size | None = None
    gain: Annotated[float, Meta(ge=1, le=16)] = 2.0
    focus_cm: Annotated[float, Meta(ge=5, le=200)] = 22.5
    tuning_file: str | None = None
    upside_down: bool = False

    # USB cameras. Gain and focus are in the camera's own units.
    usb_device: Annotated[str, Meta(pattern=r"^/dev/.")] = "/dev/video0"
    usb_format: Literal["MJPG", "YUYV", "GREY"] = "MJPG"
    usb_gain: Annotated[int, Meta(ge=0, le=65_535)] | None = None
    usb_focus: Annotated[int, Meta(ge=0, le=65_535)] | None = None

    def __post_init__(self) -> None:
        if self.exposure_us * self.fps > 1e6:
            raise ValueError("`exposure_us` is longer than one frame at this `fps`")
        if any(part > whole for part, whole in zip(self.size, self.sensor_mode, strict=True)):
            raise ValueError("`window` is larger than `sensor_mode`")
        if self.kind == "usb" and (self.window or self.upside_down):
            raise ValueError('`window` and `upside_down` need kind = "pi"')

    @property
    def size(self) -> tuple[int, int]:
        """Width and height of a full frame."""
        return self.window or self.sensor_mode


def glance_size(width: int, height: int) -> tuple[int, int]:
    """Width and height of the small stream that goes with a full frame."""
    if width <= GLANCE_WIDTH_PX:
        return width, height
    return GLANCE_WIDTH_PX, 2 * max(1, round(height * GLANCE_WIDTH_PX / width / 2))
