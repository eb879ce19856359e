"""Weekly opening hours, such as "Mon-Fri 08:00-18:00; Sat 22:00-02:00; Hol 10:00-14:00".

Hours are read off the wall clock, so they follow summer time. A window belongs to the day on
which it starts, and on a holiday the windows of "Hol" take the place of the weekday's.
"""

import re
from collections.abc import Container, Iterable
from datetime import date, datetime, timedelta
from typing import NamedTuple

from irisdoor.errors import InputError

HOLIDAY = 7
DAY_MINUTES = 24 * 60
DAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday", "holidays"]
_SETS = {"daily": range(8), "weekdays": range(5), "weekends": (5, 6), "weekend": (5, 6)}
_TIME = r"(\d{1,2})(?:[:.](\d\d))?\s*(am|pm)?"
_TOKEN = re.compile(rf"{_TIME}-{_TIME}|([a-z]+)(?:-([a-z]+))?|([^\s,;:])")
_EXAMPLE = 'write hours like "Mon-Fri 08:00-18:00; Sat 22:00-02:00; Hol 10:00-14:00"'


class Window(NamedTuple):
    """Minutes from the start of a day (0 is Monday); `end` may lie in the next day."""

    day: int
    start: int
    end: int


def parse(text: str) -> tuple[Window, ...]:
    """Read opening hours. Times apply to the days before them, or with none to every day."""
    windows: set[Window] = set()
    days: list[int] = []
    timed = False
    for token in _TOKEN.finditer(re.sub(r"\s?(?:[-\u2013\u2014]|\bto\b)\s?", "-", _plain(text))):
        if token[9]:
            raise InputError(f"cannot read {token[9]!r} in {text!r}: {_EXAMPLE}")
        if token[7]:
            days = [*([] if timed else days), *_days(token[7], token[8])]
            timed = False
        else:
            start, end = _span(token)
            windows.update(Window(day, start, end) for day in days or _SETS["daily"])
            timed = True
    if not timed:
        raise InputError(f"{text!r} does not end with a time: {_EXAMPLE}")
    return tuple(sorted(windows))


def _plain(text: str) -> str:
    return " ".join(text.lower().split())


def _days(first: str, last: str | None) -> Iterable[int]:
    if last is None:
        return _SETS.get(first) or [_day(first)]
    start, end = _day(first), _day(last)
    if HOLIDAY in (start, end):
        raise InputError(f"holidays cannot be part of a range of days: {_EXAMPLE}")
    return [(start + step) % 7 for step in range((end - start) % 7 + 1)]


def _day(word: str) -> int:
    found = [day for day, name in enumerate(DAYS) if name.startswith(word)]
    if len(found) != 1:
        raise InputError(f"{word!r} is not a day: {_EXAMPLE}")
    return found[0]


def _span(token: re.Match[str]) -> tuple[int, int]:
    start, end = _minutes(*token.group(1, 2, 3)), _minutes(*token.group(4, 5, 6))
    # "9-5" and "9:00-5:00" may mean an office day or 20 hours, and "1-5pm" may start at 1 am.
    half_day = bool(token[3]) != bool(token[6]) or (
        not token[6] and end < start < 13 * 60 and end >= 60 and not token[4].startswith("0")
    )
    if half_day or start in (end, DAY_MINUTES):
        raise InputError(f"{token[0]!r} is ambiguous: use the 24-hour clock, as in 09:00-17:00")
    return start, end if end > start else end + DAY_MINUTES


def _minutes(hour: str, minute: str | None, half: str | None) -> int:
    hours, minutes = int(hour), int(minute or 0)
    if minutes > 59 or hours * 60 + minutes > DAY_MINUTES or (half and not 1 <= hours <= 12):
        raise InputError(f"{hour}:{minutes:02}{half or ''} is not a time of day")
    return (hours % 12 + 12 * (half == "pm") if half else hours) * 60 + minutes


def describe(windows: Iterable[Window]) -> str:
    """The hours in the form that `parse` reads."""
    by_span: dict[tuple[int, int], list[int]] = {}
    for day, start, end in sorted(windows):
        by_span.setdefault((start, end), []).append(day)
    return "; ".join(
        f"{_runs(days)} {_clock(start)}-{_clock(end if end <= DAY_MINUTES else end - DAY_MINUTES)}"
        for (start, end), days in by_span.items()
    )


def _runs(days: list[int]) -> str:
    runs: list[list[str]] = []
    for day in days:
        name = DAYS[day][:3].title()
        if day - 1 in days and day != HOLIDAY:
            runs[-1][1:] = [name]
        else:
            runs.append([name])
    return ",".join("-".join(run) for run in runs)


def _clock(minutes: int) -> str:
    return f"{minutes // 60:02}:{minutes % 60:02}"


def is_open(windows: Iterable[Window], local: datetime, holidays: Container[date]) -> bool:
    """Does a window of today, or one that began yesterday, hold this local time?"""
    minute = local.hour * 60 + local.minute
    today, yesterday = (
        HOLIDAY if day in holidays else day.weekday()
        for day in (local.date(), local.date() - timedelta(days=1))
    )
    return any(
        (day == today and start <= minute < end)
        or (day == yesterday and minute + DAY_MINUTES < end)
        for day, start, end in windows
    )
