"""The admin's commands on a large site: `python -m irisdoor.research.bench.gallery`."""

import os
import random
import resource
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
import numpy as np

from irisdoor.gallery import enrolment, groups, hours, log, people
from irisdoor.gallery import home as homes
from irisdoor.gallery.store import Gallery
from irisdoor.gallery.view import View
from irisdoor.iris import lbp
from irisdoor.iris.strip import STRIP_SHAPE, Strip

_REPEATS = 5
_YEAR_S = 360 * 86_400
_BATCH = 50_000
_DOORS = ("front", "back", "side", "roof")


def add_members(gallery: Gallery, size: int, strips_an_eye: int) -> list[str]:
    """People with two eyes each. Storage and sync treat eyes as bytes, so all have the same."""
    pixels = np.random.default_rng(0).integers(0, 256, (strips_an_eye, *STRIP_SHAPE), np.uint8)
    strips = [Strip(each, np.ones(STRIP_SHAPE, bool)) for each in pixels]
    packed, templates = [strip.to_bytes() for strip in strips], lbp.derive_templates(strips)
    with gallery.write():
        edits = [people.Edit(f"Member {n}", ["members"], consent="form") for n in range(size)]
        people.upsert(gallery, edits)
        ids = [person.id for person in people.everyone(gallery)]
        for id in ids:
            enrolment.store_eyes(gallery, id, [packed] * 2, [templates] * 2)
    return ids


def _add_visits(gallery: Gallery, ids: Sequence[str], count: int) -> None:
    """A year of visits to four doors, one in twenty refused."""
    rng, start = random.Random(0), time.time() - _YEAR_S

    def visit(number: int) -> log.Row:
        door, when = rng.randrange(len(_DOORS)), start + _YEAR_S * number / count
        event, reason = ("denied", "outside hours") if number % 20 == 0 else ("granted", "allowed")
        who = rng.choice(ids)
        return log.Row(
            f"{door:020}", number, _DOORS[door], when, event, who, reason, None, None, 0.2, 0
        )

    gallery.db.execute("PRAGMA cache_size = -200000")
    for first in range(1, count + 1, _BATCH):
        with gallery.write():
            log.insert(gallery, [visit(n) for n in range(first, min(first + _BATCH, count + 1))])


def timed_command(home: Path, command: Sequence[str]) -> tuple[float, float]:
    """Wall and CPU seconds of a whole process."""
    environment = {**os.environ, "IRISDOOR_HOME": str(home), "IRISDOOR_PASSPHRASE": "benchmark"}
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    arguments = [sys.executable, "-m", "irisdoor", *command]
    done = subprocess.run(arguments, env=environment, stdout=subprocess.DEVNULL)
    if done.returncode != 1:  # a negative answer is still an answer
        done.check_returncode()
    wall_s, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall_s, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(folder: Path, size: int, rows: int) -> Iterator[tuple[str, float, float]]:
    """What was done, and its wall and CPU seconds."""
    home, saved = folder / "home", str(folder / "backup")
    with homes.create(home, _DOORS[0]) as gallery:
        groups.set_group(gallery, "members", windows=hours.parse("daily 00:00-24:00"))
        _add_visits(gallery, add_members(gallery, size, strips_an_eye=1), rows)
        view = View(gallery)
        look_s = min(timeit.repeat(view.refresh, number=100)) / 100
        yield "the door's look for changes, each frame", look_s, look_s
    for command in (
        ["people", "list"],
        ["people", "list", "--json"],
        ["why", "Member 1"],
        ["revoke", "Member 2"],
        ["log", "--person", "Member 1"],
        ["log", "--door", "back", "--event", "denied", "--since", "7d"],
        ["log", "--event", "granted", "--since", "1d", "--csv"],
        ["log", "--event", "granted", "--last", "50"],
    ):
        yield (
            " ".join(command),
            *sorted(timed_command(home, command) for _ in range(_REPEATS))[_REPEATS // 2],
        )
    yield "erase", *timed_command(home, ["erase", "Member 3", "--yes"])
    yield "backup", *timed_command(home, ["backup", saved])
    yield "restore", *timed_command(folder / "restored", ["restore", saved])


@click.command()
@click.option("--people", "size", default=10_000, type=click.IntRange(4), show_default=True)
@click.option("--rows", default=1_000_000, type=click.IntRange(1000), show_default=True)
def main(size: int, rows: int) -> None:
    """Time each command as a whole process. The default size needs 3 GB of disk."""
    click.echo(f"{size:,} people, {rows:,} log rows")
    with tempfile.TemporaryDirectory() as folder:
        for what, wall_s, cpu_s in measure(Path(folder), size, rows):
            click.echo(f"{what:<48}{wall_s * 1000:10,.2f} ms{cpu_s * 1000:10,.2f} ms of CPU")


if __name__ == "__main__":
    main()
