import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from irisdoor.config import Config
from irisdoor.config.door import Door, Pins
from irisdoor.hardware.clock import SimulatedClock
from irisdoor.hardware.leases import EYE_LIGHTS, INFRARED_CREDIT_S, LEASE_S, VISIBLE_PULSE_S
from irisdoor.hardware.mock_guard import MockGuard
from irisdoor.hardware.signals import Input, Output


class Bench:
    def __init__(self, **tables):
        self.clock = SimulatedClock()
        self.guard = MockGuard(Config(**tables), self.clock)
        self.holder = self.guard.admit(list(Output))
        self.changes = []
        self.guard.watchers.append(lambda *change: self.changes.append(change))

    def pulses(self, output):
        times = [time_s for time_s, changed, _ in self.changes if changed is output]
        return list(itertools.zip_longest(times[::2], times[1::2], fillvalue=self.clock.now()))

    def keep_asking(self, pulses, seconds, every_s=0.25):
        for _ in range(round(seconds / every_s)):
            self.holder.lease(pulses)
            self.clock.sleep(every_s)


@pytest.mark.parametrize("output", list(Output))
def test_a_silent_holder_loses_its_output_at_the_end_of_the_lease(output):
    bench = Bench()
    bench.holder.lease({output: 30})
    bench.clock.sleep(60)
    assert bench.pulses(output) == [(0, LEASE_S)]


def test_a_renewed_pulse_ends_at_its_stated_length():
    bench = Bench()
    bench.holder.lease({Output.RELAY: 5})
    bench.keep_asking({}, 20)
    assert bench.pulses(Output.RELAY) == [(0, 5)]


def test_renewing_never_resumes_a_lapsed_pulse():
    bench = Bench()
    bench.holder.lease({Output.RELAY: 5})
    bench.clock.sleep(2)
    panel = bench.holder.lease({})
    assert not panel.lit
    assert [(switch.lit, switch.latest_s) for switch in panel.switches] == [(set(), LEASE_S)]


def test_the_relay_is_capped_however_often_it_is_asked_for():
    bench = Bench(door=Door(hold_open_max_s=120, unlock_s=5))
    bench.keep_asking({Output.RELAY: 1e9}, 200)
    assert bench.pulses(Output.RELAY)[0] == (0, 125)


@pytest.mark.parametrize("duty", [0.25, 0.5])
def test_infrared_that_is_always_wanted_keeps_to_its_duty(duty):
    bench = Bench(door=Door(infrared_duty=duty))
    bench.keep_asking({Output.IR_LEFT: 1}, 600)
    lengths = [off - on for on, off in bench.pulses(Output.IR_LEFT)]
    assert 600 * duty <= sum(lengths) <= 600 * duty + INFRARED_CREDIT_S + 1e-6
    assert min(lengths[:-1]) >= 1


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.floats(), st.floats(0, 0.6)), max_size=60))
def test_the_visible_led_never_flashes_three_times_a_second(requests):
    bench = Bench()
    for seconds, wait_s in requests:
        bench.holder.lease({Output.VISIBLE: seconds})
        bench.clock.sleep(wait_s)
    pulses = bench.pulses(Output.VISIBLE)
    assert all(off - on <= VISIBLE_PULSE_S + 1e-9 for on, off in pulses)
    assert all(later[0] - first[0] > 1 / 3 for first, later in itertools.pairwise(pulses))


def test_the_worker_cannot_lease_the_relay():
    bench = Bench()
    panel = bench.guard.admit(EYE_LIGHTS).lease({Output.RELAY: 1, Output.IR_LEFT: 1})
    assert panel.lit == bench.guard.lit() == {Output.IR_LEFT}


def test_one_holder_neither_renews_nor_ends_the_pulse_of_another():
    bench = Bench()
    bench.guard.admit(EYE_LIGHTS).lease({Output.IR_LEFT: 30})
    bench.keep_asking({Output.IR_LEFT: 0}, 5)
    assert bench.pulses(Output.IR_LEFT) == [(0, LEASE_S)]


def test_a_dismissed_holder_loses_its_outputs_at_once():
    bench = Bench()
    bench.holder.lease({Output.RELAY: 5})
    bench.guard.dismiss(bench.holder)
    assert not bench.guard.lit()


def test_an_output_with_no_pin_is_never_reported_lit():
    assert not Bench(pins=Pins(visible="none")).holder.lease({Output.VISIBLE: 1}).lit


def test_a_spike_on_an_input_is_ignored_and_a_short_press_is_kept():
    bench = Bench(pins=Pins(exit_button=5))
    for active in (True, False, False):
        bench.guard.board.drive(Input.EXIT_BUTTON, active)
        bench.guard.poll_inputs()
    assert bench.holder.lease({}).edges == []
    bench.guard.drive(Input.EXIT_BUTTON, True)
    bench.guard.drive(Input.EXIT_BUTTON, False)
    assert bench.holder.lease({}).edges == [(Input.EXIT_BUTTON, True), (Input.EXIT_BUTTON, False)]
