import threading
import time
from datetime import date, timedelta

import pytest

from irisdoor.errors import StorageError
from irisdoor.gallery import audit, clock, log, people, status, upkeep, writer
from irisdoor.gallery.audit import Query
from irisdoor.gallery.clock import Memory, Reading
from irisdoor.gallery.log import Event
from irisdoor.gallery.people import Edit

NOW, DAY = 1_800_000_000.0, 86_400


def read(gallery, **filters):
    return list(audit.read(gallery, Query(**filters)))


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_filters_combine_and_span_doors(site, front):
    back, ada = site.join("back"), site.enrol(front, "Ada", 1)
    log.append(front, Event("granted", ada.id, time=30), Event("denied", time=10))
    log.append(back, Event("granted", ada.id, time=20), Event("denied", ada.id, time=40))
    site.sync(front, back)

    def seconds(**filters):
        return [int(entry.time[17:19]) for entry in read(front, **{"until": 50, **filters})]

    assert seconds() == [10, 20, 30, 40]
    assert seconds(people=[ada.id], events=["granted"]) == [20, 30]
    assert seconds(doors=["back"], since=30) == [40]
    assert seconds(last=2, until=40) == [20, 30]


def test_acts_name_the_admin_behind_sudo(site, front, monkeypatch):
    site.enrol(front, "Ada", 1)
    monkeypatch.setenv("SUDO_USER", "grace")
    status.revoke(front, "Ada", "ada left")
    [entry] = read(front, events=["revoked"])
    assert (entry.person, entry.actor, entry.note) == ("Ada", "grace", "Ada left")


def test_following_gives_each_new_row_once(site, front):
    entries = audit.read(site.open(front.home), Query(events=["denied"]), follow=True)
    log.append(front, Event("denied", reason="one"))
    assert next(entries).reason == "one"
    log.append(front, Event("granted"), Event("denied", reason="two", time=5))
    assert next(entries).reason == "two"


def test_an_altered_row_is_shown_as_damaged_and_not_passed_on(site, front):
    back = site.join("back")
    log.append(front, Event("denied", distance=-0.0), Event("denied", distance=float("nan")))
    site.sql(front, "UPDATE log SET event = 'granted' WHERE distance = 0")
    assert [entry.event for entry in read(front, last=2)] == ["damaged row", "denied"]
    assert site.send(front, back).events == 1


def test_the_writer_does_not_wait_for_a_locked_gallery(front):
    with writer.LogWriter(front.home) as events:
        with front.write():
            recorder = threading.Thread(target=events.record, args=[Event("granted")])
            recorder.start()
            recorder.join(20)
            assert not recorder.is_alive()
        wait_for(lambda: read(front, events=["granted"]))


def test_on_a_full_disk_the_door_decides_and_lost_rows_are_counted(site, front, monkeypatch):
    site.enrol(front, "Ada", 1)
    full, append = True, log.append

    def cramped(gallery, *events):
        gallery.db.execute(f"PRAGMA max_page_count = {1 if full else 10**6}")
        append(gallery, *events)

    monkeypatch.setattr(log, "append", cramped)
    monkeypatch.setattr(writer, "BACKLOG", 50)
    monkeypatch.setattr(writer, "RETRY_S", 0.01)
    with writer.LogWriter(front.home) as events:
        recorded = 0
        while events.lost < 5:
            events.record(Event("denied", reason="x" * 900))
            recorded += 1
        wait_for(lambda: "full" in (events.problem or ""))
        assert site.visit(front, 1) == "allowed"
        before = site.dump(front)
        with pytest.raises(StorageError, match=r"full\. Nothing was changed"):
            site.enrol(front, "Bob", 2)
        assert site.dump(front) == before
        full = False
        wait_for(lambda: len(read(front, events=["denied"])) == recorded - 5)
    assert sum(int(e.reason.split()[0]) for e in read(front, events=["log rows lost"])) == 5


LAST = Memory(NOW, "boot 1", 100.0)


@pytest.mark.parametrize(
    ("reading", "believed", "settled"),
    [
        (Reading(NOW + 60, "boot 1", 160, None, False), True, True),
        (Reading(0, "boot 2", 5, None, True), False, False),
        (Reading(NOW + 60, "boot 2", 5, None, False), False, False),
        (Reading(NOW + 60, "boot 2", 5, NOW + 59, False), True, True),
        (Reading(NOW + 60, "boot 2", 5, None, True), True, True),
        (Reading(NOW - DAY, "boot 2", 5, None, True), False, False),
        (Reading(NOW + 900 * DAY, "boot 2", 5, None, True), True, False),
        (Reading(NOW + 900 * DAY, "boot 1", 160, NOW, True), False, False),
        (Reading(NOW - 3600, "boot 1", 160, NOW, True), False, False),
        (Reading(NOW + 3600, "boot 1", 160, NOW + 3599, False), True, False),
    ],
)
def test_when_the_clock_is_believed(reading, believed, settled):
    found = clock.assess(reading, LAST)
    assert (found.doubt is None, found.settled) == (believed, settled)


@pytest.fixture
def travel(monkeypatch):
    """Let days pass, or make the clock jump by days."""
    state = {"passed": 0, "jumped": 0}
    start = clock._read("battery")

    def reading(_):
        now = start.now + (state["passed"] + state["jumped"]) * DAY
        return Reading(now, start.boot, start.uptime_s + state["passed"] * DAY, None, True)

    monkeypatch.setattr(clock, "_read", reading)
    return state.update


@pytest.fixture
def visitor(site, front):
    person = site.enrol(front, "Ada", 1, ends=date.today() + timedelta(1))
    people.upsert(front, [Edit("Bob")])
    log.append(front, Event("granted", person.id))


def names(gallery):
    return [person.name for person in people.everyone(gallery)]


def test_visitors_and_log_rows_go_after_their_time(front, visitor, travel):
    for days, left, visits in ((89, ["Ada", "Bob"], 1), (93, ["Bob"], 1), (366, ["Bob"], 0)):
        travel(passed=days)
        upkeep.run(front)
        assert (names(front), len(read(front, events=["granted"]))) == (left, visits)


def test_nothing_goes_while_the_clock_is_doubtful_or_has_just_jumped(front, visitor, travel):
    travel(jumped=400)
    upkeep.run(front)
    [said] = read(front, events=["clock doubtful"])
    assert (said.reason, said.clock_doubtful) == ("the clock has jumped", True)
    clock.confirm(front)
    upkeep.run(front)
    assert names(front) == ["Ada", "Bob"]
    assert read(front, events=["granted"]) and read(front, events=["clock trusted"])
    travel(passed=1.1)
    upkeep.run(front)
    assert names(front) == ["Bob"]


def test_a_door_that_may_have_missed_an_extension_erases_nobody(site, front, visitor, travel):
    site.join("back")
    travel(passed=100)
    upkeep.run(front)
    assert names(front) == ["Ada", "Bob"]


def test_rows_from_before_the_clock_was_set_are_not_taken_for_old(front, travel):
    log.append(front, Event("denied", time=50, clock_doubtful=True), Event("granted"))
    for days, left in ((2, 1), (366, 0)):
        travel(passed=days)
        upkeep.run(front)
        assert len(read(front, events=["denied"])) == left
