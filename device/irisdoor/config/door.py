"""The door's timing and wiring."""

from typing import Annotated, Literal

from msgspec import Meta

from irisdoor.config.section import Section

# A BCM number. GPIO 0 and 1 belong to the HAT EEPROM, and 2 and 3 have fixed pull-up resistors.
Gpio = Annotated[int, Meta(ge=4, le=27)]
OptionalGpio = Gpio | Literal["none"]


class Door(Section, frozen=True):
    """The [door] table."""

    # A strike can also be opened by its inside handle, which the door contact cannot tell from
    # force. So a strike has a forced-door alarm only where `exit_button` is wired.
    lock: Literal["strike", "maglock"] = "strike"
    # How long one grant, press of the exit button or `unlock` releases the lock.
    unlock_s: Annotated[float, Meta(ge=0.5, le=30)] = 5.0
    # The longest `hold-open`. 0 forbids it, for a strike that is not rated for continuous duty.
    hold_open_max_s: Annotated[float, Meta(ge=0, le=43200)] = 3600.0
    # How long the door may stand open after the lock has closed, before the alarm.
    held_alarm_s: Annotated[float, Meta(ge=1, le=3600)] = 30.0
    # What starts a visit: a face close to the camera (or the start button), or the button alone.
    start: Literal["presence", "button"] = "presence"
    # How long one visit may try.
    visit_s: Annotated[float, Meta(ge=2, le=15)] = 6.0
    # The share of the time that each infrared bank may be lit, in the long run.
    infrared_duty: Annotated[float, Meta(ge=0.25, le=0.75)] = 0.5


class Pins(Section, frozen=True):
    """The [pins] table. Every switch connects its pin to ground."""

    # The relay is "on" when it releases the lock.
    relay: Gpio = 17
    relay_active_high: bool = True
    ir_left: OptionalGpio = 22
    ir_right: OptionalGpio = 23
    visible: OptionalGpio = 24
    green: OptionalGpio = 25
    amber: OptionalGpio = 26
    red: OptionalGpio = 27
    buzzer: OptionalGpio = 12
    # Buttons close when pressed.
    exit_button: OptionalGpio = "none"
    start_button: OptionalGpio = "none"
    # These are closed while the door and the case are shut, so that a cut wire raises the alarm.
    door_contact: OptionalGpio = "none"
    tamper: OptionalGpio = "none"

    def __post_init__(self) -> None:
        users: dict[int, str] = {}
        for name, gpio in self.wired().items():
            if users.setdefault(gpio, name) != name:
                raise ValueError(f"`{users[gpio]}` and `{name}` are both on GPIO {gpio}")

    def wired(self) -> dict[str, int]:
        """The GPIO number of each signal that has one."""
        values = {name: getattr(self, name) for name in self.__struct_fields__}
        return {name: value for name, value in values.items() if type(value) is int}
