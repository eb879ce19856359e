import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from irisdoor.config import Config
from irisdoor.config.door import Door, Pins
from irisdoor.door import events as e
from irisdoor.door.policy import BACK_OFF_S, State, orders, step
from irisdoor.hardware.signals import Input

RULES = Config(door=Door(lock="maglock"))
EXIT = e.Edge(Input.EXIT_BUTTON, True)
OPENED, SHUT = e.Edge(Input.DOOR_CONTACT, True), e.Edge(Input.DOOR_CONTACT, False)


def play(*timeline, rules=RULES):
    """The state and the actions after the last of some (time, event) pairs."""
    state = State()
    for now_s, event in timeline:
        state, actions = step(state, event, now_s, rules)
    return state, actions


def test_a_member_is_let_in_for_the_unlock_time():
    _, actions = play((10, e.Admitted("ada", 9.9)))
    assert actions == [e.Open(5, e.Note("granted", "match", "ada"))]


@pytest.mark.parametrize(
    ("before", "seen_s", "reason"),
    [
        (e.Lockdown("root", True), 10, "lockdown"),
        (e.Loan("root", True), 10, "the camera is lent out"),
        (e.Faulted("cable"), 10, "the camera has failed"),
        (e.Tick(), 7, "stale frame"),
        (e.Tick(), float("nan"), "stale frame"),
        (e.Denied("spoof"), 10, "too soon after the last visit"),
    ],
)
def test_a_member_is_refused_with_the_reason(before, seen_s, reason):
    _, actions = play((9.5, before), (10, e.Admitted("ada", seen_s)))
    assert actions == [e.Note("denied", reason, "ada")]


@pytest.mark.parametrize(
    "before", [e.Lockdown("root", True), e.Loan("root", True), e.Faulted("x"), e.Denied("x")]
)
def test_nothing_blocks_the_exit_button(before):
    assert play((0, before), (0.1, EXIT))[1] == [e.Open(5, e.Note("exit"))]


def test_a_lockdown_ends_a_hold_open_but_lets_an_exit_finish():
    hold, lockdown = (0, e.HoldOpen("root", 600)), (12, e.Lockdown("root", True))
    assert play(hold, lockdown)[1][0] == e.Shut(0)
    assert play(hold, (10, EXIT), lockdown)[1][0] == e.Shut(3)


@pytest.mark.parametrize("request_", [e.Unlock("root"), e.HoldOpen("root", 60)])
def test_a_lockdown_refuses_the_admin_too(request_):
    _, actions = play((0, e.Lockdown("root", True)), (1, request_))
    assert actions == [e.Note("refused", "the door is in lockdown", actor="root")]


@pytest.mark.parametrize("seconds", [3601, -1, float("inf"), float("nan")])
def test_a_hold_open_is_bounded(seconds):
    state, [note] = play((0, e.HoldOpen("root", seconds)))
    assert (state.opening, note.event) == (None, "refused")


def test_holds_cannot_be_chained_past_the_bound():
    state, [note] = play((0, e.HoldOpen("root", 3600)), (3000, e.HoldOpen("root", 3600)))
    assert "600 s more" in note.reason
    assert state.opening.until_s == 3600


def test_an_exit_does_not_shorten_a_hold_open_and_nobody_is_scanned_meanwhile():
    state, [action] = play((0, e.HoldOpen("root", 600)), (100, EXIT))
    assert action.seconds == 500
    assert not orders(state, 101).may_visit


def test_repeated_failures_back_off_briefly_and_are_forgiven():
    state, now_s, waits = State(), 0.0, []
    for _ in range(100):
        state, _ = step(state, e.Denied("unknown"), now_s, RULES)
        assert not orders(state, now_s).may_visit
        waits.append(state.ready_s - now_s)
        now_s = state.ready_s
    assert waits[:6] == [1, 1, 2, 4, 8, 8]
    assert max(waits) == 8
    assert isinstance(step(state, e.Admitted("ada", now_s), now_s, RULES)[1][0], e.Open)
    assert step(state, e.Denied("unknown"), now_s + 60, RULES)[0].ready_s == now_s + 61


def test_the_start_button_is_remembered_through_a_back_off():
    failures = [(0, e.Denied("unknown"))] * 5
    state, _ = play(*failures, (0, e.Edge(Input.START_BUTTON, True)))
    assert orders(state, 8) == e.Orders(may_visit=True, summoned=True)
    assert not orders(state, 60).summoned


def test_a_door_that_opens_while_locked_is_forced_until_it_shuts():
    assert play((0, OPENED))[0].alarm == "forced"
    state, [note] = play((0, OPENED), (5, SHUT))
    assert (state.alarm, note.event) == (None, "closed")


def test_a_strike_raises_the_forced_alarm_only_if_leaving_can_be_told_from_force():
    state, [note] = play((0, OPENED), rules=Config())
    assert (state.alarm, note.event) == (None, "opened")
    assert play((0, OPENED), rules=Config(pins=Pins(exit_button=5)))[0].alarm == "forced"


def test_the_held_open_alarm_counts_from_the_relock():
    entry = [(0, e.HoldOpen("root", 100)), (1, OPENED), (99, e.Tick()), (100, e.Relocked())]
    assert play(*entry, (129, e.Tick()))[0].alarm is None
    assert play(*entry, (130, e.Tick()))[0].alarm == "held open"


def test_a_fault_and_its_end_are_each_noted_once():
    assert play((0, e.Faulted("cable")))[1] == [e.Note("fault", "cable")]
    assert play((0, e.Faulted("cable")), (1, e.Faulted("cable")))[1] == []
    assert play((0, e.Faulted("cable")), (1, e.Watching()))[1] == [e.Note("recovered")]


EVENTS = st.one_of(
    st.sampled_from([e.Tick(), e.Watching(), e.Guiding(), e.Relocked(), e.Unlock("root")]),
    st.sampled_from([e.Denied("unknown"), e.Faulted("cable"), EXIT]),
    st.builds(e.Admitted, st.just("ada"), st.floats(0, 100)),
    st.builds(e.Edge, st.sampled_from(Input), st.booleans()),
    st.builds(e.HoldOpen, st.just("root"), st.floats() | st.sampled_from([0, 60])),
    st.builds(e.Lockdown, st.just("root"), st.booleans()),
    st.builds(e.Loan, st.just("root"), st.booleans()),
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.tuples(st.floats(0, 6), EVENTS), max_size=30))
def test_only_the_four_ways_in_ever_open_the_door(timeline):
    state, now_s = State(), 0.0
    for wait_s, event in timeline:
        now_s += wait_s
        before, (state, actions) = state, step(state, event, now_s, RULES)
        opens = [action for action in actions if isinstance(action, e.Open)]
        assert all(0 < action.seconds <= RULES.door.hold_open_max_s + 1e-6 for action in opens)
        assert state.ready_s - now_s <= max(BACK_OFF_S) + 1e-6
        if event == EXIT:
            assert opens
        elif opens:
            assert not before.lockdown
            assert isinstance(event, e.Unlock | e.HoldOpen) or (
                isinstance(event, e.Admitted) and not before.lent and not before.fault
            )
