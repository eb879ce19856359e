"""A visit's lights: what to light next, which frame saw what, and what is wrong with them."""

from dataclasses import dataclass, replace
from math import inf
from random import Random

import numpy as np

from irisdoor.hardware.camera import Frame
from irisdoor.hardware.signals import Output
from irisdoor.iris.liveness.glints import Side

BANKS = frozenset({Output.IR_LEFT, Output.IR_RIGHT})
_SIDES = {frozenset({Output.IR_LEFT}): Side.LEFT, frozenset({Output.IR_RIGHT}): Side.RIGHT}

SLACK_S = 0.002  # allowed for error in a frame's timestamp
SWITCH_S = 0.003  # counted for a switch at the least, whether or not a bank changed
LONGEST_HOLD = 4  # frames a draw, for a camera that exposes all the time
PULSE_S = 0.6
PULSE_EVERY_S = 1.6  # far under three flashes a second, and time for the pupil to answer
PULSE_JITTER_S = 0.1
BLACKOUT_S = 0.5

DARK_LEVEL = 24  # of the brightest tenth of a band of rows
GLARE_LEVEL = 250  # of its median
UNLIT_SHARE = 0.8  # of the lit level: if this much stays with the banks off, they add nothing
NO_INFRARED = "the infrared makes no difference: a visible-light camera, sunlight or a recording"


@dataclass(frozen=True)
class _Span:
    """A time during which these banks were surely lit."""

    draw: int
    banks: frozenset[Output]
    from_s: float
    until_s: float = inf


class Lights:
    """Draws a bank for each frame, and times the pulses of visible light."""

    def __init__(self, rng: Random, *, alternate: bool) -> None:
        self._rng, self._alternate = rng, alternate
        self._banks = BANKS
        self._draw = self._turns = self._straddles = 0
        self._drawn_s = -inf
        self._hold = 1
        self._spans: list[_Span] = []
        self._exposed = (-inf, -inf)  # when the eye's rows were last exposed
        self._start_s, self._period_s = -inf, inf
        self._pulse_s = -inf
        self._visible = False
        self._blackout_s: float | None = None
        self._levels: dict[frozenset[Output], list[tuple[float, float]]] = {}

    def wanted(self, now_s: float) -> frozenset[Output]:
        """What should be lit from now on."""
        if self._alternate and self._turns % self._hold == 0:
            self._draw, self._drawn_s = self._draw + 1, now_s
            self._banks = frozenset({self._rng.choice((Output.IR_LEFT, Output.IR_RIGHT))})
        self._turns += 1
        dark = self._blackout_s is not None and now_s < self._blackout_s + BLACKOUT_S
        banks = frozenset() if dark and frozenset() not in self._levels else self._banks
        return banks | {Output.VISIBLE} if 0 <= now_s - self._pulse_s < PULSE_S else banks

    def pause_s(self, now_s: float) -> float:
        """How long to wait so that a switch does not fall within the eye's exposure."""
        first_s, last_s = self._exposed
        busy_s = last_s - first_s + 2 * SWITCH_S
        if not (self._alternate and busy_s < self._period_s < inf):
            return 0.0
        return max(0.0, busy_s - (now_s - first_s + 1.5 * SWITCH_S) % self._period_s)

    def switched(self, lit: frozenset[Output], earliest_s: float, latest_s: float) -> bool:
        """Record what was really lit. True if a pulse of visible light began."""
        last = self._spans[-1] if self._spans else None
        if last is None or (last.draw, last.banks) != (self._draw, lit & BANKS):
            if last:
                self._spans[-1] = replace(last, until_s=earliest_s)
            from_s = max(latest_s, max(earliest_s, self._drawn_s) + SWITCH_S)
            self._spans.append(_Span(self._draw, lit & BANKS, from_s))
        began = Output.VISIBLE in lit and not self._visible
        self._visible = Output.VISIBLE in lit
        return began

    def pulse(self, now_s: float) -> None:
        """Ask for a pulse at a random moment soon, unless one is recent or due."""
        if now_s > self._pulse_s + PULSE_EVERY_S:
            self._pulse_s = now_s + self._rng.uniform(0, PULSE_JITTER_S)

    def black_out(self, now_s: float) -> None:
        """Once a visit, take a frame with the banks off, to learn whether the camera sees them."""
        if self._blackout_s is None:
            self._blackout_s = now_s

    def saw(self, frame: Frame, top: float, bottom: float) -> None:
        """Learn the camera's rhythm and the brightness from the rows that matter in a frame."""
        if frame.start_s > self._start_s:
            self._period_s = min(self._period_s, frame.start_s - self._start_s)
        self._start_s, self._exposed = frame.start_s, _exposure(frame, top, bottom)
        if span := self._span(*self._exposed):
            rows = frame.image[max(0, int(top)) : max(1, int(bottom))]
            band = rows[:: 1 + len(rows) // 8, :: 1 + rows.shape[1] // 64]
            if band.size:
                middle, bright = np.percentile(band, [50, 90])
                self._levels.setdefault(span.banks, []).append((middle, bright))
            self._straddles = max(0, self._straddles - 1)
        elif self._spans and self._exposed[0] > self._spans[0].from_s:
            self._straddles += 1
            if self._straddles > 2 * self._hold:
                self._hold, self._straddles = min(self._hold + 1, LONGEST_HOLD), 0

    def on(self, frame: Frame, top: float, bottom: float) -> tuple[int, Side] | None:
        """The draw that alone lit these rows for their whole exposure, and its bank."""
        span = self._span(*_exposure(frame, top, bottom))
        return (span.draw, _SIDES[span.banks]) if span and span.banks in _SIDES else None

    def unlit(self, frame: Frame, top: float, bottom: float) -> bool:
        """Were these rows exposed before the banks came on, or while they were off?"""
        middle_s = sum(_exposure(frame, top, bottom)) / 2
        span = self._span(middle_s, middle_s)
        return not span.banks if span else bool(self._spans) and middle_s < self._spans[0].from_s

    def _span(self, first_s: float, last_s: float) -> _Span | None:
        covering = (s for s in reversed(self._spans) if s.from_s <= first_s and last_s <= s.until_s)
        return next(covering, None)

    def bad_exposure(self) -> str | None:
        """Why the frames are too dark or too bright to judge, if they are."""
        lit = self._lit_levels()
        dark = [banks for banks, (_, bright) in lit.items() if bright < DARK_LEVEL]
        if dark and len(dark) == len(lit):
            return "too dark: dead illuminator"
        if dark:
            return f"too dark: dead illuminator ({' and '.join(sorted(dark[0]))})"
        if lit and all(middle >= GLARE_LEVEL for middle, _ in lit.values()):
            return "too bright: sunlight"
        return None

    def fault(self) -> str | None:
        """Whatever the frames' brightness says is wrong with the light."""
        unlit = self._levels.get(frozenset())
        lit = [middle for middle, _ in self._lit_levels().values()]
        unseen = unlit and lit and unlit[0][0] > UNLIT_SHARE * max(lit)
        return self.bad_exposure() or (NO_INFRARED if unseen else None)

    def _lit_levels(self) -> dict[frozenset[Output], tuple[float, float]]:
        return {b: tuple(np.median(seen, axis=0)) for b, seen in self._levels.items() if b}


def _exposure(frame: Frame, top: float, bottom: float) -> tuple[float, float]:
    row_s = frame.readout_s / len(frame.image)
    first_s, last_s = frame.start_s + row_s * top, frame.start_s + row_s * bottom + frame.exposure_s
    return first_s - SLACK_S, last_s + SLACK_S
