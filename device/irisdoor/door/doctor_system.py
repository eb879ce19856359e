"""The doctor's checks of the machine: disk, power, and what holds the pins when nothing runs."""

import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from irisdoor.config.door import Pins
from irisdoor.door.doctor_finding import Finding, Grade
from irisdoor.gallery.database import free_bytes
from irisdoor.hardware.boot import boot_levels

FIRMWARE = Path("/boot/firmware")
SYSFS = Path("/sys")
# An upgrade holds two releases side by side, and the log needs a few megabytes a year.
LOW_DISK_MB, FULL_DISK_MB = 1000, 20
# Bits of the firmware's get_throttled. Each is repeated 16 places up, for "since boot".
UNDER_VOLTAGE, THROTTLED, SINCE_BOOT = 0x1, 0xE, 16

_REINSTALL = "Run `sudo firmware_config/install.sh`, and reboot."
_SUPPLY = "Use the Pi's official supply, and give the lock a supply of its own."


def disk(home: Path) -> Finding:
    """Room and permission to write the log."""
    if not home.is_dir():
        return Finding("disk", Grade.SKIPPED, f"there is no {home}")
    if not os.access(home, os.W_OK):
        fix = "Run this as the folder's owner. A card that has turned read-only must be replaced."
        return Finding("disk", Grade.FAILED, f"{home} cannot be written", fix)
    free_mb = free_bytes(home) // 10**6
    detail = f"{free_mb:,} MB free"
    if free_mb >= LOW_DISK_MB:
        return Finding("disk", Grade.OK, detail)
    fix = "Make room, for example with `sudo apt clean` and `sudo journalctl --vacuum-size=50M`."
    return Finding("disk", Grade.FAILED if free_mb < FULL_DISK_MB else Grade.WARNING, detail, fix)


def power() -> Finding:
    """Under-voltage and overheating, as the Pi's firmware has seen them."""
    try:
        answer = subprocess.check_output(
            ["vcgencmd", "get_throttled"], stderr=subprocess.DEVNULL, text=True, timeout=5
        )
        flags = int(answer.partition("=")[2], 16)
    except (OSError, subprocess.SubprocessError, ValueError):
        return Finding("power", Grade.SKIPPED, "no answer from `vcgencmd`, which every Pi has")
    if flags & UNDER_VOLTAGE:
        return Finding("power", Grade.FAILED, "under-voltage now", _SUPPLY)
    if flags >> SINCE_BOOT & UNDER_VOLTAGE:
        return Finding("power", Grade.WARNING, "under-voltage since boot", _SUPPLY)
    if (flags | flags >> SINCE_BOOT) & THROTTLED:
        fix = "Fit a heat sink, and ventilate the case."
        return Finding("power", Grade.WARNING, "the processor has slowed down from heat", fix)
    return Finding("power", Grade.OK, "no under-voltage or overheating since boot")


def fail_safes(pins: Pins) -> Iterator[Finding]:
    """What switches the outputs off at boot, after a kill, and when the kernel freezes."""
    persist = [_read(p) for p in SYSFS.glob("module/pinctrl_*/parameters/persist_gpio_outputs")]
    if not persist and not (FIRMWARE / "config.txt").exists():
        yield Finding("fail-safes", Grade.SKIPPED, "this is not a Raspberry Pi")
        return
    if "N" in persist:
        yield Finding("strict_gpiod", Grade.OK, "a dead process's outputs are released")
    elif persist:
        detail = "off, so a relay stays on after its process dies"
        yield Finding("strict_gpiod", Grade.FAILED, detail, _REINSTALL)
    else:
        fix = "Run `sudo apt full-upgrade`, and reboot."
        yield Finding("strict_gpiod", Grade.WARNING, "this kernel does not report it", fix)
    yield _boot_levels(pins)
    if _read(SYSFS / "class/watchdog/watchdog0/state") == "active":
        yield Finding("watchdog", Grade.OK, "the hardware watchdog is running")
    else:
        yield Finding("watchdog", Grade.WARNING, "nothing would reboot a frozen Pi", _REINSTALL)


def _boot_levels(pins: Pins) -> Finding:
    text = _read(FIRMWARE / "config.txt")
    if re.search(r"(?m)^include irisdoor\.txt", text):
        text += "\n" + _read(FIRMWARE / "irisdoor.txt")
    lines = {line.strip() for line in text.splitlines()}
    if missing := [line for line in boot_levels(pins) if line not in lines]:
        detail = f"config.txt does not match [pins]: it lacks {' and '.join(missing)}"
        return Finding("boot levels", Grade.FAILED, detail, _REINSTALL)
    return Finding("boot levels", Grade.OK, "every output boots at its off level")


def _read(path: Path) -> str:
    """The text of a system file; none if this machine lacks it."""
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return ""
