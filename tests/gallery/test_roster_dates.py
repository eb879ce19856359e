from datetime import date

import pytest

from irisdoor.errors import InputError
from irisdoor.gallery.roster_dates import parse_date, parse_moment


@pytest.mark.parametrize(
    "text",
    [
        "2027-03-31",
        "2027/3/31",
        "20270331",
        " 31.03.2027 ",
        "31/3/2027",
        "3/31/2027",
        "3/31/27",
        "31-Mar-27",
        "31 MARCH 2027",
        "March 31st, 2027",
        "Wednesday, the 31st of March 2027",
        "Mar. 31, 2027",
        "2027年3月31日",
        "2027. 3. 31.",
        "2027-03-31 00:00:00",
        "3/31/2027 12:00 AM",
        "2027-03-31T00:00:00.000Z",
    ],
)
def test_spellings_of_one_day(text):
    assert parse_date(text) == date(2027, 3, 31)


@pytest.mark.parametrize("text", ["01/02/2027", "1.2.2027", "1-2-27", "25/03/27"])
def test_two_readings_are_refused(text):
    with pytest.raises(InputError, match="ambiguous"):
        parse_date(text)


def test_an_order_settles_only_what_is_open():
    assert parse_date("01/02/2027", "dmy") == date(2027, 2, 1)
    assert parse_date("01/02/2027", "mdy") == date(2027, 1, 2)
    assert parse_date("2027-01-02", "dmy") == date(2027, 1, 2)
    assert parse_date("05/05/2027") == date(2027, 5, 5)


@pytest.mark.parametrize(
    "text", ["", "soon", "46477", "March 2027", "31 March", "2027-02-30", "2027-03-31 25:00"]
)
def test_what_is_no_date_is_refused(text):
    with pytest.raises(InputError, match="not a date"):
        parse_date(text)


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("2027-03-31 9:05", "2027-03-31T09:05:00"),
        ("31 March 2027 at 9pm", "2027-03-31T21:00:00"),
        ("3/31/2027 12:30:15 a.m.", "2027-03-31T00:30:15"),
        ("2027-03-31T09:05:00-05:00", "2027-03-31T09:05:00-05:00"),
        ("2027-03-31 09:05 UTC", "2027-03-31T09:05:00+00:00"),
    ],
)
def test_times_of_day(text, moment):
    assert parse_moment(text).isoformat() == moment
