"""Times as an admin types them, read on the door's wall clock."""

import re
from datetime import datetime, time, timedelta, tzinfo

from irisdoor.errors import InputError
from irisdoor.gallery.hours import DAYS
from irisdoor.gallery.roster_dates import parse_moment

_UNITS_S = {"m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_AGO = re.compile(r"(\d{1,4}) ?(m(?:in|inute)?|h(?:our)?|d(?:ay)?|w(?:eek)?)s?(?: ago)?")
_RELATIVE = re.compile(r"([a-z]{3,})?,? ?(\d\d?(?::\d\d){0,2} ?[ap]m|\d\d?(?::\d\d){1,2})?")
_EXAMPLES = "write it like '2027-03-31 18:30', 'Sat 23:00', 'yesterday' or '7d'"
_OFFSETS = {"yesterday": -1, "today": 0, "tomorrow": 1}


def parse(
    text: str, now: float, zone: tzinfo | None, *, ahead: bool = False, end: bool = False
) -> float:
    """Seconds since 1970 for "2027-03-01 18:30", "18:30", "Sat 23:00", "yesterday" or "2h".

    A weekday is the last such day, or with `ahead` the next. With `end`, a day alone means
    the end of that day.
    """
    plain = " ".join(text.lower().split())
    if plain == "now":
        return now
    if ago := _AGO.fullmatch(plain):
        return now - int(ago[1]) * _UNITS_S[ago[2][0]]
    if plain and (relative := _RELATIVE.fullmatch(plain)):
        today = datetime.fromtimestamp(now, zone).date()
        day = today + timedelta(_days_away(relative[1] or "today", today.weekday(), ahead))
        text = f"{day} {relative[2] or ''}"
    elif not any(c.isdigit() for c in plain):
        raise InputError(f"{text!r} is not a time: {_EXAMPLES}")
    moment = parse_moment(text)
    if not 1970 < moment.year < 9000:
        raise InputError(f"the year of {text!r} is out of range")
    if end and moment.time() == time() and not re.search(r":|\d ?am", plain):
        moment += timedelta(days=1)
    return moment.replace(tzinfo=moment.tzinfo or zone).timestamp()


def _days_away(word: str, weekday: int, ahead: bool) -> int:
    if word in _OFFSETS:
        return _OFFSETS[word]
    for day, name in enumerate(DAYS[:7]):
        if name.startswith(word):
            return (day - weekday) % 7 if ahead else -((weekday - day) % 7)
    raise InputError(f"{word!r} is not a time: {_EXAMPLES}")
