"""What can be checked of the installer without letting it change this machine."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FIRMWARE = ROOT / "firmware_config"


def boot_levels(home):
    command = [sys.executable, "-m", "irisdoor.hardware.boot", home]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.skipif(not shutil.which("shellcheck"), reason="needs shellcheck")
def test_the_scripts_pass_shellcheck():
    result = subprocess.run(["shellcheck", *FIRMWARE.glob("*.sh")], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


def test_every_systemd_file_is_installed_and_every_installed_file_exists():
    sources = re.findall(r'"\d{3} (\S+) /\S+"', (FIRMWARE / "install.sh").read_text())
    assert {f"systemd/{path.name}" for path in (ROOT / "systemd").iterdir()} <= set(sources)
    assert all((ROOT / source).is_file() for source in sources)


def test_the_shipped_boot_levels_are_those_of_the_default_pins(tmp_path):
    shipped = re.findall(r"(?m)^gpio=.*", (FIRMWARE / "config.txt").read_text())
    assert shipped == boot_levels(tmp_path).stdout.split()


def test_an_active_low_relay_boots_high(tmp_path):
    (tmp_path / "door.toml").write_text("[pins]\nrelay = 16\nrelay_active_high = false\n")
    assert boot_levels(tmp_path).stdout.split()[:2] == ["gpio=16=op,dh,pu", "gpio=22=op,dl,pd"]


def test_a_misspelt_pin_stops_the_installer_by_name(tmp_path):
    (tmp_path / "door.toml").write_text("[pins]\nrealy = 16\n")
    result = boot_levels(tmp_path)
    assert (result.returncode, result.stdout) == (1, "")
    assert "realy" in result.stderr
