"""Dates as people and spreadsheets write them. One that can be read two ways is refused."""

import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime, time
from functools import lru_cache

from irisdoor.errors import InputError

_PLAIN = ("%Y %m %d", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y")
_BY_ORDER = {"dmy": ("%d %m %Y", "%d %m %y"), "mdy": ("%m %d %Y", "%m %d %y"), "ymd": ("%y %m %d",)}
ORDERS = tuple(_BY_ORDER)

_LONGEST = 80
_FILLER = re.compile(r"\b(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?\b|\b(of|the|at)\b")
_ORDINAL = re.compile(r"(?<=\d)(st|nd|rd|th)\b")
_SIGNS = re.compile(r"[\s/.,'\u2010-\u2015年月日년월일-]+")
_MONTH = re.compile(
    r"january|february|march|april|june|july|august|sept(ember)?|october|november|december"
)
_CLOCK = re.compile(
    r"(?:^|[\s,]|(?<=\d)t)(?P<hour>\d\d?)(?=:|\s?[ap]\.?m)(?P<rest>(:\d\d){0,2}(\.\d+)?)"
    r"\s?(?:(?P<half>[ap])\.?m\.?)?\s?(?P<zone>z|utc|gmt|[-+]\d\d(:?\d\d)?)?$"
)


def parse_date(text: str, order: str | None = None) -> date:
    """The day that the text names. `order`, one of ORDERS, settles the likes of 01/02/2027."""
    return parse_moment(text, order).date()


@lru_cache(maxsize=4096)  # a roster repeats its dates
def parse_moment(text: str, order: str | None = None) -> datetime:
    """A date and a time of day (midnight if none is given); naive unless it names an offset."""
    if len(text := text.strip()) > _LONGEST:
        raise InputError(f"'{text[:_LONGEST]}...' is too long to be a date")
    plain = unicodedata.normalize("NFKC", text).lower()
    clock = _CLOCK.search(plain)
    days = _readings(plain[: clock.start()] if clock else plain, order)
    if len(days) > 1:
        readings = " or ".join(f"{day.day} {day:%B %Y}" for day in days)
        spellings = " or ".join(map(str, days))
        raise InputError(f"'{text}' is ambiguous: {readings}? Write {spellings}")
    with suppress(ValueError):
        if days:
            return datetime.combine(days[0], _time_of_day(clock) if clock else time())
    if re.fullmatch(r"\d{5}([.,]\d+)?", text):  # its epoch depends on the spreadsheet
        raise InputError(f"'{text}' is not a date but a day count: format its column as dates")
    raise InputError(f"'{text}' is not a date: write it like 2027-03-31 or 31 March 2027")


def _readings(text: str, order: str | None) -> list[date]:
    text = _MONTH.sub(lambda month: month[0][:3], _ORDINAL.sub("", _FILLER.sub("", text)))
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", _SIGNS.sub(" ", text).strip())
    days = set()
    for layout in sum([_BY_ORDER[order]] if order else _BY_ORDER.values(), _PLAIN):
        with suppress(ValueError):
            days.add(datetime.strptime(text, layout).date())
    return sorted(days)


def _time_of_day(clock: re.Match[str]) -> time:
    hour = int(clock["hour"])
    if clock["half"]:
        if not 1 <= hour <= 12:
            raise ValueError(hour)
        hour = hour % 12 + (12 if clock["half"] == "p" else 0)
    zone = "Z" if clock["zone"] in ("z", "utc", "gmt") else clock["zone"] or ""
    return time.fromisoformat(f"{hour:02}{clock['rest']}{zone}")
