import hashlib
import shutil
import time
from datetime import date

import msgspec
import pytest

from irisdoor.errors import InputError, IrisdoorError, RefusedError
from irisdoor.gallery import (
    audit,
    changes,
    conflicts,
    doors,
    erasure,
    groups,
    health,
    home,
    hours,
    identity,
    log,
    merge,
    people,
    records,
    status,
)
from irisdoor.gallery.changes import Change, End, Page
from irisdoor.gallery.people import Edit
from irisdoor.gallery.records import Field
from irisdoor.gallery.view import View

encode = msgspec.msgpack.encode


@pytest.fixture
def back(site, front):
    site.enrol(front, "Ada", 1)
    return site.join("back")


@pytest.fixture
def gate(site, front, back):
    gate = site.join("gate", limited=True)
    site.sync(front, back)
    return gate


def signed_by(gallery, *parts, hello=None):
    """Any message at all, under this door's own signature."""
    parts = [hello or changes.hello(gallery), *map(encode, parts), encode(End({}))]
    digest = hashlib.blake2b(b"".join(len(part).to_bytes(4) + part for part in parts))
    return [*parts, identity.sign(gallery.root.signing_key, b"changes " + digest.digest())]


def test_people_rights_and_logs_travel_once(site, front, back):
    groups.set_group(back, "day", windows=hours.parse("08:00-18:00"))
    groups.set_holidays(back, date(2030, 1, 1), date(2030, 1, 2), "New Year")
    site.enrol(back, "Bob", 2)
    back.set_lockdown(True)
    message, before = site.message(back, front), site.dump(front)
    planned = merge.merge(front, message, dry_run=True)
    assert site.dump(front) == before
    assert merge.merge(front, message) == planned
    assert (planned.people, planned.eyes, planned.other, planned.events) == (1, 1, 2, 5)
    assert (site.visit(front, 2), front.lockdown) == ("allowed", False)
    assert groups.groups(front) == groups.groups(back)
    before = site.dump(front)
    merge.merge(front, message)
    assert site.dump(front) == before
    assert len(site.message(back, front)) == 3  # hello, end and signature


def test_a_revocation_travels_without_the_eyes(site, front, back):
    status.revoke(front, "Ada")
    assert sum(map(len, site.message(front, back))) < 2000
    assert changes.lacks(front, changes.meet(front, changes.hello(back)))
    site.send(front, back)
    assert not changes.lacks(front, changes.meet(front, changes.hello(back)))


@pytest.mark.parametrize(("act", "seen"), [(status.revoke, "revoked"), (erasure.erase, "nobody")])
def test_revoke_and_erase_beat_concurrent_edits(site, front, back, act, seen):
    act(front, "Ada")
    status.revoke(back, "Ada")
    status.reinstate(back, "Ada")
    site.enrol(back, "Ada", 2, replace=True)
    people.change(back, Edit("Ada", ends=date(2099, 1, 1)), rename="Ada King")
    site.sync(back, front)
    assert [site.visit(gallery, 2) for gallery in (front, back)] == [seen, seen]


def test_a_reinstatement_undoes_only_what_it_has_seen(site, front, back):
    status.revoke(front, "Ada")
    site.sync(front, back)
    status.reinstate(back, "Ada")
    status.revoke(front, "Ada")
    site.sync(front, back)
    assert site.visit(back, 1) == "revoked"
    status.reinstate(back, "Ada")
    site.sync(front, back)
    assert site.visit(front, 1) == "allowed"


def test_an_import_elsewhere_does_not_wipe_a_groups_hours(site, front, back):
    groups.set_group(front, "day", windows=hours.parse("08:00-18:00"))
    people.upsert(back, [Edit("Bob", ["Day"])])
    site.sync(front, back)
    assert [hours.describe(g.hours) for g in groups.groups(back)] == ["Mon-Sun,Hol 08:00-18:00"]


def test_one_name_at_two_doors_is_a_conflict_until_renamed(site, front, back):
    one, _ = site.enrol(front, "Bob", 2), site.enrol(back, "bob", 3)
    site.sync(front, back)
    assert [c.kind for c in conflicts.conflicts(back)] == ["name"]
    assert [site.visit(back, eye) for eye in (1, 2, 3)] == ["allowed", "conflict", "conflict"]
    with pytest.raises(RefusedError, match=one.id[:9]):
        erasure.erase(back, "Bob")
    people.change(back, Edit(one.id[:9]), rename="Bob B")
    assert [site.visit(back, eye) for eye in (2, 3)] == ["allowed", "allowed"]


def test_a_roster_imported_twice_shuts_nobody_out_unless_one_is_barred(site, front, back):
    people.upsert(back, [Edit("Bob")])
    site.enrol(front, "Bob", 2)
    site.send(back, front)
    assert site.visit(front, 2) == "allowed"
    status.revoke(back, "Bob")
    site.send(back, front)
    assert site.visit(front, 2) == "conflict"
    assert len(status.revoke(front, "Bob")) == 2


def test_one_eye_at_two_doors_stays_shut_even_for_the_other_eye(site, front, back):
    site.enrol(front, "Eve", 2)
    status.revoke(front, "Eve")
    site.enrol(back, "Alias", 2, 3)
    site.sync(front, back)
    [conflict] = conflicts.conflicts(back)
    assert (conflict.kind, [p.name for p in conflict.people]) == ("eye", ["Alias", "Eve"])
    assert site.visit(back, 2) != "allowed"
    assert site.visit(back, 3) == "conflict"
    erasure.erase(back, "Alias")
    site.sync(front, back)
    assert (conflicts.conflicts(front), site.visit(front, 2)) == ([], "revoked")


def test_eyes_that_enrolment_compared_are_not_compared_again(site, front, back, monkeypatch):
    site.enrol(back, "Bob", 2)
    site.sync(front, back)
    monkeypatch.delattr(View, "matcher")
    assert conflicts.conflicts(front) == []


def test_a_cut_or_altered_message_changes_nothing(site, front, back):
    site.enrol(back, "Bob", 2)
    erasure.erase(back, "Ada")
    message, before = site.message(back, front), site.dump(front)
    broken = [[*message, b"more"], [message[0], b"\x91" * 100_000], [message[0], bytes(5 << 20)]]
    for at, part in enumerate(message):
        rest = message[at + 1 :]
        broken += [message[:at], message[:at] + rest, [*message[:at], part[:-1] + b"\xc1", *rest]]
    for parts in filter(message.__ne__, broken):
        with pytest.raises(IrisdoorError):
            merge.merge(front, parts)
    assert site.dump(front) == before


@pytest.mark.parametrize(
    ("id", "name", "value"),
    [
        ("p", "ends", "soon"),
        ("p", "enrolment", {"token": b"", "eyes": 1, "origin": "", "seen": {}}),
        ("g", "hours", "always"),
        ("d", "erased", True),
        ("x", "name", "Bob"),
    ],
)
def test_a_signed_but_malformed_record_is_refused(front, back, id, name, value):
    change = Change(id + "0" * 20, {name: Field(1, back.replica, 9, value)}, True)
    with pytest.raises(InputError, match="malformed"):
        merge.merge(front, signed_by(back, change))


def test_other_sites_formats_copies_and_retired_doors_are_refused(site, front, back, tmp_path):
    other = site.keep(home.create(tmp_path / "other", "other"))
    doors.retire(front, back.replica)
    for hello, why in (
        (changes.hello(other), "another site"),
        (encode(changes.Signed(2, b"", b"")), "format 2"),
        (changes.hello(front), "same replica"),
        (changes.hello(back), "retired"),
    ):
        with pytest.raises(RefusedError, match=why):
            changes.meet(front, hello)


def test_a_limited_door_sends_suspensions_and_its_log_and_gets_no_log(site, front, back, gate):
    assert site.visit(gate, 1) == "allowed"
    for act in (status.revoke, erasure.erase, lambda g, _: site.enrol(g, "Eve", 2)):
        with pytest.raises(RefusedError, match="limited"):
            act(gate, "Ada")
    status.suspend(gate, "Ada")
    assert site.send(gate, front).refused == 0
    site.send(front, back)
    assert site.visit(back, 1) == "suspended"
    assert [e.door for e in audit.read(back, audit.Query(events=["suspended"]))] == ["gate"]
    status.resume(back, "Ada")
    site.sync(gate, back)
    assert site.visit(gate, 1) == "allowed"
    assert audit.distinct(gate, "door") == ["gate"]


def test_nothing_else_is_taken_from_a_limited_door(site, front, gate):
    ada, me, them = people.find(front, "Ada").id, gate.replica, front.replica
    row = log.Row(them, 2**61, "front", time.time(), "granted", None, None, None, None, None, 0)
    parts = [
        Change(ada, {"erased": Field(1, me, 1, True)}, True),
        Change(ada, {"revoked/1": Field(1, them, 1, True)}, False),
        Change(ada, {"suspended/1": Field(1, them, 1, True)}, False),
        Change(ada, {"suspended/2": Field(2**62, me, 1, True)}, False),
        Change(ada, {"suspended/4": Field(1, me, 0, True)}, False),
        Change(ada, {"suspended/3": Field(1, me, 1, False)}, False),
        Change("p" + "0" * 20, {"name": Field(1, them, 1, "Eve")}, True),
        Change("d" + me, {"role": Field(9, them, 1, "door")}, False),
        Page([row, msgspec.structs.replace(row, origin=me)]),
    ]
    with gate.write():
        gate.changing_root().counters.update({them: 2**61, me: 1})
    hashes, counters = dict(front.root.hashes), {**front.root.counters, me: 1}
    assert merge.merge(front, signed_by(gate, *parts)).refused == 9
    assert (front.root.hashes, front.root.counters) == (hashes, counters)
    assert [e.door for e in audit.read(front, audit.Query(events=["granted"]))] == ["gate"]


def test_the_site_key_does_not_make_a_limited_door_another(site, front, back, gate):
    erase = Change(people.find(front, "Ada").id, {"erased": Field(1, back.replica, 9, True)}, True)
    with pytest.raises(RefusedError, match="not signed by back"):
        merge.merge(front, signed_by(gate, erase, hello=changes.hello(back)))
    with pytest.raises(RefusedError, match="not the door"):
        merge.merge(front, site.message(back, front), expected=gate.replica)
    reborn = site.restore(site.backup(gate), door="annex")
    with pytest.raises(RefusedError, match="not known"):
        merge.merge(front, signed_by(reborn, erase))
    assert site.visit(front, 1) == "allowed"


def test_a_suspension_of_somebody_not_known_yet_is_sent_again(site, front, back, gate):
    site.enrol(back, "Bob", 2)
    site.send(back, gate)
    status.suspend(gate, "Bob")
    for sender in (gate, back, gate):
        site.send(sender, front)
    assert site.visit(front, 2) == "suspended"


def test_a_door_that_is_limited_later_gives_up_what_the_site_refused(site, front, back):
    status.revoke(front, "Ada")
    site.enrol(back, "Bob", 2)
    site.sync(back, front)
    doors.set_door(front, back.replica, role="limited")
    status.reinstate(back, "Ada")
    site.enrol(back, "Bob", 3, replace=True)
    site.enrol(back, "Eve", 4)
    running = View(back)
    site.sync(back, front)
    site.sync(back, front)
    seen = [site.visit(running, eye) for eye in (1, 2, 3, 4)]
    assert seen == ["revoked", "allowed", "nobody", "nobody"]
    assert (back.scan(), back.root.authority) == (front.scan(), None)
    assert site.sql(back, "SELECT count(*) FROM strips") == [(2,)]


def test_a_door_that_learns_of_its_retirement_admits_nobody(site, front, back):
    doors.retire(front, back.replica)
    merge.merge(back, changes.changes(front, None))
    assert site.visit(back, 1) == "door retired"


def test_a_peer_mends_damaged_records_and_strips(site, front, back):
    bob = site.enrol(front, "Bob", 2)
    site.sync(front, back)
    status.revoke(front, "Bob")
    site.flip(front, "records", f"id = '{bob.id}'")
    site.flip(front, "strips")
    assert len(health.check(front)) == 2
    site.sync(front, back)
    site.sync(front, back)
    assert health.check(front) == []
    assert [site.visit(gallery, 2) for gallery in (front, back)] == ["revoked", "revoked"]


@pytest.mark.parametrize("clock_runs", [True, False])
def test_a_home_put_back_from_an_image_catches_up(
    site, front, back, gate, tmp_path, monkeypatch, clock_runs
):
    if not clock_runs:  # so both revocations get the same counter
        monkeypatch.setattr(records, "next_counter", lambda last: last + 1)
    site.enrol(back, "Bob", 2)
    site.sync(front, back)
    shutil.copytree(back.home, tmp_path / "image")
    status.revoke(back, "Ada")
    site.sync(front, back)
    site.sync(front, gate)
    old = site.open(tmp_path / "image")
    status.revoke(old, "Bob")
    assert changes.lacks(old, changes.meet(old, changes.hello(front)))
    site.sync(old, front)
    site.sync(old, gate)
    assert {site.visit(g, eye) for g in (front, old, gate) for eye in (1, 2)} == {"revoked"}
    assert len(list(audit.read(front, audit.Query(events=["revoked"])))) == 2
