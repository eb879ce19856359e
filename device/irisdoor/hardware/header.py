"""gpiozero's lgpio factory, without its start pulse and without a guess at the chip's number."""

import contextlib

import lgpio
from gpiozero import GPIOZeroError, PinInfo
from gpiozero.pins.lgpio import LGPIOFactory, LGPIOPin
from gpiozero.pins.local import LocalPiFactory, LocalPiPin

from irisdoor.errors import HardwareError

# The header's chip by label, with the revision of a board that has it. gpiozero needs the
# revision only for the header's layout.
_REVISIONS = {"pinctrl-rp1": 0xC04170, "pinctrl-bcm2711": 0xC03111}
_CHIP_NUMBERS = range(64)


def _open_header() -> tuple[int, int, str]:
    """The handle, number and label of the header's chip. Kernel updates renumber it."""
    labels = []
    for number in _CHIP_NUMBERS:
        with contextlib.suppress(lgpio.error):
            handle = lgpio.gpiochip_open(number)
            label = lgpio.gpio_get_chip_info(handle)[3]
            if label in _REVISIONS:
                return handle, number, label
            labels.append(label)
            lgpio.gpiochip_close(handle)
    raise HardwareError(
        f"no GPIO chip is labelled {' or '.join(_REVISIONS)} (found: {', '.join(labels) or 'none'})"
        ". This needs a Raspberry Pi 4 or 5, and a user in the group gpio"
    )


class HeaderFactory(LGPIOFactory):
    """The 40-pin header of a Raspberry Pi 4 or 5."""

    def __init__(self) -> None:
        # LGPIOFactory's own constructor opens a chip by number.
        LocalPiFactory.__init__(self)
        self._handle, self._chip, self.label = _open_header()
        self.pin_class = _SteadyPin

    def _get_revision(self) -> int:
        return _REVISIONS[self.label]


class _SteadyPin(LGPIOPin):
    """A pin that never floats, and never passes through the wrong level."""

    def __init__(self, factory: HeaderFactory, info: PinInfo) -> None:
        # LGPIOPin's own constructor makes the line an input with no pull.
        LocalPiPin.__init__(self, factory, info)
        self._pwm = self._bounce = self._callback = None
        self._edges = lgpio.BOTH_EDGES

    def output_with_state(self, state: bool) -> None:
        # gpiozero claims at level 0 and then writes, which pulses an active-low relay.
        try:
            lgpio.gpio_claim_output(self.factory._handle, self._number, int(state))
        except lgpio.error as error:
            raise self._unclaimed(error) from error

    def _set_function(self, value: str) -> None:
        try:
            super()._set_function(value)
        except lgpio.error as error:
            raise self._unclaimed(error) from error

    def _set_state(self, value: bool) -> None:
        try:
            lgpio.gpio_write(self.factory._handle, self._number, int(value))
        except lgpio.error as error:
            raise GPIOZeroError(f"cannot write {self!r}: {error}") from error

    def _unclaimed(self, error: Exception) -> HardwareError:
        return HardwareError(f"cannot claim {self!r} ({error}). Is another program using it?")

    def close(self) -> None:
        """Leave the line at its level. Closing the chip frees it."""
