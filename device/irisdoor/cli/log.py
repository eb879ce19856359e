"""Reading the audit log."""

import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from irisdoor.cli.common import emit, home_option, json_option, say

if TYPE_CHECKING:
    from irisdoor.gallery.audit import Entry

SCREENFUL = 50


def _line(entry: "Entry") -> str:
    if entry.time is None:
        return f"({entry.event})"
    when = entry.time[:19].replace("T", " ") + ("?" if entry.clock_doubtful else " ")
    details = (
        "(erased)" if entry.erased else entry.person,
        entry.reason,
        entry.note and f'"{entry.note}"',
        entry.actor and f"by {entry.actor}",
    )
    return f"{when} {entry.door:8} {entry.event:20} {'  '.join(filter(None, details))}".rstrip()


@click.command("log")
@click.option("--person", "names", multiple=True, metavar="NAME", help="Repeatable.")
@click.option("--door", "doors", multiple=True, metavar="NAME", help="Repeatable.")
@click.option("--event", "events", multiple=True, help="Such as granted or denied; repeatable.")
@click.option("--since", metavar="TIME", help="Such as 2027-03-01, yesterday, 18:30 or 2h.")
@click.option("--until", metavar="TIME", help="A day alone includes that day.")
@click.option(
    "--last",
    "-n",
    type=click.IntRange(0, 2**62),
    metavar="N",
    help=f"Only the newest N rows.  [default: {SCREENFUL} on a terminal, otherwise all]",
)
@click.option("--follow", "-f", is_flag=True, help="Keep printing new rows, until Ctrl-C.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV for a spreadsheet.")
@home_option
@json_option
def log_command(
    names: tuple[str, ...],
    doors: tuple[str, ...],
    events: tuple[str, ...],
    since: str | None,
    until: str | None,
    last: int | None,
    follow: bool,
    as_csv: bool,
    home: Path,
    as_json: bool,
) -> None:
    """Show visits and admins' acts at all doors, oldest first.

    A question mark after the time says that the door's clock was doubtful.

    \b
    irisdoor log --person "Ada Lovelace" --since 7d
    irisdoor log --door front --event denied --follow
    irisdoor log --since 2027-03-01 --until 2027-03-31 --csv > march.csv
    """
    import msgspec

    from irisdoor.gallery import audit, moments, people
    from irisdoor.gallery.store import Gallery

    if as_csv and as_json:
        raise click.UsageError("give --csv or --json, not both")
    on_screen = sys.stdout.isatty() and not (as_csv or as_json)
    if last is None and (follow or on_screen):
        last = SCREENFUL
        if not follow:
            say(f"(at most the newest {SCREENFUL} rows; --last N shows more)", err=True)
    with Gallery(home, read_only=True) as gallery, suppress(*[KeyboardInterrupt] * follow):
        zone, now = gallery.config.site.zone(), time.time()
        query = audit.Query(
            [person.id for name in names for person in people.find_all(gallery, name)],
            audit.spelled(gallery, "door", doors),
            audit.spelled(gallery, "event", events),
            None if since is None else moments.parse(since, now, zone),
            None if until is None else moments.parse(until, now, zone, end=True),
            last,
        )
        for column, wanted in (("door", query.doors), ("event", query.events)):
            known = audit.distinct(gallery, column)
            for value in sorted(set(wanted) - set(known)):
                say(f"No row has the {column} {value!r} yet, only: {', '.join(known)}", err=True)
        entries = audit.read(gallery, query, follow=follow)
        if as_csv:
            for line in audit.as_csv(entries):
                click.echo(line.encode(), nl=False)
        else:
            for entry in entries:
                emit(msgspec.structs.asdict(entry), _line(entry), as_json=as_json)
