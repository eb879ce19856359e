"""Real processes on recorded pins. IRISDOOR_SOAK=1 runs 200 signals and 100 restarts a polarity."""

import os
import random
import signal
import subprocess
import sys
import time

import pytest

from irisdoor.door import client
from irisdoor.door.events import HoldOpen, Unlock
from irisdoor.hardware.leases import LEASE_S

SOAK = bool(os.environ.get("IRISDOOR_SOAK"))
SIGNALS = (signal.SIGKILL, signal.SIGTERM, signal.SIGSTOP)
EYE_LIGHTS = ("ir_left", "ir_right", "visible")


def test_no_signal_leaves_an_output_on_past_its_lease(rig):
    rng, worst_s = random.Random(4), dict.fromkeys(SIGNALS, -LEASE_S)
    for trial in range(200 if SOAK else 6):
        number, whole_daemon = SIGNALS[trial % 3], trial % 2
        rig.configure(active_high=rng.random() < 0.5)
        rig.start()
        worker = rig.child("busy_worker")
        client.ask(rig.home, HoldOpen("ada", 600))
        time.sleep(rng.uniform(0, 0.4))
        holders = dict.fromkeys(EYE_LIGHTS, worker)
        if whole_daemon:
            holders |= dict.fromkeys(("relay", "green", "buzzer"), rig.daemon.pid)
        sent_s = time.monotonic()
        os.kill(rig.daemon.pid if whole_daemon else worker, number)
        rig.until(lambda: all(map(rig.off_since, holders)))  # noqa: B023
        for output, holder in holders.items():
            if (off_s := rig.off_since(output) or sent_s) > sent_s:
                lease_end_s = rig.last_lease_s(holder, before_s=off_s) + LEASE_S
                worst_s[number] = max(worst_s[number], off_s - lease_end_s)
        assert rig.levels("ir_left")[-1][0] > sent_s, "the trial caught nothing lit"
        assert rig.is_on("relay") != whole_daemon
        rig.kill_all()
    print({number.name: f"{1000 * late_s:+.1f} ms" for number, late_s in worst_s.items()})
    # A shared test machine may stall any process, so only the soak holds the true bound.
    assert max(worst_s.values()) < (0.1 if SOAK else 1.0)


@pytest.mark.parametrize("active_high", [True, False])
def test_starts_and_stops_never_pulse_or_float_the_relay(rig, active_high):
    rng, restarts = random.Random(5), 100 if SOAK else 2
    rig.configure(active_high=active_high)
    for restart in range(restarts):
        rig.start(wait=False)
        # Some are cut short while they are still claiming the pins.
        if restart % 4 == 3:
            time.sleep(rng.uniform(0, 0.8))
        else:
            rig.until(lambda: client.status(rig.home))
        rig.stop(SIGNALS[restart % 2])
        assert rig.outputs_off().returncode == 0
    assert len(rig.levels("relay")) >= 2 * restarts
    assert {level for _, level in rig.levels("relay")} == {"0" if active_high else "1"}


def test_a_grant_is_not_resumed_by_a_restart_or_a_thaw(rig):
    rig.start()
    client.ask(rig.home, HoldOpen("ada", 600))
    rig.daemon.send_signal(signal.SIGSTOP)
    rig.until(lambda: not rig.is_on("relay"))
    rig.daemon.send_signal(signal.SIGCONT)
    rig.until(lambda: "relocked" in rig.events())
    client.ask(rig.home, HoldOpen("ada", 600))
    rig.stop(signal.SIGKILL)
    rig.start()
    assert not client.status(rig.home)["unlocked"]
    assert rig.openings() == 2
    assert not rig.is_on("relay")


@pytest.mark.parametrize("number", SIGNALS)
def test_the_daemon_covers_the_death_of_the_guard(rig, number):
    rig.configure(active_high=False)
    rig.start()
    client.ask(rig.home, HoldOpen("ada", 600))
    sent_s = time.monotonic()
    os.kill(rig.child("hardware.guard"), number)
    assert rig.daemon.wait(30) != 0
    assert not any(rig.is_on(output) for output in ("relay", "green", *EYE_LIGHTS))
    print(f"{number.name}: relay off after {1000 * (rig.off_since('relay') - sent_s):.0f} ms")
    assert "guard" in rig.log()[-1].reason


def test_outputs_off_covers_the_death_of_every_process_even_if_the_config_was_edited(rig):
    rig.configure(active_high=False)
    rig.start()
    client.ask(rig.home, Unlock("ada"))
    rig.daemon.send_signal(signal.SIGSTOP)
    os.kill(rig.child("hardware.guard"), signal.SIGKILL)
    rig.kill_all()
    assert rig.is_on("relay")
    (rig.home / "door.toml").write_text("[pins]\nrelay = ")
    assert rig.outputs_off().returncode == 0
    assert not any(rig.is_on(output) for output in ("relay", "green", *EYE_LIGHTS))


@pytest.mark.parametrize("label", ["pinctrl-rp1", "pinctrl-bcm2711"])
def test_the_chip_is_found_by_its_label(rig, label):
    rig.set_chips({0: "gpio-brcmstb@107d508500", 15: label})
    assert rig.outputs_off().returncode == 0
    assert rig.levels("relay")


def test_without_the_chip_the_daemon_stops_and_says_what_it_found(rig):
    rig.set_chips({0: "raspberrypi-exp-gpio"})
    rig.start(wait=False)
    assert rig.daemon.wait(30) != 0
    assert "pinctrl-rp1" in rig.errors()
    assert "raspberrypi-exp-gpio" in rig.errors()


def test_the_guard_and_outputs_off_load_nothing_heavy(rig):
    script = (
        "import sys, irisdoor.hardware.guard, irisdoor.hardware.header;"
        "import irisdoor.hardware.outputs_off;"
        "print({'numpy', 'numba', 'cv2', 'sqlite3'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], env=rig.env) == b"set()\n"
