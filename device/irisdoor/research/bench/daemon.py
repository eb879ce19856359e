"""The daemon's start, idling and memory: `python -m irisdoor.research.bench.daemon`.

Its three real processes run on mock pins. A stand-in camera gives frames of the reference
camera's sizes, so the cost of libcamera and of its buffers is not counted. The daemon is started
from this file, which therefore imports nothing heavy at its top.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import click
from msgspec.structs import replace

from irisdoor.config import load
from irisdoor.config.liveness import NO_LIVENESS
from irisdoor.door import client
from irisdoor.errors import HardwareError
from irisdoor.research.bench.timing import Row

_COMMAND = (sys.executable, "-m", "irisdoor.research.bench.daemon")
_WORKER = (sys.executable, "-m", "irisdoor.research.bench.porch")
_TIMEOUT_S = 600
_EVERY_INPUT = "[pins]\nexit_button = 5\nstart_button = 6\ndoor_contact = 13\ntamper = 16\n"
_MAPPING = re.compile(
    r"^\w+-\w+ \S+ (\w+) \S+ (\d+).*?^Rss: +(\d+).*?^Anonymous: +(\d+)", re.M | re.S
)


def _populate(home: Path, size: int) -> None:
    """People with two eyes each, and the pictures of one of them for the porch."""
    import numpy as np

    from irisdoor.gallery import enrolment, people
    from irisdoor.gallery.home import create
    from irisdoor.hardware.camera import Frame, shrink
    from irisdoor.iris.pipeline import find_eyes
    from irisdoor.research.bench.gallery import add_members
    from irisdoor.simulate.faces import render_face

    face = render_face((1, 2)).image
    with create(home, "bench") as gallery:
        add_members(gallery, size - 1, strips_an_eye=1)
        strips = [[eye.strip] for eye in find_eyes(face)]
        enrolment.enrol(gallery, people.Edit("Ada", consent="form"), strips)
    (home / "door.toml").write_text(_EVERY_INPUT)
    np.save(home / "face.npy", face)
    np.save(home / "next.npy", shrink(Frame(face, 0.0, 0.0, 0.0)).image)


def _family(pid: int) -> list[Path]:
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return [Path(f"/proc/{each}") for each in (pid, *children)]


def _cpu_s(pid: int) -> float:
    stats = [(each / "stat").read_text().rpartition(")")[2].split() for each in _family(pid)]
    return sum(int(stat[11]) + int(stat[12]) for stat in stats) / os.sysconf("SC_CLK_TCK")


def _resident_mb(pid: int, field: str) -> float:
    lines = (line for each in _family(pid) for line in (each / "status").read_text().splitlines())
    return sum(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e6


def _footprint_mb(pid: int) -> int:
    """Resident memory, with the pages of a library that the processes share counted once."""
    private_kb, shared_kb = 0, dict[tuple[str, str], int]()
    for process in _family(pid):
        mappings = _MAPPING.findall((process / "smaps").read_text())
        for offset, inode, resident_kb, anonymous_kb in mappings:
            private_kb += int(anonymous_kb)
            of_file_kb = int(resident_kb) - int(anonymous_kb)
            shared_kb[inode, offset] = max(shared_kb.get((inode, offset), 0), of_file_kb)
    return round((private_kb + sum(shared_kb.values())) * 1024 / 1e6)


def _wait(daemon: subprocess.Popen[bytes], done: Callable[[], object]) -> None:
    deadline_s = time.monotonic() + _TIMEOUT_S
    while not done():
        if daemon.poll() is not None or time.monotonic() > deadline_s:
            raise HardwareError("the daemon under test has failed")
        time.sleep(0.05)


def measure(home: Path, size: int, idle_s: float) -> list[Row]:
    """Make a home of this many people, start its daemon, let it idle, then let one member in."""
    _populate(home, size)
    began_s = time.monotonic()
    with subprocess.Popen([*_COMMAND, "--serve", home]) as daemon:
        try:
            _wait(daemon, lambda: (client.status(home) or {}).get("camera") == "watching")
            ready_s, ready_cpu_s = time.monotonic() - began_s, _cpu_s(daemon.pid)
            time.sleep(2)
            before_s = _cpu_s(daemon.pid)
            time.sleep(idle_s)
            idle_percent = 100 * (_cpu_s(daemon.pid) - before_s) / idle_s
            (home / "next.npy").rename(home / "glance.npy")
            _wait(daemon, lambda: (client.status(home) or {}).get("unlocked"))
            time.sleep(2)
            memory_mb = _footprint_mb(daemon.pid)
            surge_mb = _resident_mb(daemon.pid, "VmHWM") - _resident_mb(daemon.pid, "VmRSS")
        finally:
            daemon.terminate()
    people = f"{size:,} people"
    return [
        Row(f"daemon ready, {people}", ready_s, "s", 3),
        Row(f"daemon ready, CPU time, {people}", ready_cpu_s, "s"),
        Row(f"daemon idle, {people}", idle_percent, "%", 3),
        Row(f"daemon memory, {people}", memory_mb, "MB", 250 if size <= 300 else 500),
        Row(f"daemon memory at its peak, {people}", memory_mb + surge_mb, "MB"),
    ]


@click.command()
@click.option("--people", "sizes", type=click.IntRange(1), multiple=True, default=(300, 10_000))
@click.option("--idle-seconds", type=click.FloatRange(1), default=30.0)
@click.option("--serve", type=Path, help="Only run this home's daemon, before an empty porch.")
def main(sizes: tuple[int, ...], idle_seconds: float, serve: Path | None) -> None:
    """Measure the daemon with galleries of these sizes."""
    if serve:
        from irisdoor.door import daemon

        config = replace(load(serve), liveness=NO_LIVENESS)
        daemon.serve(serve, config, mock_gpio=True, worker=[*_WORKER, str(serve)])
    else:
        for size in sizes:
            with tempfile.TemporaryDirectory() as folder:
                for row in measure(Path(folder), size, idle_seconds):
                    click.echo(f"{row.name:<44}{row.value:8.1f} {row.unit}")


if __name__ == "__main__":
    main()
