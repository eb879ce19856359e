"""A command is killed on entering a system call that writes. strace delivers the signal.

By default that is a sample of the calls; with IRISDOOR_EVERY_WRITE=1 it is every one.
"""

import os
import resource
import shutil
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest

from irisdoor.errors import StorageError
from irisdoor.gallery import audit, backup, erasure, health, people, status
from irisdoor.gallery.people import Edit
from irisdoor.gallery.store import Gallery

WRITES = "/^(pwrite64|write|f(data)?sync|ftruncate|(rename|unlink|mkdir)(at2?)?)$"
SAMPLE = 10**6 if os.environ.get("IRISDOOR_EVERY_WRITE") else 4  # of each kind of call


def in_child(action, before=lambda pid: None):
    """Run the action in a fork, and give its exit status."""
    wait, go = os.pipe()
    if (pid := os.fork()) == 0:
        try:
            os.read(wait, 1)
            action()
            os._exit(0)
        except StorageError:
            os._exit(2)
        finally:
            os._exit(1)
    try:
        before(pid)
    finally:
        os.write(go, b"x")
        os.close(go), os.close(wait)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def traced(action, *options):
    tracers = []

    def attach(pid):
        command = ["strace", "-p", str(pid), *options]
        tracers.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        if "attached" not in (said := tracers[0].stderr.readline()):
            pytest.skip(f"strace cannot attach here: {said}")
        while "State:\tS" not in Path(f"/proc/{pid}/status").read_text():
            time.sleep(0.001)

    return in_child(action, attach), tracers[0].communicate()[1]


def state(home):
    if not (home / "gallery.db").exists():
        return None
    with Gallery(home) as gallery:
        assert health.check(gallery) == []
        return (
            [(p.name, p.status, p.eyes, p.groups) for p in people.everyone(gallery)],
            gallery.db.execute("SELECT count(*) FROM strips").fetchone(),
            sorted((e.event, e.person or "") for e in audit.read(gallery, audit.Query())),
        )


@pytest.fixture(params=["enrol", "import", "revoke", "erase", "restore live", "restore fresh"])
def command(request, site, front, tmp_path):
    """A home, a way to put it back as it was, and an act on it."""
    site.enrol(front, "Ada", 1)
    back = site.join("back")
    site.enrol(back, "Bob", 2)
    erasure.erase(back, "Ada")
    saved, home = site.backup(back), tmp_path / "victim"
    front.close()

    def reset():
        shutil.rmtree(home, ignore_errors=True)
        if request.param != "restore fresh":
            shutil.copytree(front.home, home, ignore=shutil.ignore_patterns("*.reserve"))

    def act():
        if request.param.startswith("restore"):
            backup.restore(home, saved, "secret")
            return
        with Gallery(home) as gallery:
            {
                "enrol": lambda: site.enrol(gallery, "Cy", 3, 4),
                "import": lambda: people.upsert(gallery, [Edit(n, ["x"]) for n in ("Ada", "Dee")]),
                "revoke": lambda: status.revoke(gallery, "Ada"),
                "erase": lambda: erasure.erase(gallery, "Ada"),
            }[request.param]()

    reset()
    old = state(home)
    act()
    return home, reset, act, old, state(home)


@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_kill_at_any_write_leaves_the_old_state_or_the_new(command):
    home, reset, act, old, new = command
    reset()
    _, calls = traced(act, "-e", f"trace={WRITES}")
    counts = Counter(line.partition("(")[0] for line in calls.splitlines() if "(" in line)
    outcomes = Counter()
    for call, total in counts.items():
        for number in range(total, 0, -max(1, -(-total // SAMPLE))):
            reset()
            kill = f"inject={call}:signal=KILL:when={number}"
            assert traced(act, "-o", os.devnull, "-e", f"trace={call}", "-e", kill)[0] == -9
            found = state(home)
            assert found in (old, new), (call, number)
            outcomes[found == new] += 1
            if found == old:
                act()
                assert state(home) == new
    print(f"{outcomes[False]} kills left the old state, and {outcomes[True]} the new")
    assert outcomes[False] and outcomes[True]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_command_that_runs_out_of_room_says_so_and_changes_nothing(command):
    home, reset, act, old, new = command

    def cramped(limit):
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
        act()

    outcomes = []
    for limit in (0, 33_000, 60_000, 100_000, 150_000, 10**7):
        reset()
        outcomes.append(in_child(lambda limit=limit: cramped(limit)))
        assert (outcomes[-1], state(home)) in ((2, old), (0, new)), limit
    assert (outcomes[0], outcomes[-1]) == (2, 0)
