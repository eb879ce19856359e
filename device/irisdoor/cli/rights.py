"""Groups with their doors and hours, holidays, and `why`."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from irisdoor.cli.common import emit, home_option, json_option, say

if TYPE_CHECKING:
    from irisdoor.gallery.groups import Group


def _show(group: "Group", as_json: bool) -> None:
    from irisdoor.gallery.hours import describe

    record = {"name": group.name, "doors": group.doors, "hours": describe(group.hours) or None}
    emit(record, f"{group.name}: {group}", as_json=as_json)


@click.group("groups")
def groups_group() -> None:
    """Say at which doors and hours people may enter.

    A person may enter if any one of their groups allows it. Someone in no group may enter at
    every door, at any time.
    """


@groups_group.command("list")
@home_option
@json_option
def list_groups(home: Path, as_json: bool) -> None:
    """List the groups with their doors and hours.

    \b
    irisdoor groups list
    """
    from irisdoor.gallery.groups import groups
    from irisdoor.gallery.store import Gallery

    with Gallery(home, read_only=True) as gallery:
        found = groups(gallery)
    for group in found:
        _show(group, as_json)
    if not (found or as_json):
        say("No groups yet: irisdoor groups set NAME --hours HOURS")


@groups_group.command("set")
@click.argument("name")
@click.option("--hours", "schedule", multiple=True, help="The weekly schedule, or always.")
@click.option("--door", "doors", multiple=True, help="Only at this door; repeatable.")
@click.option("--all-doors", is_flag=True, help="At every door, future ones too.")
@home_option
@json_option
def set_group(
    name: str,
    schedule: tuple[str, ...],
    doors: tuple[str, ...],
    all_doors: bool,
    home: Path,
    as_json: bool,
) -> None:
    """Create a group, or change its hours or doors.

    Hours may cross midnight. On a holiday only the hours of "Hol" or "daily" count.

    \b
    irisdoor groups set members --hours "Mon-Fri 08:00-22:00; Sat,Sun,Hol 10:00-18:00"
    irisdoor groups set cleaners --hours "Fri 22:00-02:00" --door back
    irisdoor groups set keyholders --hours always --all-doors
    """
    from irisdoor.gallery import groups, hours
    from irisdoor.gallery.store import Gallery

    if doors and all_doors:
        raise click.UsageError("give --door or --all-doors, not both")
    given: dict[str, Any] = {"at": doors} if doors or all_doors else {}
    if [text.strip().lower() for text in schedule] == ["always"]:
        given["windows"] = ()
    elif schedule:
        given["windows"] = sorted({window for text in schedule for window in hours.parse(text)})
    with Gallery(home) as gallery:
        _show(groups.set_group(gallery, name, **given), as_json)


@groups_group.command("remove")
@click.argument("name")
@home_option
@json_option
def remove_group(name: str, home: Path, as_json: bool) -> None:
    """Remove a group that has no members.

    \b
    irisdoor groups remove cleaners
    """
    from irisdoor.gallery import groups
    from irisdoor.gallery.store import Gallery

    with Gallery(home) as gallery:
        groups.remove(gallery, name)
    emit({"removed": name}, f"Removed group {name}.", as_json=as_json)


@click.group("holidays")
def holidays_group() -> None:
    """Name the days on which groups' holiday hours apply."""


@holidays_group.command("list")
@home_option
@json_option
def list_holidays(home: Path, as_json: bool) -> None:
    """List the holidays.

    \b
    irisdoor holidays list
    """
    from irisdoor.gallery.groups import holidays
    from irisdoor.gallery.store import Gallery

    with Gallery(home, read_only=True) as gallery:
        found = holidays(gallery)
    for day, label in found.items():
        record = {"date": day.isoformat(), "label": label}
        emit(record, f"{day:%a} {day}  {label}".rstrip(), as_json=as_json)
    if not (found or as_json):
        say("No holidays yet: irisdoor holidays add DATE")


def _set_holidays(
    home: Path, first: str, last: str | None, label: str | None, as_json: bool
) -> None:
    from irisdoor.gallery.groups import set_holidays
    from irisdoor.gallery.roster_dates import parse_date
    from irisdoor.gallery.store import Gallery

    start, end = parse_date(first), parse_date(last or first)
    with Gallery(home) as gallery:
        set_holidays(gallery, start, end, label)
    days = f"{start:%a} {start}" + (f" to {end:%a} {end}" if last else "")
    text = f"No longer a holiday: {days}." if label is None else f"Holiday: {days}."
    emit(
        {"first": str(start), "last": str(end), "holiday": label is not None}, text, as_json=as_json
    )


through_option = click.option("--through", metavar="DATE", help="The last day of several.")


@holidays_group.command("add")
@click.argument("day", metavar="DATE")
@through_option
@click.option("--label", default="", help="What the day is called.")
@home_option
@json_option
def add_holiday(day: str, through: str | None, label: str, home: Path, as_json: bool) -> None:
    """Add a holiday, or a run of them.

    \b
    irisdoor holidays add 2027-12-24 --through 2027-12-26 --label Christmas
    """
    _set_holidays(home, day, through, label, as_json)


@holidays_group.command("remove")
@click.argument("day", metavar="DATE")
@through_option
@home_option
@json_option
def remove_holiday(day: str, through: str | None, home: Path, as_json: bool) -> None:
    """Make a holiday an ordinary day again.

    \b
    irisdoor holidays remove 2027-12-24
    """
    _set_holidays(home, day, through, None, as_json)


@click.command()
@click.argument("name")
@click.option("--at", "when", metavar="TIME", help="In the door's time zone.  [default: now]")
@click.option("--door", help="At another door of the site.")
@home_option
@json_option
def why(name: str, when: str | None, door: str | None, home: Path, as_json: bool) -> None:
    """Explain whether a person may enter, as the door decides it. Exits 1 if not.

    It applies today's rights to the time given; `log` says what happened in the past.

    \b
    irisdoor why "Ada Lovelace"
    irisdoor why "Ada Lovelace" --at "Sat 23:30" --door back
    """
    from irisdoor.gallery import clock, doors, moments, people
    from irisdoor.gallery.store import Gallery
    from irisdoor.gallery.view import View

    with Gallery(home, read_only=True) as gallery:
        zone, state = gallery.config.site.zone(), clock.check(gallery)
        at = state.now if when is None else moments.parse(when, state.now, zone, ahead=True)
        doubtful = when is None and state.doubt is not None
        door = doors.known_name(gallery, door) if door else gallery.door
        view = View(gallery)
        decided = [
            (person, view.decide(person.id, at, doubtful, door=door))
            for person in people.find_all(gallery, name)
        ]
    local = datetime.fromtimestamp(at).astimezone(zone)
    for person, decision in decided:
        verb = "may enter" if decision.granted else "may not enter"
        emit(
            {"person": person.name, "door": door, "time": local.isoformat(timespec="seconds")}
            | decision._asdict(),
            f"{person.name} {verb} at {door} on {local:%a %Y-%m-%d %H:%M %Z} "
            f"({decision.reason}): {decision.explanation}.",
            as_json=as_json,
        )
    if not any(decision.granted for _, decision in decided):
        raise SystemExit(1)
