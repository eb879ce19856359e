"""The guard's rules: an output is on only under a lease, and never past its caps.

A holder starts a pulse of a stated length. The pulse ends at that length, at its cap, or LEASE_S
after the holder last spoke, whichever is first. Renewing never switches anything on, so a holder
that wakes from a freeze cannot resume a grant.
"""

import math
from collections import deque
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

import msgspec

from irisdoor.config.door import Door
from irisdoor.hardware.clock import Clock
from irisdoor.hardware.signals import Input, Output

if TYPE_CHECKING:
    from irisdoor.hardware.pins import Board

# Long enough for a Pi 4 to capture and judge a full frame between two renewals.
LEASE_S = 1.0
# An input must read the same twice running, which rejects bounce and spikes from the lock's coil.
INPUT_POLL_S = 0.02
VISIBLE_PULSE_S = 1.0
# With this much dark after each flash there are fewer than 2.5 a second.
VISIBLE_REST_S = 0.4
# Light beyond its duty that an infrared bank may borrow, so that a queue is not kept waiting.
INFRARED_CREDIT_S = 30.0
# A spent bank stays dark until it can light for this long, so that it cannot flicker.
INFRARED_SHORTEST_S = 1.0
BUZZER_PULSE_S = 2.0

INFRARED = frozenset({Output.IR_LEFT, Output.IR_RIGHT})
EYE_LIGHTS = INFRARED | {Output.VISIBLE}


class Switch(msgspec.Struct, frozen=True):
    """The holder's outputs became `lit` at some moment between two times."""

    lit: frozenset[Output]
    earliest_s: float
    latest_s: float


class Panel(msgspec.Struct, frozen=True):
    """What the pins really did since the holder last asked, and how they stand now."""

    lit: frozenset[Output]
    switches: list[Switch]
    active: frozenset[Input]
    edges: list[tuple[Input, bool]]


class Outputs(Protocol):
    """One holder's way to the guard."""

    def lease(self, pulses: Mapping[Output, float]) -> Panel:
        """Start these pulses (0 s ends one), and renew those under way. The guard may refuse."""


@dataclass
class _Line:
    """One output's caps, and its use of them."""

    pulse_s: float = math.inf
    rest_s: float = 0.0
    duty: float = 1.0
    on: bool = False
    since_s: float = -math.inf
    credit_s: float = INFRARED_CREDIT_S

    def _credit(self, now_s: float) -> float:
        rate = self.duty - self.on
        return min(self.credit_s + rate * (now_s - self.since_s), INFRARED_CREDIT_S)

    def _longest_s(self, credit_s: float) -> float:
        return self.pulse_s if self.duty == 1 else credit_s / (1 - self.duty)

    def limit_s(self, now_s: float) -> float:
        """When a pulse that is asked for now must end. No later than now is a refusal."""
        if self.on:
            return self.since_s + self._longest_s(self.credit_s)
        longest_s = self._longest_s(self._credit(now_s))
        spent = self.duty < 1 and longest_s < INFRARED_SHORTEST_S
        return now_s if spent or now_s - self.since_s < self.rest_s else now_s + longest_s

    def switch(self, on: bool, now_s: float) -> None:
        self.credit_s = self._credit(now_s)
        self.on, self.since_s = on, now_s


def _lines(door: Door) -> dict[Output, _Line]:
    # One grant may follow another, or fall at the very end of a hold-open.
    relay_s = max(door.hold_open_max_s, 60.0) + door.unlock_s
    return {output: _Line() for output in Output} | {
        Output.RELAY: _Line(pulse_s=relay_s),
        Output.IR_LEFT: _Line(duty=door.infrared_duty),
        Output.IR_RIGHT: _Line(duty=door.infrared_duty),
        Output.VISIBLE: _Line(pulse_s=VISIBLE_PULSE_S, rest_s=VISIBLE_REST_S),
        Output.BUZZER: _Line(pulse_s=BUZZER_PULSE_S),
    }


@dataclass(eq=False)
class Holder:
    """One user of some outputs. It is the `Outputs` of code in the guard's own process."""

    guard: "Guard"
    allowed: frozenset[Output]
    lease_end_s: float = -math.inf
    pulse_ends_s: dict[Output, float] = field(default_factory=dict)
    switches: list[Switch] = field(default_factory=list)
    edges: deque[tuple[Input, bool]] = field(default_factory=lambda: deque(maxlen=64))

    def lease(self, pulses: Mapping[Output, float]) -> Panel:
        return self.guard.lease(self, pulses)


class Guard:
    """Switches a board for its holders. `tick` must be called when it says so."""

    def __init__(self, board: "Board", door: Door, clock: Clock) -> None:
        self._board = board
        self._clock = clock
        self._lines = {name: line for name, line in _lines(door).items() if name in board.outputs}
        self._holders: list[Holder] = []
        self._active = self._sample = board.read()

    def admit(self, allowed: Collection[Output]) -> Holder:
        self._holders.append(Holder(self, frozenset(allowed).intersection(self._lines)))
        return self._holders[-1]

    def dismiss(self, holder: Holder) -> None:
        self._switch(holder, {})
        self._holders.remove(holder)

    def lease(self, holder: Holder, pulses: Mapping[Output, float]) -> Panel:
        self.tick()
        asked = holder.allowed.intersection(pulses)
        self._take_over({output for output in asked if pulses[output] > 0}, holder)
        now_s, ends_s = self._clock.now(), dict(holder.pulse_ends_s)
        for output in asked:
            line = self._lines[output]
            if output in ends_s or not line.on:
                ends_s[output] = min(now_s + pulses[output], line.limit_s(now_s))
        holder.lease_end_s = now_s + LEASE_S
        self._switch(holder, {output: end_s for output, end_s in ends_s.items() if end_s > now_s})
        panel = Panel(
            frozenset(holder.pulse_ends_s), holder.switches, self._active, [*holder.edges]
        )
        holder.switches = []
        holder.edges.clear()
        return panel

    def tick(self) -> float:
        """End what has run out. Returns when the next thing does."""
        now_s, due_s = self._clock.now(), math.inf
        for holder in self._holders:
            if holder.pulse_ends_s:
                leased = holder.pulse_ends_s if holder.lease_end_s > now_s else {}
                ends_s = {output: end_s for output, end_s in leased.items() if end_s > now_s}
                self._switch(holder, ends_s)
                if ends_s:
                    due_s = min(due_s, holder.lease_end_s, *ends_s.values())
        return due_s

    def poll_inputs(self) -> None:
        """Take one sample. Call every INPUT_POLL_S."""
        sample = self._board.read()
        steady_changes = (sample ^ self._active) - (sample ^ self._sample)
        self._sample = sample
        self._active ^= steady_changes
        for name in sorted(steady_changes):
            for holder in self._holders:
                holder.edges.append((name, name in sample))

    def _take_over(self, outputs: set[Output], holder: Holder) -> None:
        """An admin's check of a light comes before the camera's use of it."""
        for other in self._holders:
            if outputs and other.allowed < holder.allowed:
                kept = {
                    name: end_s for name, end_s in other.pulse_ends_s.items() if name not in outputs
                }
                self._switch(other, kept)

    def _switch(self, holder: Holder, ends_s: dict[Output, float]) -> None:
        changed = holder.pulse_ends_s.keys() ^ ends_s.keys()
        holder.pulse_ends_s = ends_s
        if not changed:
            return
        earliest_s = self._clock.now()
        for output in sorted(changed, key=ends_s.__contains__):
            self._board.write(output, output in ends_s)
            self._lines[output].switch(output in ends_s, earliest_s)
        holder.switches.append(Switch(frozenset(ends_s), earliest_s, self._clock.now()))
