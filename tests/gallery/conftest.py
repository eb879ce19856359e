"""Homes on real SQLite, and eyes that are textures rather than pictures."""

import sqlite3
import time
from contextlib import ExitStack, closing
from functools import cache
from itertools import count

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from irisdoor.cli import main
from irisdoor.gallery import backup, changes, doors, enrolment, home, merge
from irisdoor.gallery.people import Edit
from irisdoor.gallery.store import Gallery
from irisdoor.gallery.view import View
from irisdoor.iris.lbp import encode_strip
from irisdoor.iris.strip import STRIP_SHAPE, Strip


@cache
def _strip(eye, shot=0):
    texture = np.random.default_rng(eye).normal(size=STRIP_SHAPE)
    texture += 0.2 * np.random.default_rng([eye, shot]).normal(size=STRIP_SHAPE)
    smooth = cv2.GaussianBlur(texture, (0, 0), 1.5)
    pixels = np.clip(128 + 30 * smooth / smooth.std(), 0, 255).astype(np.uint8)
    return Strip(pixels, np.ones(STRIP_SHAPE, bool))


class Site:
    """The doors of one site, and what people do at them."""

    strip = staticmethod(_strip)

    def __init__(self, folder, stack):
        self.folder, self._stack, self._numbers = folder, stack, count()
        self.front = self.keep(home.create(folder / "front", "front"))

    def keep(self, gallery):
        return self._stack.enter_context(gallery)

    def open(self, folder):
        return self.keep(Gallery(folder))

    def join(self, name, limited=False):
        invitation = home.invitation(self.front, limited)
        gallery = self.keep(home.create(self.folder / name, name, invitation))
        doors.set_door(
            self.front, gallery.replica, name=name, role="limited" if limited else "door"
        )
        self.sync(self.front, gallery)
        return gallery

    def backup(self, gallery):
        path = self.folder / f"{next(self._numbers)}.backup"
        backup.write(gallery, path, "secret")
        return path

    def restore(self, path, folder=None, **options):
        folder = folder or self.folder / f"restored-{next(self._numbers)}"
        backup.restore(folder, path, "secret", **options)
        return self.open(folder)

    @staticmethod
    def enrol(gallery, name, *eyes, replace=False, **fields):
        edit = Edit(name, **{"consent": "form 1", **fields})
        return enrolment.enrol(gallery, edit, [[_strip(eye)] for eye in eyes], replace)

    @staticmethod
    def visit(gallery, eye):
        """The log's reason when this eye comes to a door, or to a door's view."""
        view = gallery if isinstance(gallery, View) else View(gallery)
        view.refresh()
        verdict = view.matcher.visit().judge([encode_strip(_strip(eye, shot=1))])
        return view.decide(verdict.owner, time.time()).reason if verdict.owner else "nobody"

    @staticmethod
    def message(sender, receiver):
        return list(changes.changes(sender, changes.meet(sender, changes.hello(receiver))))

    def send(self, sender, receiver):
        return merge.merge(receiver, self.message(sender, receiver))

    def sync(self, one, other):
        self.send(one, other)
        self.send(other, one)

    @staticmethod
    def sql(gallery, statement, *values):
        """Reach into the file as another program would."""
        with closing(sqlite3.connect(gallery.path, isolation_level=None)) as db:
            return db.execute(statement, values).fetchall()

    def flip(self, gallery, table, where="1"):
        for rowid, sealed in self.sql(gallery, f"SELECT rowid, sealed FROM {table} WHERE {where}"):
            flipped = sealed[:20] + bytes([sealed[20] ^ 1]) + sealed[21:]
            self.sql(gallery, f"UPDATE {table} SET sealed = ? WHERE rowid = ?", flipped, rowid)

    def dump(self, gallery):
        tables = ("root", "records", "strips", "templates", "log", "log_counters")
        return [self.sql(gallery, f"SELECT * FROM {table}") for table in tables]


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setitem(backup._SCRYPT, "n", 16)
    with ExitStack() as stack:
        yield Site(tmp_path, stack)


@pytest.fixture
def front(site):
    return site.front


@pytest.fixture
def run(front):
    """Run a command in the front door's home, and check its exit status."""

    def invoke(*arguments, status=0, input=None):
        env = {"IRISDOOR_HOME": str(front.home), "IRISDOOR_PASSPHRASE": "secret"}
        result = CliRunner().invoke(
            main, [*map(str, arguments)], input, env, catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        return result

    return invoke
