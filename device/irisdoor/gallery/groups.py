"""Groups, which say where and when their members may enter, and the site's holidays."""

import hashlib
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from typing import Any

import msgspec
from msgspec import UNSET, UnsetType

from irisdoor.errors import InputError, RefusedError
from irisdoor.gallery import doors, hours, log, records
from irisdoor.gallery.hours import Window
from irisdoor.gallery.names import clean_name, name_key
from irisdoor.gallery.records import GROUP, HOLIDAYS, PERSON, Record
from irisdoor.gallery.store import Gallery

MAX_RUN_DAYS = 366


class Group(msgspec.Struct, frozen=True):
    """No doors means every door, and no hours any time."""

    name: str = ""  # empty once removed
    doors: tuple[str, ...] = ()
    hours: tuple[Window, ...] = ()

    def __str__(self) -> str:
        where = ", ".join(self.doors) or "every door"
        return f"{where}, {hours.describe(self.hours) or 'at any time'}"


def group_id(name: str) -> str:
    """The same at every door, so that two doors that make one group make the same one."""
    return GROUP + hashlib.sha256(name_key(name).encode(errors="replace")).hexdigest()[:20]


def from_record(record: Record) -> Group:
    """A group's record as a value."""
    return msgspec.convert(records.values(record), Group)


def groups(gallery: Gallery) -> list[Group]:
    """Every group, by name."""
    found = (from_record(record) for record in gallery.scan(GROUP).values() if record)
    return sorted((group for group in found if group.name), key=lambda g: name_key(g.name))


def ensure(gallery: Gallery, names: Iterable[str]) -> list[str]:
    """Create the groups that do not exist yet, and name them."""
    new = []
    with gallery.write():
        for name in names:
            if not from_record(gallery.get(group_id(name)) or {}).name:
                gallery.edit(group_id(name), {"name": name})
                log.act(gallery, "group added", note=name)
                new.append(name)
    return new


def set_group(
    gallery: Gallery,
    name: str,
    *,
    at: Sequence[str] | UnsetType = UNSET,
    windows: Sequence[Window] | UnsetType = UNSET,
) -> Group:
    """Create a group or change its doors or hours."""
    name = clean_name(name, "group")
    values: dict[str, Any] = {}
    with gallery.write():
        ensure(gallery, [name])
        if at is not UNSET:
            values["doors"] = sorted({doors.known_name(gallery, door) for door in at})
        if windows is not UNSET:
            values["hours"] = [list(window) for window in windows]
        gallery.edit(group_id(name), values)
        group = from_record(gallery.get(group_id(name)) or {})
        if values:
            log.act(gallery, "group changed", note=f"{group.name}: {group}")
    return group


def remove(gallery: Gallery, name: str) -> None:
    """Remove a group that has no members. One added elsewhere meanwhile gets nothing from it."""
    with gallery.write():
        group = from_record(gallery.get(group_id(name)) or {})
        if not group.name:
            raise InputError(f"there is no group {name!r}")
        members = sum(
            name_key(name) in map(name_key, record["groups"].value)
            for record in gallery.scan(PERSON).values()
            if record and "groups" in record
        )
        if members:
            raise RefusedError(f"{group.name} still has members ({members}): move them first")
        gallery.edit(group_id(name), {"name": "", "doors": [], "hours": []})
        log.act(gallery, "group removed", note=group.name)


def holidays_from(record: Record) -> dict[date, str]:
    """The holidays' record as labels by date."""
    days = msgspec.convert(records.values(record), dict[date, str | None])
    return {day: label for day, label in sorted(days.items()) if label is not None}


def holidays(gallery: Gallery) -> dict[date, str]:
    """Every holiday's label, by date."""
    return holidays_from(gallery.get(HOLIDAYS) or {})


def set_holidays(gallery: Gallery, first: date, last: date, label: str | None) -> None:
    """Make a run of days holidays, or with no label ordinary days again."""
    if not 0 <= (last - first).days < MAX_RUN_DAYS:
        raise InputError(f"{first} to {last} is not a run of 1 to {MAX_RUN_DAYS} days")
    days = {first + timedelta(step) for step in range((last - first).days + 1)}
    label = label and clean_name(label, "label")
    span = str(first) if first == last else f"{first} to {last}"
    with gallery.write():
        if label is None and not (days := days & holidays(gallery).keys()):
            raise InputError(f"there is no holiday on {span}")
        gallery.edit(HOLIDAYS, {day.isoformat(): label for day in days})
        log.act(gallery, "holiday removed" if label is None else "holiday added", note=span)


def spelled(gallery: Gallery, names: Iterable[str]) -> list[str]:
    """Groups' names as the site spells them."""
    found = {name: from_record(gallery.get(group_id(name)) or {}).name for name in names}
    for name, spelling in found.items():
        if not spelling:
            raise InputError(f"there is no group {name!r}: make it with `irisdoor groups set`")
    return list(found.values())
