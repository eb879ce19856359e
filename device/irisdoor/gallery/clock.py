"""Can the time of day be believed? A Pi has no clock battery, and any clock can be set wrongly."""

import sys
import time
from functools import cache
from pathlib import Path

import msgspec

from irisdoor.gallery.store import Gallery

EARLIEST = 1_767_225_600  # 2026-01-01: before any release
SLACK_S = 300  # a smaller step is a correction, not a jump
SETTLE_S = 24 * 3600  # time for an admin to notice a jump before it erases anything
LONG_OFF_S = 7 * 24 * 3600  # a longer gap between boots is treated as a jump

_SYNCHRONISED = Path("/run/systemd/timesync/synchronized")  # touched at each answer from NTP
_NOTE = "clock"


class Reading(msgspec.Struct, frozen=True):
    """What the system says now."""

    now: float
    boot: str
    uptime_s: float
    synchronised: float | None  # when NTP last answered in this boot
    battery: bool


class Memory(msgspec.Struct, frozen=True):
    """The last reading that was believed."""

    now: float
    boot: str
    uptime_s: float
    jumped: float = 0.0  # when the time last jumped


class Clock(msgspec.Struct, frozen=True):
    """The time, and what may rest on it."""

    now: float
    doubt: str | None  # why it cannot be believed
    memory: Memory | None = None  # what to remember, if it can

    @property
    def settled(self) -> bool:
        """May things be deleted for their age?"""
        return self.memory is not None and self.now - self.memory.jumped >= SETTLE_S


def assess(reading: Reading, last: Memory | None) -> Clock:
    """Judge a reading against the last one that was believed."""
    now = reading.now
    if now < EARLIEST:
        return Clock(now, "the clock has not been set")
    same_boot = last is not None and last.boot == reading.boot
    if last is None:
        jump = back = False
    elif same_boot:
        jump = back = abs(now - last.now - (reading.uptime_s - last.uptime_s)) > SLACK_S
    else:
        back = now < last.now - SLACK_S
        jump = back or now > last.now + LONG_OFF_S
    if back:
        # Only an answer from NTP since the jump vouches for the new time.
        if reading.synchronised is None or abs(now - reading.synchronised) > SLACK_S:
            return Clock(now, "the clock has jumped")
    elif not (same_boot or reading.battery or reading.synchronised is not None):
        return Clock(now, "the network has not set the clock since boot")
    jumped = now if jump or last is None else last.jumped
    return Clock(now, None, Memory(now, reading.boot, reading.uptime_s, jumped))


def check(gallery: Gallery) -> Clock:
    """Judge the system's clock. This writes nothing."""
    return assess(_read(gallery.config.site.clock), _recall(gallery))


def remember(gallery: Gallery, clock: Clock, *, every_s: float = 0) -> None:
    """Keep a believed time, if the one that is kept is of another boot or that much older."""
    last, memory = _recall(gallery), clock.memory
    if memory and (
        last is None
        or (last.boot, last.jumped) != (memory.boot, memory.jumped)
        or memory.now - last.now >= every_s
    ):
        gallery.set_note(_NOTE, msgspec.to_builtins(memory))


def confirm(gallery: Gallery) -> None:
    """Believe the clock as it is now, on an admin's word."""
    reading = _read(gallery.config.site.clock)
    memory = Memory(reading.now, reading.boot, reading.uptime_s, jumped=reading.now)
    remember(gallery, Clock(reading.now, None, memory))


def _recall(gallery: Gallery) -> Memory | None:
    try:
        return msgspec.convert(gallery.note(_NOTE), Memory)
    except msgspec.ValidationError:
        return None


def _read(kind: str) -> Reading:
    try:
        synchronised = _SYNCHRONISED.stat().st_mtime
    except OSError:
        synchronised = None
    battery = kind == "battery" or (
        kind == "auto" and b"Raspberry Pi" not in _system_file("/proc/device-tree/model")
    )
    # Both go on counting while a laptop sleeps.
    ticks = time.CLOCK_BOOTTIME if sys.platform == "linux" else time.CLOCK_MONOTONIC
    boot = _system_file("/proc/sys/kernel/random/boot_id").decode().strip()
    return Reading(time.time(), boot, time.clock_gettime(ticks), synchronised, battery)


@cache
def _system_file(path: str) -> bytes:
    return Path(path).read_bytes() if Path(path).exists() else b""
