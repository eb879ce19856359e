"""The guard's rules on mock pins and a simulated clock, inside this process."""

from collections.abc import Callable

from irisdoor.config import Config
from irisdoor.hardware.clock import SimulatedClock
from irisdoor.hardware.leases import INPUT_POLL_S, Guard
from irisdoor.hardware.pins import MockBoard
from irisdoor.hardware.signals import Input, Output

Watcher = Callable[[float, Output, bool], None]


class _WatchedBoard(MockBoard):
    def __init__(self, config: Config, clock: SimulatedClock, watchers: list[Watcher]) -> None:
        super().__init__(config.pins)
        self._clock = clock
        self._watchers = watchers

    def write(self, output: Output, on: bool) -> None:
        super().write(output, on)
        for watcher in self._watchers:
            watcher(self._clock.now(), output, bool(self.outputs[output].value))


class MockGuard(Guard):
    """Leases and caps run out at their exact simulated time.

    Each of `watchers` is called with (time, output, on) whenever a pin changes.
    """

    def __init__(self, config: Config, clock: SimulatedClock) -> None:
        self.watchers: list[Watcher] = []
        self.board = _WatchedBoard(config, clock, self.watchers)
        super().__init__(self.board, config.door, clock)
        clock.drive(self.tick)

    def lit(self) -> frozenset[Output]:
        """The outputs whose pins are on."""
        return frozenset(output for output, device in self.board.outputs.items() if device.value)

    def drive(self, name: Input, active: bool) -> None:
        """Work a switch, and let the guard notice."""
        self.board.drive(name, active)
        self.poll_inputs()
        self._clock.sleep(INPUT_POLL_S)
        self.poll_inputs()
