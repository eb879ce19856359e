"""Carries out the policy on the relay and the status lights, and notes what really happened."""

from collections import deque
from collections.abc import Callable, Mapping

from msgspec.structs import replace

from irisdoor.config import Config
from irisdoor.door import events, policy
from irisdoor.door.cues import cues
from irisdoor.door.events import Action, Event, Note, Open, Orders, Shut
from irisdoor.hardware.clock import Clock
from irisdoor.hardware.leases import LEASE_S, Outputs, Panel
from irisdoor.hardware.signals import Input, Output

TICK_S = 0.1


class Controller:
    """`write` is given each row for the log, and must not block. `tick` is due every TICK_S."""

    def __init__(
        self,
        outputs: Outputs,
        clock: Clock,
        config: Config,
        write: Callable[[Note], None],
        *,
        lockdown: bool = False,
    ) -> None:
        self._outputs = outputs
        self._clock = clock
        self._config = config
        self._write = write
        self._pending: deque[Event] = deque()
        self._cues: dict[Output, bool] = {}
        self.panel = outputs.lease({})
        # A door that stands open at the start was not seen to be forced, and a button that is
        # down at the start may be a short circuit.
        ajar = Input.DOOR_CONTACT in self.panel.active
        self.state = policy.State(lockdown=lockdown, ajar_since_s=clock.now() if ajar else None)
        if Input.TAMPER in self.panel.active:
            self._handle(events.Edge(Input.TAMPER, True))

    def report(self, event: Event) -> Orders:
        """Hear from the camera's loop, and tell it what it may do."""
        self._handle(event)
        return policy.orders(self.state, self._clock.now())

    def ask(self, request: Event) -> str | None:
        """Do what an admin asks. Returns the reason if it is refused."""
        refusals = (note.reason for note in self._handle(request) if note.event == "refused")
        return next(refusals, None)

    def pins(self) -> dict[str, dict[str, int]]:
        """Each wired signal's GPIO, and whether it is on (lit, pressed or open)."""
        on = {*self.panel.lit, *self.panel.active}
        wired = self._config.pins.wired()
        return {name: {"gpio": gpio, "on": name in on} for name, gpio in wired.items()}

    def tick(self) -> None:
        self._handle(events.Tick())

    def _handle(self, event: Event) -> list[Note]:
        """Act on an event. Returns the notes that it led to."""
        # The pins come first, so that the policy never reasons about an opening that has lapsed.
        self._lease({})
        self._settle()
        notes = self._step(event)
        self._show_cues()
        self._settle()
        return notes

    def _lease(self, pulses: Mapping[Output, float]) -> Panel:
        """Ask the guard, and keep what it says has happened for the policy."""
        was_open = Output.RELAY in self.panel.lit
        self.panel = self._outputs.lease(pulses)
        if was_open and Output.RELAY not in self.panel.lit:
            self._pending.append(events.Relocked())
        self._pending.extend(events.Edge(*edge) for edge in self.panel.edges)
        return self.panel

    def _settle(self) -> None:
        while self._pending:
            self._step(self._pending.popleft())

    def _step(self, event: Event) -> list[Note]:
        self.state, actions = policy.step(self.state, event, self._clock.now(), self._config)
        notes = [note for action in actions if (note := self._act(action))]
        for note in notes:
            self._write(note)
        return notes

    def _act(self, action: Action) -> Note | None:
        match action:
            case Open(seconds=seconds, note=note, output=output):
                if output in self._lease({output: seconds}).lit:
                    return note
                if output is Output.RELAY:
                    self.state = replace(self.state, opening=None)
                event = "denied" if note.person else "refused"
                return replace(note, event=event, reason=f"the guard kept `{output}` off")
            case Shut(after_s=after_s):
                self._lease({Output.RELAY: after_s})
                return None
            case _:
                return action

    def _show_cues(self) -> None:
        wanted = cues(self.state, self._clock.now())
        pulses = {
            output: LEASE_S if on else 0.0
            for output, on in wanted.items()
            if on or self._cues.get(output)
        }
        self._cues = wanted
        if pulses:
            self._lease(pulses)
