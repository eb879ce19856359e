"""The wired pins as gpiozero devices."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from gpiozero import Factory, GPIOZeroError, InputDevice, OutputDevice
from gpiozero.pins.mock import MockFactory, MockPin

from irisdoor.config.door import Pins
from irisdoor.errors import HardwareError
from irisdoor.hardware.signals import Input, Output

# These are closed to ground at rest, so they are active when the pull-up wins.
_NORMALLY_CLOSED = frozenset({Input.DOOR_CONTACT, Input.TAMPER})


class Board:
    """Claims every wired pin, with each output off from the first instant."""

    def __init__(self, pins: Pins, factory: Factory) -> None:
        self.factory = factory
        wired = pins.wired()
        self.outputs = {
            output: OutputDevice(
                wired[output],
                active_high=output is not Output.RELAY or pins.relay_active_high,
                pin_factory=factory,
            )
            for output in Output
            if output in wired
        }
        self.inputs = {
            name: InputDevice(wired[name], pull_up=True, pin_factory=factory)
            for name in Input
            if name in wired
        }

    def write(self, output: Output, on: bool) -> None:
        self.outputs[output].value = on

    def read(self) -> frozenset[Input]:
        """The buttons that are pressed, and the door or case if it is open."""
        return frozenset(
            name
            for name, device in self.inputs.items()
            if device.is_active != (name in _NORMALLY_CLOSED)
        )

    def close(self) -> None:
        """Switch every output off, the relay first. One that fails does not stop the rest."""
        failures = []
        for output, device in self.outputs.items():
            try:
                device.off()
            except GPIOZeroError as error:
                failures.append(f"{output}: {error}")
        for device in (*self.outputs.values(), *self.inputs.values()):
            device.close()
        self.factory.close()
        if failures:
            raise HardwareError(f"could not switch off {'; '.join(failures)}")


class _ForgetfulPin(MockPin):
    """A mock pin whose history does not grow while a daemon runs on it."""

    def _change_state(self, value: bool) -> bool:
        del self.states[:-16]
        return super()._change_state(value)


class MockBoard(Board):
    """gpiozero's mock pins, with the door and the case shut."""

    def __init__(self, pins: Pins) -> None:
        super().__init__(pins, MockFactory(pin_class=_ForgetfulPin))
        for name in self.inputs:
            self.drive(name, False)

    def drive(self, name: Input, active: bool) -> None:
        """Press or release a button, or open or shut the door or the case."""
        pin = self.inputs[name].pin
        if active == (name in _NORMALLY_CLOSED):
            pin.drive_high()
        else:
            pin.drive_low()


@contextlib.contextmanager
def _working_in(folder: str) -> Iterator[None]:
    # Unlike contextlib.chdir, this also leaves a folder that this user may not enter again.
    before = Path.cwd()
    os.chdir(folder)
    try:
        yield
    finally:
        os.chdir(before if os.access(before, os.X_OK) else "/")


def open_board(pins: Pins) -> Board:
    """The Raspberry Pi's real header."""
    try:
        # Importing lgpio makes a pipe in the working directory, which may not be writable.
        in_memory = os.environ.get("RUNTIME_DIRECTORY")
        with tempfile.TemporaryDirectory(dir=in_memory) as scratch, _working_in(scratch):
            from irisdoor.hardware.header import HeaderFactory
    except (ImportError, OSError) as error:
        raise HardwareError(
            f"the GPIO library cannot be loaded ({error}). On a Raspberry Pi, install "
            "python3-lgpio with apt; elsewhere, use --mock-gpio"
        ) from error
    return Board(pins, HeaderFactory())
