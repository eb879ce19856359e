"""Sync over real SSH, each command a whole process: `python -m irisdoor.research.bench.sync`."""

import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import click

from irisdoor.door import client
from irisdoor.errors import RefusedError
from irisdoor.fleet import keys
from irisdoor.gallery import home as homes
from irisdoor.gallery import people
from irisdoor.gallery.store import Gallery
from irisdoor.gallery.view import View
from irisdoor.iris.selection import FRAMES_AN_EYE
from irisdoor.research.bench.gallery import add_members
from irisdoor.research.bench.loopback import Machine, Network

_FRAME_S = 1 / 14  # The reference camera's: a door looks at its gallery once a frame.
_REPEATS = 5
_START_TIMEOUT_S = 600


class Figure(NamedTuple):
    """One measurement."""

    what: str
    value: float
    unit: str
    target: float | None = None
    # Of the whole command and all its other ends. Unlike the wall time, load hardly changes it.
    cpu_s: float | None = None


def two_doors(network: Network, size: int, strips_an_eye: int) -> Iterator[Figure]:
    """A first sync, syncs with nothing new, and revocations, between two joined doors."""
    front, back = network.add(f"front{size}"), network.add(f"back{size}")
    homes.create(front.home, "front").close()
    _run(front, "join", f"back{size}.test", "--door", "back", "--my-address", front.address)
    back.forget_admin()
    with Gallery(front.home) as gallery:
        ids = add_members(gallery, size, strips_an_eye)
    before_s = network.cpu_s()
    first_s, moved = _measured_sync(front)
    what = f"First sync, {size:,} people, {moved / 1e6:,.0f} MB"
    yield Figure(what, first_s, "s", 10 if size <= 300 else None, network.cpu_s() - before_s)
    with _daemon(back.home):
        yield from _in_service(network, front, back, ids)


def _in_service(
    network: Network, front: Machine, back: Machine, ids: Sequence[str]
) -> Iterator[Figure]:
    size, before_s = len(ids), network.cpu_s()
    idle_s = statistics.median(_run(front, "sync") for _ in range(_REPEATS))
    cpu_s = (network.cpu_s() - before_s) / _REPEATS
    yield Figure(f"Nothing new, {size:,} people", idle_s, "s", 1, cpu_s)
    yield Figure(f"Nothing new, {size:,} people, traffic", _measured_sync(front)[1] / 1e3, "kB", 10)
    with Gallery(back.home) as gallery:
        view, before_s = View(gallery), network.cpu_s()
        worst_s = max(_revocation_s(front, view, id) for id in ids[:_REPEATS])
    cpu_s = (network.cpu_s() - before_s) / _REPEATS
    yield Figure(f"Revocation in force, {size:,} people, worst", worst_s, "s", 2, cpu_s)


def many_doors(network: Network, count: int) -> Iterator[Figure]:
    """One door revokes, and waits for all the others."""
    front, others = network.add("hub"), [network.add(f"door{n}") for n in range(1, count)]
    with homes.create(front.home, "hub") as gallery:
        people.upsert(gallery, [people.Edit(f"Member {n}") for n in range(300)])
        keys.publish(gallery, gallery.replica, keys.own_link(gallery), front.address)
        # As `join` does, but for its push to every door, which would make setting up quadratic.
        for machine in others:
            with homes.create(machine.home, machine.folder.name, homes.invitation(gallery)) as new:
                keys.publish(new, new.replica, keys.own_link(new), machine.address)
    _run(front, "sync", *(f"{machine.folder.name}.test" for machine in others))
    for machine in others:
        machine.forget_admin()
    before_s = network.cpu_s()
    all_s = _run(front, "revoke", "Member 0")
    yield Figure(f"{count} doors confirm a revocation", all_s, "s", 30, network.cpu_s() - before_s)
    _run(front, "sync", others[0].folder.name)
    kilobytes = _measured_sync(front, others[0].folder.name)[1] / 1e3
    yield Figure(f"Nothing new, one pair among {count} doors, traffic", kilobytes, "kB")


@contextmanager
def _daemon(home: Path) -> Iterator[None]:
    """The real daemon, on mock pins and before an empty porch."""
    command = [sys.executable, "-m", "irisdoor.research.bench.daemon", "--serve", str(home)]
    with subprocess.Popen(command) as daemon:
        try:
            deadline = time.monotonic() + _START_TIMEOUT_S
            while (client.status(home) or {}).get("camera") != "watching":
                if daemon.poll() is not None or time.monotonic() > deadline:
                    raise RefusedError("the daemon did not start")
                time.sleep(0.2)
            yield
        finally:
            daemon.terminate()


def _revocation_s(admin: Machine, view: View, id: str) -> float:
    """From starting `revoke` at one door to the first frame at which the other refuses.

    Nobody stands at the daemon, so the call by which it decides is made here, on its gallery.
    """
    if not view.decide(id, time.time()).granted:
        raise RefusedError("the member was refused before the revocation")
    with ThreadPoolExecutor(1) as pool:
        start = time.perf_counter()
        command = pool.submit(_run, admin, "revoke", view.people[id].name)
        while view.decide(id, time.time()).granted and not (command.done() and command.exception()):
            time.sleep(_FRAME_S)
        elapsed_s = time.perf_counter() - start
        command.result()
    return elapsed_s


def _run(machine: Machine, *arguments: str) -> float:
    start = time.perf_counter()
    done = machine.run(*arguments)
    if done.returncode:
        raise RefusedError(f"irisdoor {arguments[0]} failed: {done.stdout}{done.stderr}")
    return time.perf_counter() - start


def _measured_sync(machine: Machine, *places: str) -> tuple[float, int]:
    """Seconds, and bytes both ways as ssh counts them: with the key exchange and the login."""
    log, usual = machine.folder / "ssh.log", machine.environment["IRISDOOR_SSH"]
    log.write_text("")
    machine.environment["IRISDOOR_SSH"] = f"{usual} -oLogLevel=VERBOSE -E {shlex.quote(str(log))}"
    elapsed_s = _run(machine, "sync", *places)
    machine.environment["IRISDOOR_SSH"] = usual
    [counts] = re.findall(r"Transferred: sent (\d+), received (\d+)", log.read_text())
    return elapsed_s, sum(map(int, counts))


@click.command()
@click.option("--people", "small", default=300, show_default=True, help="The usual gallery.")
@click.option("--large", default=10_000, show_default=True, help="A large one, one strip an eye.")
@click.option("--doors", default=50, show_default=True, type=click.IntRange(2))
def main(small: int, large: int, doors: int) -> None:
    """Time sync between doors that each have an sshd on loopback. It needs 2 GB of disk."""
    with tempfile.TemporaryDirectory() as folder, Network(Path(folder)) as network:
        for figures in (
            two_doors(network, small, FRAMES_AN_EYE),
            two_doors(network, large, 1),
            many_doors(network, doors),
        ):
            for what, value, unit, target, cpu_s in figures:
                goal = f"  (target {target:g})" if target else ""
                cost = f"  {cpu_s:.2f} s of CPU" if cpu_s else ""
                click.echo(f"{what:<48}{value:7.2f} {unit}{goal}{cost}")


if __name__ == "__main__":
    main()
