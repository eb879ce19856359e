"""Four doors, with random edits, partitions, cut syncs, wrong clocks and restores.

Beside the doors runs a model that knows nothing of counters: each door has the set of acts that
it has heard of. A revocation holds there unless that set has a reinstatement that saw it.
"""

import os
import random
from contextlib import suppress
from datetime import date
from itertools import count, permutations

import pytest

from irisdoor.errors import InputError, IrisdoorError, RefusedError
from irisdoor.gallery import erasure, groups, health, hours, merge, people, status
from irisdoor.gallery.people import Edit

SEEDS = int(os.environ.get("IRISDOOR_SEEDS", "8"))
STEPS = 80
NAMES = ["Ada", "Bob", "Cy", "Dee", "Eve"]


class World:
    def __init__(self, site, rng):
        self.site, self.rng, self.numbers = site, rng, count()
        self.doors = [site.front, *(site.join(name) for name in ("back", "side", "roof"))]
        self.heard = [set() for _ in self.doors]
        self.backups = []
        self.island = {0, 1, 2, 3}

    def enrol(self, at):
        name = self.rng.choice(NAMES)
        replace = bool(people.named(self.doors[at], name))
        self.site.enrol(self.doors[at], name, self.rng.randrange(12), replace=replace)

    def edit(self, at):
        group, ends = self.rng.choice("xy"), date(2090 + self.rng.randrange(9), 1, 1)
        window = hours.Window(self.rng.randrange(8), 0, 600)
        groups.set_group(self.doors[at], group, windows=[window])
        people.upsert(self.doors[at], [Edit(self.rng.choice(NAMES), [group], ends=ends)])

    def act(self, at):
        if not (everyone := people.everyone(self.doors[at])):
            return
        id, heard = self.rng.choice(everyone).id, self.heard[at]
        acts = [status.revoke, status.reinstate, status.suspend, status.resume, erasure.erase]
        [act] = self.rng.choices(acts, [3, 3, 2, 2, 1])
        act(self.doors[at], id)
        if act in (status.reinstate, status.resume):
            undone = status.revoke if act is status.reinstate else status.suspend
            heard |= {("lifted", fact) for fact in heard if fact[:2] == (undone, id)}
        else:
            heard.add((act, id, next(self.numbers)))

    def partition(self, _):
        self.island = set(self.rng.sample(range(4), self.rng.randrange(1, 5)))

    def sync(self, at):
        to = self.rng.choice([other for other in range(4) if other != at])
        if (at in self.island) == (to in self.island):
            self.send(at, to)
            if self.rng.random() < 0.7:
                self.send(to, at)

    def send(self, at, to):
        self.site.send(self.doors[at], self.doors[to])
        self.heard[to] |= self.heard[at]

    def cut_sync(self, at):
        to = (at + 1) % 4
        message = self.site.message(self.doors[at], self.doors[to])
        with pytest.raises(IrisdoorError):
            merge.merge(self.doors[to], message[: self.rng.randrange(len(message))])

    def back_up(self, at):
        self.backups.append((self.site.backup(self.doors[at]), set(self.heard[at])))

    def restore(self, at):
        if self.backups:
            path, heard = self.rng.choice(self.backups)
            if self.rng.random() < 0.5:
                self.site.restore(path, self.doors[at].home)
                self.heard[at] |= heard
            else:
                self.doors[at] = self.site.restore(path, door=self.doors[at].door)
                self.heard[at] = set(heard)
                assert self.doors[at].awaiting_sync

    def check(self):
        gravity = {erasure.erase: "erased", status.revoke: "revoked", status.suspend: "suspended"}
        for gallery, heard in zip(self.doors, self.heard, strict=True):
            expected = {}
            for act, standing in gravity.items():
                for fact in heard:
                    if fact[0] is act and ("lifted", fact) not in heard:
                        expected.setdefault(fact[1], standing)
            assert gallery.root.standings == expected


@pytest.mark.parametrize("seed", range(SEEDS))
def test_four_doors_converge_and_nobody_revoked_returns(site, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(os, "urandom", rng.randbytes)
    monkeypatch.setattr("time.time", lambda: rng.uniform(0, 4e9))
    world = World(site, rng)
    weights = {"enrol": 3, "edit": 2, "act": 7, "sync": 7, "partition": 1, "cut_sync": 1}
    weights |= {"back_up": 1, "restore": 1}
    for step in rng.choices([*weights], [*weights.values()], k=STEPS):
        refusable = [RefusedError, InputError] if step in ("enrol", "edit", "act") else []
        with suppress(*refusable):
            getattr(world, step)(rng.randrange(4))
        world.check()
    for at, to in rng.sample([*permutations(range(4), 2)], 12):
        world.send(at, to)
    world.check()
    first = world.doors[0]
    for gallery in world.doors:
        assert gallery.scan() == first.scan()
        assert gallery.root.counters == first.root.counters
        assert health.check(gallery) == []
        rows = "SELECT origin, counter, event, person, mac FROM log ORDER BY 1, 2"
        assert site.sql(gallery, rows) == site.sql(first, rows)
