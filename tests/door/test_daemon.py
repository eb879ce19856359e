"""The real daemon's processes, worked through their pins, their socket and the command line."""

import json
import os
import signal
import socket
import stat
import subprocess
import sys

import pytest
from click.testing import CliRunner

from irisdoor.cli import main
from irisdoor.door import client
from irisdoor.door.requests import SOCKET_NAME, socket_address
from irisdoor.errors import HardwareError, RefusedError
from irisdoor.gallery import status
from irisdoor.gallery.store import Gallery


@pytest.fixture
def cli(rig):
    def run(*args):
        return CliRunner().invoke(main, [*args, "--home", str(rig.home)], env={"SUDO_USER": "sam"})

    return run


def camera_is(rig, state):
    return rig.until(lambda: client.status(rig.home)["camera"] == state)


def visits(rig):
    return [(e.event, e.person, e.reason) for e in rig.log() if e.event in ("granted", "denied")]


def test_an_enrolment_and_a_revocation_take_effect_without_a_restart(rig, enrol_rendered):
    rig.configure(door="unlock_s = 0.5")
    rig.start("scene_worker")
    enrol_rendered("Ada", 1)
    rig.show(1)
    rig.until(lambda: ("granted", "Ada", "match") in visits(rig))
    with Gallery(rig.home) as gallery:
        status.revoke(gallery, "Ada")
    rig.until(lambda: ("denied", "Ada", "revoked") in visits(rig))
    rig.stop()
    assert 1 <= rig.openings() <= rig.events().count("granted")
    assert rig.daemon.returncode == 0
    assert rig.events()[-1] == "stopped"


def test_a_failed_camera_restarts_the_worker_alone(rig, cli):
    rig.configure(door="unlock_s = 0.5")
    rig.start("scene_worker")
    guard = rig.child("hardware.guard")
    for fault, said in [("hung", "in time"), ("frozen", "repeats")]:
        rig.show(fault)
        camera_is(rig, "failed")
        rig.show("unplugged")
        assert not rig.is_on("ir_left")
        assert not rig.is_on("ir_right")
        assert said in rig.until(lambda: rig.log()[-1].event == "fault" and rig.log()[-1].reason)
        shown = cli("status")
        assert (shown.exit_code, "UNHEALTHY" in shown.output) == (1, True)

        opened = rig.openings()
        assert cli("unlock").exit_code == 0
        rig.until(lambda: not rig.is_on("relay"))
        rig.ground("exit_button")
        rig.until(lambda: rig.openings() == opened + 2)  # noqa: B023
        rig.ground("exit_button", False)

        assert "camera" in client.status(rig.home)["problems"][0]
        rig.show("empty")
        camera_is(rig, "watching")
    assert cli("status").exit_code == 0
    assert rig.child("hardware.guard") == guard


def test_a_borrowed_camera_gives_frames_and_opens_nothing(rig, enrol_rendered):
    enrol_rendered("Ada", 1)
    rig.start("scene_worker")
    with client.borrow_camera(rig.home) as camera:
        camera.glance()
        rig.show(1)
        frames = [camera.capture() for _ in range(8)]
        with pytest.raises(RefusedError, match="somebody else"), client.borrow_camera(rig.home):
            pass
        rig.show("empty")
    assert frames[-1].image.shape == (240, 320)
    assert frames[-1].image.std() > 20
    camera_is(rig, "watching")
    with client.borrow_camera(rig.home) as camera:
        camera.capture()
        rig.show("unplugged")
        with pytest.raises(HardwareError, match="unplugged"):
            camera.capture()
    rig.until(lambda: rig.events().count("camera returned") == 2)
    assert rig.openings() == 0


def test_admin_commands_are_bounded_and_logged_with_who_asked(rig, cli):
    rig.start()
    assert "3600 s" in cli("hold-open", "2h").output
    assert not rig.is_on("relay")
    assert cli("hold-open", "1 Minute").exit_code == 0
    assert rig.is_on("relay")
    assert cli("lockdown").exit_code == 0
    assert not rig.is_on("relay")
    rig.stop()
    rig.start()
    assert json.loads(cli("status", "--json").output)["lockdown"]
    assert cli("unlock").exit_code == cli("pulse", "relay").exit_code == 1
    rig.ground("exit_button")
    rig.until(lambda: rig.is_on("relay"))
    assert cli("lockdown", "off").exit_code == cli("unlock").exit_code == 0
    assert cli("pulse", "ir_left").exit_code == 0
    assert "PRESSED" in cli("pins").output
    rig.stop()
    asked = sorted(entry.event for entry in rig.log() if entry.actor == "sam")
    assert asked == [
        "hold-open",
        "lockdown",
        "lockdown lifted",
        "pulse",
        *["refused"] * 3,
        "unlock",
    ]


def test_alarms_sound_and_a_button_stuck_at_the_start_opens_nothing(rig):
    rig.configure(door="held_alarm_s = 1")
    rig.ground("exit_button")
    rig.start()
    rig.ground("door_contact", False)
    rig.ground("tamper", False)
    rig.until(lambda: {"forced", "tamper"} <= set(rig.events()))
    rig.until(lambda: "1" in dict(rig.levels("buzzer")).values())
    assert len(client.status(rig.home)["problems"]) == 2
    assert rig.openings() == 0


def test_a_second_daemon_stops_and_says_why(rig, cli):
    rig.start()
    second = cli("run", "--mock-gpio")
    assert (second.exit_code, "already running" in second.output) == (1, True)
    assert client.status(rig.home)["healthy"]


def test_the_socket_is_the_owners_and_no_client_can_hold_up_the_door(rig, cli):
    rig.start()
    assert stat.S_IMODE((rig.home / SOCKET_NAME).stat().st_mode) == 0o600
    pulse = b'{"type": "Pulse", "actor": "sam", "output": "relay", "seconds": 999}'
    admitted = b'{"type": "Admitted", "person": "p1", "seen_s": 1e99}'
    with socket_address(rig.home) as address:
        clients = [socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) for _ in range(40)]
        for each in clients:
            each.connect(address)
    for each, message in zip(
        clients[::-1], [b"\xff", b"[" * 60_000, pulse, admitted], strict=False
    ):
        each.send(message)
        assert b"does not understand" in each.recv(1000)
    assert rig.openings() == 0
    assert cli("unlock").exit_code == 0
    for each in clients:
        each.close()


def test_a_blocked_disk_delays_neither_opening_nor_relocking(rig, cli):
    rig.configure(door="unlock_s = 0.5")
    rig.start()
    with Gallery(rig.home) as gallery, gallery.write():
        assert cli("unlock").exit_code == 0
        rig.until(lambda: rig.openings() == 1 and not rig.is_on("relay"))
        assert "unlock" not in rig.events()
    rig.until(lambda: "unlock" in rig.events())


def test_systemd_hears_ready_then_pings_even_while_the_worker_is_replaced(rig):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(f"\0irisdoor-daemon-test-{os.getpid()}")
        manager.settimeout(60)
        rig.env["NOTIFY_SOCKET"] = f"@irisdoor-daemon-test-{os.getpid()}"
        rig.start(wait=False)
        while b"READY=1" not in manager.recv(1000):
            pass
        assert client.status(rig.home)["camera"] == "watching"
        os.kill(rig.child("busy_worker"), signal.SIGKILL)
        rig.until(lambda: "recovered" in rig.events())
        assert b"WATCHDOG=1" in manager.recv(1000)


def test_pins_can_be_pulsed_and_read_before_the_daemon_ever_runs(rig):
    command = [sys.executable, "-m", "irisdoor"]
    subprocess.run([*command, "pulse", "relay", "--seconds", "0.2"], env=rig.env, check=True)
    assert (rig.openings(), rig.is_on("relay"), rig.events()[-1]) == (1, False, "pulse")
    rig.ground("door_contact", False)
    lines = subprocess.check_output([*command, "pins", "--json"], env=rig.env).splitlines()
    assert {"signal": "door_contact", "gpio": 13, "on": True} in map(json.loads, lines)
