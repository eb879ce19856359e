"""The units, as systemd itself reads them."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

SYSTEMD = Path(__file__).parents[2] / "systemd"

pytestmark = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")


def analyze(*arguments):
    return subprocess.run(["systemd-analyze", *arguments], capture_output=True, text=True)


def verify(folder, edit=str):
    """`verify` wants the programs to exist, so copies of the units name one that does."""
    for unit in [*SYSTEMD.glob("*.service"), *SYSTEMD.glob("*.timer")]:
        text = re.sub(r"(?m)^(Exec\w+=)\S+", r"\1/bin/true", unit.read_text())
        (folder / unit.name).write_text(edit(text))
    return analyze("verify", "--recursive-errors=no", *folder.iterdir())


def test_the_units_verify(tmp_path):
    result = verify(tmp_path)
    assert (result.returncode, result.stdout + result.stderr) == (0, "")


def test_verifying_would_catch_a_misspelt_key(tmp_path):
    assert verify(tmp_path, lambda text: text.replace("WatchdogSec", "WatchDogSec")).returncode


@pytest.mark.parametrize("name", ["irisdoor.service", "irisdoor-sync.service"])
def test_exposure_is_at_most_two_and_a_half(name):
    result = analyze("security", "--offline=true", SYSTEMD / name)
    assert float(re.search(r"Overall exposure level for \S+ ([\d.]+)", result.stdout)[1]) <= 2.5


@pytest.mark.parametrize("key", ["MemoryDenyWriteExecute", "PrivateDevices", "ProcSubset"])
def test_the_door_has_no_hardening_that_would_break_it(key):
    assert f"{key}=" not in (SYSTEMD / "irisdoor.service").read_text()


def test_a_frozen_guard_is_killed_before_the_outputs_are_claimed():
    first, second = re.findall(
        r"(?m)^ExecStopPost=(.*)", (SYSTEMD / "irisdoor.service").read_text()
    )
    assert "kill -KILL" in first
    assert "irisdoor.hardware.outputs_off" in second
