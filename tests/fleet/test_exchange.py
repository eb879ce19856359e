"""One exchange between two threads, through a relay that can cut or damage it."""

import shutil
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from irisdoor.errors import IrisdoorError
from irisdoor.fleet import exchange as module
from irisdoor.fleet.exchange import exchange
from irisdoor.fleet.wire import Wire
from irisdoor.gallery import changes, doors, erasure, people, status
from irisdoor.gallery import home as homes
from irisdoor.gallery.store import Gallery


def relay(source, sink, cut=None, flip=None):
    moved = 0
    with suppress(OSError):
        while moved != cut and (data := bytearray(source.recv(cut - moved if cut else 65536))):
            if flip is not None and moved <= flip < moved + len(data):
                data[flip - moved] ^= 1
            moved += len(data)
            sink.sendall(data)
    with suppress(OSError):
        source.shutdown(socket.SHUT_RD)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)
    return moved


def end(home, connection, calling, expected=None):
    with connection, home.open() as gallery:
        wire = Wire(connection.fileno(), connection.fileno(), timeout_s=30)
        try:
            wire.greet()
            with wire.explaining():
                return exchange(gallery, wire, calling=calling, expected=expected)
        except IrisdoorError as error:
            return error


def talk(caller, callee, out=None, back=None, expected=None):
    """Each end's result or error, and the bytes that went out and came back."""
    (near, near_relay), (far, far_relay) = socket.socketpair(), socket.socketpair()
    with near_relay, far_relay, ThreadPoolExecutor(4) as pool:
        jobs = [
            pool.submit(end, caller, near, True),
            pool.submit(end, callee, far, False, expected),
            pool.submit(relay, near_relay, far_relay, **(out or {})),
            pool.submit(relay, far_relay, near_relay, **(back or {})),
        ]
        return [job.result() for job in jobs]


@pytest.fixture
def gate(site):
    """A limited door that has Ada and Bo."""
    site.front.enrol("Ada")
    site.front.enrol("Bo")
    with site.front.open() as front:
        invitation = homes.invitation(front, limited=True)
        with homes.create(site.folder / "gate", "gate", invitation) as gallery:
            doors.set_door(front, gallery.replica, name="gate", role="limited")
    talk(site.front, site.home("gate"))
    return site.home("gate")


@pytest.mark.parametrize("direction", ["out", "back"])
def test_a_cut_at_any_point_leaves_each_end_old_or_new(site, direction):
    originals = site.front, site.add("back")
    for home in originals:
        for number in range(3):
            home.enrol(f"{home.path.name} {number}")

    def copies(label):
        paths = (shutil.copytree(h.path, site.folder / label / h.path.name) for h in originals)
        return [site.home(path) for path in paths]

    whole = copies("whole")
    size = talk(*whole)[2 if direction == "out" else 3]
    seen = set()
    last = size - 16  # compression makes the size vary by a few bytes from run to run
    for cut in [0, 20, 60, 300, *range(600, last, size // 6), last]:
        pair = copies(str(cut))
        results = talk(*pair, **{direction: {"cut": cut}})
        assert any(isinstance(result, IrisdoorError) for result in results)
        for home, original in zip(pair, originals, strict=True):
            assert home.state() in (original.state(), whole[0].state())
            seen.add(len(home.people()))
        talk(*pair)
        assert pair[0].state() == pair[1].state() == whole[0].state()
    assert seen == {3, 6}


def test_a_flipped_bit_changes_nothing(site):
    front, back = site.front, site.add("back")
    front.enrol("Ada")
    before = front.state(), back.state()
    for error in talk(front, back, out={"flip": 10_000})[:2]:
        assert "damaged on the way" in str(error)
    assert (front.state(), back.state()) == before


def test_a_sync_with_nothing_new_is_small_however_large_the_gallery(site):
    front, back = site.front, site.add("back")
    with front.open() as gallery:
        people.upsert(gallery, [people.Edit(f"Member {number}") for number in range(300)])
    talk(front, back)
    assert sum(talk(front, back)[2:]) < 2000


def test_a_limited_door_sends_suspensions_that_can_be_undone(site, gate):
    assert "limited" in gate.fails("revoke", "Ada")
    with gate.open() as gallery:
        status.suspend(gallery, "Ada")
    talk(gate, site.front)
    assert site.front.people()["Ada"] == "suspended"
    assert '"door": "gate"' in site.front.ok("log", "--json")
    assert '"door": "front"' not in gate.ok("log", "--json")
    with site.front.open() as gallery:
        status.resume(gallery, "Ada")
    talk(site.front, gate)
    assert gate.people() == {"Ada": "active", "Bo": "active"}


@pytest.mark.parametrize("gate_calls", [True, False])
def test_a_limited_door_can_neither_add_nor_destroy(site, gate, monkeypatch, gate_calls):
    with monkeypatch.context() as patch:
        patch.setattr(Gallery, "limited", False)
        gate.enrol("Mallory")
        with gate.open() as gallery:
            status.revoke(gallery, "Ada")
            erasure.erase(gallery, "Bo")
            doors.set_door(gallery, gallery.replica, role="door")
        done = talk(gate, site.front)[1] if gate_calls else talk(site.front, gate)[0]
    assert done.received.refused >= 4
    assert site.front.people() == {"Ada": "active", "Bo": "active"}


def test_a_recorded_hello_does_not_pass_for_its_door(site, gate, monkeypatch):
    back, real_hello = site.add("back"), changes.hello
    with back.open() as gallery:
        recorded = changes.hello(gallery)
    monkeypatch.setattr(changes, "hello", lambda g: recorded if g.door == "gate" else real_hello(g))
    assert "cannot prove that it is back" in str(talk(site.front, gate)[0])


def test_a_key_works_for_its_own_door_only(site, gate):
    with gate.open() as gallery:
        expected = gallery.replica
    assert "not the door" in str(talk(site.add("back"), site.front, expected=expected)[0])


def test_a_limited_door_cannot_fill_the_disk_in_one_go(site, gate, monkeypatch):
    monkeypatch.setattr(module, "MAX_FROM_LIMITED_BYTES", 100)
    assert "too large" in str(talk(gate, site.front)[1])


def test_a_retired_door_learns_that_and_nothing_else(site):
    front, back = site.front, site.add("back")
    talk(front, back)
    back.enrol("Mallory")
    with front.open() as gallery, back.open() as retired:
        doors.retire(gallery, retired.replica)
    front.enrol("Ada")
    assert all("retired" in str(error) for error in talk(back, front)[:2])
    assert (front.people(), back.people()) == ({"Ada": "active"}, {"Mallory": "active"})
    assert "this one, retired" in back.ok("doors", "list")


def test_a_limited_door_cannot_retire_another(site, gate, monkeypatch):
    with monkeypatch.context() as patch, gate.open() as gallery, site.front.open() as front:
        patch.setattr(Gallery, "limited", False)
        doors.retire(gallery, front.replica)
    before = site.front.state()
    talk(gate, site.front)
    assert site.front.state() == before
