"""What the door does about each event. Pure: no clock, pin or file."""

import math
from typing import Literal, assert_never

import msgspec
from msgspec.structs import replace

from irisdoor.config import Config
from irisdoor.door import events
from irisdoor.door.events import Action, Event, Note, Open, Orders, Shut
from irisdoor.hardware.signals import Input, Output

# A verdict on an older frame says nothing about who stands there now.
FRESH_S = 2.0
# The pause after the first, second, ... refusal in a row. The last is as long as a passer-by can
# ever make a member wait.
BACK_OFF_S = (1.0, 1.0, 2.0, 4.0, 8.0)
FORGIVEN_AFTER_S = 30.0
# How long a press of the start button waits for the camera. It outlasts any back-off.
SUMMONS_S = 10.0
# The exit device cuts a maglock by itself, and its pulse may end just as the door moves.
EXIT_GRACE_S = 2.0


class Opening(msgspec.Struct, frozen=True):
    """Since when and until when the lock is released, and whether by `hold-open`."""

    held: bool
    since_s: float
    until_s: float


class State(msgspec.Struct, frozen=True):
    """Only `lockdown` outlives the process, so a grant is never resumed."""

    lockdown: bool = False
    lent: bool = False
    fault: str | None = None
    problems: tuple[str, ...] = ()
    opening: Opening | None = None
    relocked_s: float = -math.inf
    exit_s: float = -math.inf
    failures: int = 0
    refused_s: float = -math.inf
    ready_s: float = -math.inf
    summoned_s: float = -math.inf
    guiding: events.Guiding | None = None
    ajar_since_s: float | None = None
    alarm: Literal["forced", "held open"] | None = None
    tampered: bool = False


Step = tuple[State, list[Action]]


def step(state: State, event: Event, now_s: float, rules: Config) -> Step:
    """The next state, and what to do."""
    match event:
        case events.Tick():
            return _tick(state, now_s, rules)
        case events.Watching():
            notes: list[Action] = [Note("recovered")] if state.fault else []
            return replace(state, fault=None, problems=event.problems, guiding=None), notes
        case events.Guiding():
            return replace(state, guiding=event, summoned_s=-math.inf), []
        case events.Faulted(reason=reason):
            notes = [] if state.fault else [Note("fault", reason)]
            return replace(state, fault=reason, guiding=None), notes
        case events.Admitted():
            return _admit(state, event, now_s, rules)
        case events.Denied():
            return _deny(state, event.reason, event.person, now_s)
        case events.Edge():
            return _edge(state, event, now_s, rules)
        case events.Relocked():
            return _relocked(state, now_s)
        case events.Unlock(actor=actor):
            if state.lockdown:
                return state, [Note("refused", "the door is in lockdown", actor=actor)]
            return _open(state, Note("unlock", actor=actor), now_s, rules)
        case events.HoldOpen():
            return _hold(state, event, now_s, rules)
        case events.Lockdown(actor=actor, on=True):
            return _shut(replace(state, lockdown=True), Note("lockdown", actor=actor), now_s, rules)
        case events.Lockdown(actor=actor):
            return replace(state, lockdown=False), [Note("lockdown lifted", actor=actor)]
        case events.Loan(actor=actor, on=on):
            note = Note("camera lent" if on else "camera returned", actor=actor)
            # Whoever has just been enrolled is still in front of the camera.
            ready_s = max(state.ready_s, now_s + BACK_OFF_S[-1])
            return replace(state, lent=on, guiding=None, ready_s=ready_s), [note]
        case events.Pulse():
            return _pulse(state, event, now_s, rules)
        case _:
            assert_never(event)


def orders(state: State, now_s: float) -> Orders:
    """What the camera may do. Nobody is scanned at a door that is being held open."""
    held = state.opening is not None and state.opening.held
    may_visit = not state.lent and not held and now_s >= state.ready_s
    return Orders(may_visit, summoned=now_s - state.summoned_s < SUMMONS_S)


def _admit(state: State, event: events.Admitted, now_s: float, rules: Config) -> Step:
    objections = {
        "lockdown": state.lockdown,
        "the camera is lent out": state.lent,
        "the camera has failed": state.fault is not None,
        "stale frame": not now_s - event.seen_s <= FRESH_S,
        "too soon after the last visit": now_s < state.ready_s,
    }
    for reason, holds in objections.items():
        if holds:
            return _deny(state, reason, event.person, now_s)
    state = replace(state, failures=0, guiding=None, ready_s=now_s + rules.door.unlock_s)
    reason = f"match; {event.remark}" if event.remark else "match"
    return _open(state, Note("granted", reason, event.person), now_s, rules)


def _deny(state: State, reason: str, person: str | None, now_s: float) -> Step:
    earlier = state.failures if now_s - state.refused_s < FORGIVEN_AFTER_S else 0
    failures = min(earlier + 1, len(BACK_OFF_S))
    ready_s = now_s + BACK_OFF_S[failures - 1]
    state = replace(state, failures=failures, refused_s=now_s, ready_s=ready_s, guiding=None)
    return state, [Note("denied", reason, person)]


def _open(state: State, note: Note, now_s: float, rules: Config) -> Step:
    opening = state.opening or Opening(False, now_s, now_s)
    if opening.until_s < now_s + rules.door.unlock_s:
        opening = replace(opening, until_s=now_s + rules.door.unlock_s)
    return replace(state, opening=opening), [Open(opening.until_s - now_s, note)]


def _shut(state: State, note: Note, now_s: float, rules: Config) -> Step:
    """End the opening, but never under somebody who has just pressed the exit button."""
    left_s = state.exit_s + rules.door.unlock_s - now_s
    if state.opening and left_s > 0:
        opening = Opening(False, state.opening.since_s, now_s + left_s)
        return replace(state, opening=opening), [Shut(left_s), note]
    return replace(state, opening=None), [Shut(0.0), note]


def _hold(state: State, event: events.HoldOpen, now_s: float, rules: Config) -> Step:
    if event.seconds == 0:
        if state.opening is None or not state.opening.held:
            return state, [Note("refused", "the door is not being held open", actor=event.actor)]
        return _shut(state, Note("hold-open ended", actor=event.actor), now_s, rules)
    since_s = state.opening.since_s if state.opening else now_s
    left_s = rules.door.hold_open_max_s - (now_s - since_s)
    if state.lockdown:
        return state, [Note("refused", "the door is in lockdown", actor=event.actor)]
    if not 0 < event.seconds <= left_s:
        reason = f"hold_open_max_s lets this opening last at most {max(left_s, 0):.0f} s more"
        return state, [Note("refused", reason, actor=event.actor)]
    note = Note("hold-open", f"for {event.seconds:g} s", actor=event.actor)
    opening = Opening(True, since_s, now_s + event.seconds)
    return replace(state, opening=opening), [Open(event.seconds, note)]


def _pulse(state: State, pulse: events.Pulse, now_s: float, rules: Config) -> Step:
    relay = pulse.output is Output.RELAY
    objections = {
        f"`{pulse.output}` has no pin under [pins]": pulse.output not in rules.pins.wired(),
        "the door is in lockdown": relay and state.lockdown,
        "the door is already unlocked": relay and state.opening is not None,
    }
    for reason, holds in objections.items():
        if holds:
            return state, [Note("refused", reason, actor=pulse.actor)]
    until_s = now_s + pulse.seconds
    opening = Opening(False, now_s, until_s) if relay else state.opening
    # The camera's own blinking would confuse whoever is checking a light.
    state = replace(state, opening=opening, ready_s=max(state.ready_s, until_s))
    note = Note("pulse", str(pulse.output), actor=pulse.actor)
    return state, [Open(pulse.seconds, note, pulse.output)]


def _relocked(state: State, now_s: float) -> Step:
    opening, notes = state.opening, list[Action]()
    if opening and opening.until_s - now_s > 0.1:
        notes.append(Note("relocked", "early: the lease lapsed, or the relay reached its cap"))
    elif opening and opening.held:
        notes.append(Note("hold-open ended", "its time is up"))
    return replace(state, opening=None, relocked_s=now_s), notes


def _edge(state: State, edge: events.Edge, now_s: float, rules: Config) -> Step:
    match edge.input, edge.active:
        case Input.EXIT_BUTTON, True:
            return _open(replace(state, exit_s=now_s), Note("exit"), now_s, rules)
        case Input.START_BUTTON, True:
            return replace(state, summoned_s=now_s), []
        case Input.DOOR_CONTACT, True:
            state = replace(state, ajar_since_s=now_s)
            if state.opening or now_s - state.relocked_s < EXIT_GRACE_S:
                return state, []
            if rules.door.lock == "strike" and rules.pins.exit_button == "none":
                return state, [Note("opened", "by the handle, a key or force")]
            return replace(state, alarm="forced"), [Note("forced", "opened while locked")]
        case Input.DOOR_CONTACT, False:
            notes: list[Action] = [Note("closed", f"it was {state.alarm}")] if state.alarm else []
            return replace(state, ajar_since_s=None, alarm=None), notes
        case Input.TAMPER, active:
            return replace(state, tampered=active), [Note("tamper" if active else "tamper ended")]
        case _:
            return state, []


def _tick(state: State, now_s: float, rules: Config) -> Step:
    if state.ajar_since_s is None or state.alarm or state.opening:
        return state, []
    if now_s - max(state.ajar_since_s, state.relocked_s) < rules.door.held_alarm_s:
        return state, []
    note = Note("held open", f"for more than {rules.door.held_alarm_s:g} s")
    return replace(state, alarm="held open"), [note]
