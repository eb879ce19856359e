"""The doctor on recorded pins, beside a real daemon, and on a machine with no hardware."""

import json
import time

import numpy as np
import pytest
from click.testing import CliRunner

from irisdoor.cli import main
from irisdoor.config.door import Pins
from irisdoor.door import doctor, doctor_camera, doctor_system
from irisdoor.gallery import clock
from irisdoor.hardware.boot import boot_levels
from irisdoor.hardware.camera import Frame
from irisdoor.hardware.leases import INFRARED

LEANING_LEFT = np.tile(np.linspace(130, 70, 64), (36, 1))
PAPER = {"ir_left": LEANING_LEFT, "ir_right": LEANING_LEFT[:, ::-1]}


@pytest.fixture(autouse=True)
def no_hardware(monkeypatch, tmp_path):
    """So that these tests never reach the camera or firmware of a Pi that runs them."""

    def missing(settings):
        raise doctor.HardwareError("no camera")

    monkeypatch.setattr(doctor, "open_camera", missing)
    monkeypatch.setattr(doctor_system, "FIRMWARE", tmp_path / "firmware")
    monkeypatch.setattr(doctor_system, "SYSFS", tmp_path / "sys")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))


@pytest.fixture(autouse=True)
def recorded_pins(monkeypatch, rig):
    for name in ("PYTHONPATH", "GPIO_FOLDER"):
        monkeypatch.setenv(name, rig.env[name])


def examine(home):
    result = CliRunner().invoke(main, ["doctor", "--json", "--home", home], catch_exceptions=False)
    findings = [json.loads(line) for line in result.stdout.splitlines()]
    assert all(each["fix"] for each in findings if each["grade"] in ("warning", "failed"))
    assert result.exit_code == any(each["grade"] == "failed" for each in findings)
    return findings


def said(findings, check):
    return " | ".join(f"{f['grade']}: {f['detail']}" for f in findings if f["check"] == check)


def picture(light, lit, ambient=10):
    image = sum((light[bank] for bank in lit), np.full((36, 64), ambient))
    return Frame(image.clip(0, 255).astype(np.uint8), time.monotonic(), 0.01, 0)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def test_with_no_hardware_and_no_home_it_says_what_is_missing(rig, tmp_path):
    rig.set_chips({})
    findings = examine(tmp_path / "nowhere")
    assert "irisdoor init" in said(findings, "gallery")
    assert said(findings, "pins").startswith("failed: no GPIO chip")
    assert said(findings, "camera") == "failed: no camera"
    assert said(findings, "power").startswith("skipped")
    assert not (tmp_path / "nowhere").exists()


def test_a_misspelt_setting_is_named_and_no_pin_is_touched(rig):
    write(rig.home / "door.toml", "[pins]\nrelay_active_hihg = false\n")
    result = CliRunner().invoke(main, ["doctor", "--home", rig.home])
    assert result.exit_code == 1
    assert "relay_active_hihg" in result.stdout
    assert "Fix:" in result.stdout
    assert not rig.levels("relay")


def test_alone_it_lights_each_bank_and_never_the_relay(rig, monkeypatch):
    class Camera:
        def glance(self):
            return picture(PAPER, filter(rig.is_on, PAPER))

        capture = glance

        def close(self):
            pass

    monkeypatch.setattr(doctor, "open_camera", lambda settings: Camera())
    rig.configure(active_high=False)
    rig.ground("tamper", False)
    findings = examine(rig.home)
    assert said(findings, "camera").startswith("ok: 64x36")
    assert [f["grade"] for f in findings if f["check"] == "infrared"] == ["ok", "ok"]
    assert said(findings, "pins") == "warning: pressed or open: tamper"
    assert said(findings, "liveness").count("warning") == 3
    assert rig.openings() == 0
    assert not any(map(rig.is_on, PAPER))


def test_beside_a_daemon_it_borrows_the_camera_and_reports_its_loss(rig):
    rig.start("scene_worker")
    findings = examine(rig.home)
    assert said(findings, "daemon") == f"ok: running as process {rig.daemon.pid}"
    assert said(findings, "camera").startswith("ok: 320x240")
    assert said(findings, "infrared").startswith("warning: no light came back")
    rig.until(lambda: "camera returned" in rig.events())
    rig.show("unplugged")
    rig.until(lambda: doctor.client.status(rig.home)["camera"] == "failed")
    write(rig.home / "door.toml", "[pins]\nrelay = 18\n")
    findings = examine(rig.home)
    assert said(findings, "camera").startswith("failed")
    assert "has changed since" in said(findings, "pins")
    assert rig.openings() == 0


@pytest.mark.parametrize(
    ("light", "ambient", "expected"),
    [
        (PAPER | {"ir_right": 0}, 10, "failed: ir_right gives no light"),
        (dict.fromkeys(PAPER, 0), 10, "warning: no light came back"),
        (dict.fromkeys(PAPER, 20), 10, "warning: ir_left lights the picture to 30"),
        (PAPER, 250, "failed: the picture is white"),
        ({bank: side[:, ::-1] for bank, side in PAPER.items()}, 10, "seem to be swapped"),
    ],
)
def test_each_fault_of_the_light_is_told_apart(light, ambient, expected):
    findings = doctor_camera.infrared(lambda lit: picture(light, lit, ambient), INFRARED)
    assert expected in said(map(vars, findings), "infrared")


def test_a_doubtful_clock_an_open_key_and_a_full_disk_are_found(rig, monkeypatch):
    monkeypatch.setattr(clock, "EARLIEST", time.time() + 3600)
    monkeypatch.setattr(doctor_system, "free_bytes", lambda home: 10**6)
    (rig.home / "site.key").chmod(0o644)
    findings = examine(rig.home)
    assert said(findings, "clock").startswith("failed: the clock has not been set")
    assert "other users can read" in said(findings, "gallery")
    assert said(findings, "disk") == "failed: 1 MB free"


@pytest.mark.parametrize(
    ("flags", "grade", "word"),
    [
        ("0x0", "ok", "no under-voltage"),
        ("0x50005", "failed", "now"),
        ("0x50000", "warning", "since boot"),
        ("0x80000", "warning", "heat"),
    ],
)
def test_the_firmwares_flags_are_read(tmp_path, flags, grade, word):
    write(tmp_path / "bin/vcgencmd", f"#!/bin/sh\necho throttled={flags}\n")
    (tmp_path / "bin/vcgencmd").chmod(0o755)
    finding = doctor_system.power()
    assert (finding.grade, word in finding.detail) == (grade, True)


def test_the_fail_safes_must_match_the_wiring(tmp_path):
    def grades(pins):
        return [finding.grade for finding in doctor_system.fail_safes(pins)]

    persist = tmp_path / "sys/module/pinctrl_rp1/parameters/persist_gpio_outputs"
    write(persist, "Y\n")
    write(tmp_path / "firmware/irisdoor.txt", "\n".join(boot_levels(Pins())))
    assert grades(Pins()) == ["failed", "failed", "warning"]
    write(persist, "N\n")
    write(tmp_path / "firmware/config.txt", "[all]\ninclude irisdoor.txt\n")
    write(tmp_path / "sys/class/watchdog/watchdog0/state", "active\n")
    assert grades(Pins()) == ["ok", "ok", "ok"]
    assert grades(Pins(relay_active_high=False)) == ["ok", "failed", "ok"]
