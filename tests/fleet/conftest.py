"""Homes of one site, reached through a script in place of ssh or through real sshds."""

import os
import shlex
import sysconfig

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from irisdoor.cli import main
from irisdoor.gallery import enrolment, people
from irisdoor.gallery import home as homes
from irisdoor.gallery.store import Gallery
from irisdoor.iris.strip import STRIP_SHAPE, Strip
from irisdoor.research.bench.loopback import SSHD, Network

# As ssh does: pass over the options, take the host, and give the rest to a shell.
FAKE_SSH = """
while [ "${1#-}" != "$1" ]; do shift; done
export IRISDOOR_HOME="$HOMES/${1#*@}"; shift
if [ -e "$IRISDOOR_HOME.down" ]; then echo "ssh: No route to host" >&2; exit 255; fi
exec sh -c "$*"
"""


class Home:
    """A home, and what tests do with one."""

    def __init__(self, path, environment=None):
        self.path, self.environment = path, environment

    def open(self):
        return Gallery(self.path)

    def run(self, *arguments):
        arguments = ["--home", str(self.path), *map(str, arguments)]
        return CliRunner().invoke(main, arguments, env=self.environment, catch_exceptions=False)

    def ok(self, *arguments):
        result = self.run(*arguments)
        assert result.exit_code == 0, result.output
        return result.output

    def fails(self, *arguments):
        result = self.run(*arguments)
        assert result.exit_code == 1, result.output
        return result.output

    def enrol(self, name):
        noise = np.random.default_rng(list(name.encode())).integers(0, 256, STRIP_SHAPE, np.uint8)
        strip = Strip(cv2.blur(noise, (3, 3)), np.ones(STRIP_SHAPE, bool))
        with self.open() as gallery:
            return enrolment.enrol(gallery, people.Edit(name, consent="form 1"), [[strip]]).id

    def people(self):
        with self.open() as gallery:
            return {person.name: person.status for person in people.everyone(gallery)}

    def state(self):
        with self.open() as gallery:
            (rows,) = gallery.db.execute("SELECT count(*) FROM log").fetchone()
            return gallery.root.hashes, gallery.root.counters, rows


class Site:
    """Homes named after their doors, in one folder."""

    def __init__(self, folder):
        self.folder = folder
        self.front = self.found("front")

    def home(self, name):
        return Home(self.folder / name)

    def found(self, name):
        homes.create(self.folder / name, name).close()
        return self.home(name)

    def add(self, name):
        with self.front.open() as front:
            homes.create(self.folder / name, name, homes.invitation(front)).close()
        return self.home(name)

    def unplug(self, name):
        (self.folder / f"{name}.down").touch()

    def plug(self, name):
        (self.folder / f"{name}.down").unlink()


@pytest.fixture(autouse=True)
def own_user_folder(tmp_path, monkeypatch):
    """No test can reach the real ~/.ssh, or the real ssh with its real settings."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("IRISDOOR_SSH", "false")
    monkeypatch.setenv("IRISDOOR_PASSPHRASE", "correct horse battery")


@pytest.fixture
def site(tmp_path, monkeypatch):
    script = tmp_path / "fake ssh"
    script.write_text(FAKE_SSH)
    monkeypatch.setenv("IRISDOOR_SSH", f"sh {shlex.quote(str(script))}")
    monkeypatch.setenv("HOMES", str(tmp_path))
    monkeypatch.setenv("PATH", f"{sysconfig.get_path('scripts')}:{os.environ['PATH']}")
    return Site(tmp_path)


@pytest.fixture
def network(tmp_path):
    if not SSHD:
        pytest.skip("needs sshd: apt install openssh-server")
    with Network(tmp_path / "net") as network:
        yield network


@pytest.fixture
def machine(network):
    """Start a machine, and give its home."""

    def start(name):
        started = network.add(name)
        home = Home(started.home, started.environment)
        home.machine = started
        return home

    return start
