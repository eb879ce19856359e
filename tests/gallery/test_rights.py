from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest

from irisdoor import config
from irisdoor.errors import InputError
from irisdoor.gallery import groups, hours, moments, people
from irisdoor.gallery.people import Edit
from irisdoor.gallery.view import View

BERLIN = ZoneInfo("Europe/Berlin")


@pytest.fixture
def berlin(site, front):
    (front.home / "door.toml").write_text('[site]\ntime_zone = "Europe/Berlin"')
    return site.open(front.home)


def reason(gallery, when, **options):
    moment = datetime.fromisoformat(when)
    now = moment.replace(tzinfo=moment.tzinfo or BERLIN).timestamp()
    return View(gallery).decide(people.find(gallery, "Ada").id, now, **options).reason


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Mon-Fri 08:00-18:00", "Mon-Fri 08:00-18:00"),
        ("MONDAY to friday: 8am \u2013 6:30 pm", "Mon-Fri 08:00-18:30"),
        ("weekends 9-17, hol 10.00-12.00", "Sat-Sun 09:00-17:00; Hol 10:00-12:00"),
        ("Fri-Mon 22:00-2:00", "Mon,Fri-Sun 22:00-02:00"),
        ("tues, thurs 8-12, 13-24", "Tue,Thu 08:00-12:00; Tue,Thu 13:00-24:00"),
        ("06:00-00:00", "Mon-Sun,Hol 06:00-24:00"),
        ("Sun 09:00-05:00", "Sun 09:00-05:00"),
    ],
)
def test_hours_as_people_type_them(typed, meant):
    assert hours.describe(hours.parse(typed)) == meant
    assert hours.parse(meant) == hours.parse(typed)


@pytest.mark.parametrize(
    "typed", ["", "Mon", "Mon 9-5", "1-5pm", "T 8-9", "8-8", "8-25", "8:61-9", "Mon-Hol 8-9", "8"]
)
def test_unclear_hours_are_refused(typed):
    with pytest.raises(InputError):
        hours.parse(typed)


@pytest.mark.parametrize(
    ("schedule", "when", "expected"),
    [
        ("Fri 22:00-02:00", "2027-03-05 21:59", "outside hours"),
        ("Fri 22:00-02:00", "2027-03-05 22:00", "allowed"),
        ("Fri 22:00-02:00", "2027-03-06 01:59", "allowed"),
        ("Fri 22:00-02:00", "2027-03-06 02:00", "outside hours"),
        ("Fri 22:00-02:00", "2027-03-05 01:00", "outside hours"),
        ("Sun 22:00-02:00", "2027-03-08 01:00", "allowed"),
        # Summer time starts on 28 March, and ends on 31 October, when 02:30 comes twice.
        ("daily 08:00-09:00", "2027-03-27 07:30Z", "allowed"),
        ("daily 08:00-09:00", "2027-03-28 07:30Z", "outside hours"),
        ("daily 08:00-09:00", "2027-03-28 06:30Z", "allowed"),
        ("Sat 22:00-03:00", "2027-03-28 00:59Z", "allowed"),
        ("Sat 22:00-03:00", "2027-03-28 01:00Z", "outside hours"),
        ("Sat 22:00-03:00", "2027-10-31 00:30Z", "allowed"),
        ("Sat 22:00-03:00", "2027-10-31 01:30Z", "allowed"),
        ("Sat 22:00-03:00", "2027-10-31 02:00Z", "outside hours"),
        # Friday 24 December is a holiday.
        ("Mon-Fri 08:00-18:00", "2027-12-24 12:00", "holiday"),
        ("Mon-Fri 08:00-18:00; Hol 10:00-14:00", "2027-12-24 12:00", "allowed"),
        ("Mon-Fri 08:00-18:00; Hol 10:00-14:00", "2027-12-24 09:00", "holiday"),
        ("Thu-Fri 22:00-02:00", "2027-12-24 01:00", "allowed"),
        ("Thu-Fri 22:00-02:00", "2027-12-25 01:00", "holiday"),
    ],
)
def test_hours_across_midnight_summer_time_and_holidays(site, berlin, schedule, when, expected):
    groups.set_group(berlin, "members", windows=hours.parse(schedule))
    groups.set_holidays(berlin, date(2027, 12, 24), date(2027, 12, 24), "")
    site.enrol(berlin, "Ada", 1, groups=["members"])
    assert reason(berlin, when) == expected


def test_a_visitors_first_and_last_days_count_in_full(site, berlin):
    site.enrol(berlin, "Ada", 1, starts=date(2027, 3, 1), ends=date(2027, 3, 2))
    times = ["2027-02-28 23:59", "2027-03-01 00:00", "2027-03-02 23:59", "2027-03-03 00:00"]
    assert [reason(berlin, t) for t in times] == ["not started", "allowed", "allowed", "expired"]


def test_any_one_group_is_enough(site, berlin):
    site.join("back")
    groups.set_group(berlin, "night", at=["BACK"])
    groups.set_group(berlin, "day", windows=hours.parse("08:00-18:00"))
    site.enrol(berlin, "Ada", 1, groups=["night"])
    assert reason(berlin, "2027-03-01 12:00") == "not allowed at this door"
    people.change(berlin, Edit("Ada", ["night", "day"]))
    assert reason(berlin, "2027-03-01 12:00") == "allowed"
    assert reason(berlin, "2027-03-01 23:00") == "outside hours"
    assert reason(berlin, "2027-03-01 23:00", door="back") == "allowed"
    with pytest.raises(InputError, match="no door 'bak'"):
        groups.set_group(berlin, "night", at=["bak"])


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, "allowed"),
        ({"groups": ["day", "keyholders"]}, "allowed"),
        ({"groups": ["day"]}, "clock doubtful"),
        ({"ends": date(2099, 1, 1)}, "clock doubtful"),
    ],
)
def test_a_doubtful_clock_stops_only_rights_that_need_it(site, berlin, fields, expected):
    groups.set_group(berlin, "day", windows=hours.parse("08:00-18:00"))
    groups.set_group(berlin, "keyholders")
    site.enrol(berlin, "Ada", 1, **fields)
    assert reason(berlin, "2027-03-01 12:00", clock_doubtful=True) == expected


def test_an_unknown_time_zone_is_named(tmp_path):
    (tmp_path / "door.toml").write_text('[site]\ntime_zone = "Mars/Olympus"')
    with pytest.raises(InputError, match="Mars/Olympus"):
        config.load(tmp_path)


@pytest.mark.parametrize(
    ("typed", "options", "meant"),
    [
        ("18:30", {}, "2027-03-03 18:30"),
        ("6pm", {}, "2027-03-03 18:00"),
        ("Sat 23:00", {"ahead": True}, "2027-03-06 23:00"),
        ("saturday", {}, "2027-02-27 00:00"),
        ("yesterday", {"end": True}, "2027-03-03 00:00"),
        ("2 hours ago", {}, "2027-03-03 10:00"),
        ("1 July 2027", {"end": True}, "2027-07-02 00:00"),
        ("2027-07-01T00:00Z", {"end": True}, "2027-07-01 02:00"),
    ],
)
def test_times_as_people_type_them(typed, options, meant):
    now = datetime(2027, 3, 3, 12, tzinfo=BERLIN).timestamp()
    found = datetime.fromtimestamp(moments.parse(typed, now, BERLIN, **options), BERLIN)
    assert f"{found:%Y-%m-%d %H:%M}" == meant
