"""`people import` and `people export`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from irisdoor.cli.common import emit, home_option, json_option, say
from irisdoor.cli.files import write_private

if TYPE_CHECKING:
    from irisdoor.gallery.roster import Imported

_MOST_SHOWN = 20


@click.command("import")
@click.argument("file", type=click.Path(path_type=Path, readable=False))
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
@click.option(
    "--date-order",
    type=click.Choice(["dmy", "mdy", "ymd"], case_sensitive=False),
    help="How to read dates such as 01/02/2027.",
)
@click.option("--clear-empty", is_flag=True, help="Let an empty cell remove a group or a date.")
@click.option("--encoding", default="utf-8", show_default=True, help="Such as windows-1252.")
@json_option
@home_option
def import_people(
    file: Path,
    dry_run: bool,
    date_order: str | None,
    clear_empty: bool,
    encoding: str,
    as_json: bool,
    home: Path,
) -> None:
    """Add and update people from a spreadsheet saved as CSV: all of them, or none.

    It needs a name column; group, starts, ends, consent and status are optional. People who are
    not in the file stay as they are. It is safe to repeat.

    \b
      irisdoor people import members.csv --dry-run
      irisdoor people import members.csv --date-order dmy
    """
    from irisdoor.cli.sync import push_and_report
    from irisdoor.gallery.roster import import_roster
    from irisdoor.gallery.store import Gallery

    with Gallery(home) as gallery:
        done = import_roster(
            gallery,
            file,
            encoding=encoding,
            date_order=date_order,
            clear_empty=clear_empty,
            dry_run=dry_run,
        )
    if as_json:
        record = {**asdict(done.people), "barred": done.barred, "notes": done.notes}
        emit({**record, "dry_run": dry_run}, "", as_json=True)
    else:
        _report(done, dry_run)
    if done.barred and not dry_run:
        push_and_report(home, as_json=as_json)


def _report(done: "Imported", dry_run: bool) -> None:
    lists = {"Added": done.people.added, "Changed": done.people.changed}
    for name, status in done.barred.items():
        lists.setdefault(status.capitalize(), []).append(name)
    for label, names in lists.items():
        shown = "; ".join(names[:_MOST_SHOWN] + ["..."] * (len(names) > _MOST_SHOWN))
        say(f"{label} {len(names)}{': ' * bool(names)}{shown}")
    say(f"Unchanged {len(done.people.unchanged)}")
    if done.people.new_groups:
        say(f"New groups: {'; '.join(done.people.new_groups)}")
        say("A new group may enter at every door at any time, until `irisdoor groups set`.")
    for note in done.notes[:_MOST_SHOWN]:
        say(note)
    if len(done.notes) > _MOST_SHOWN:
        say(f"And {len(done.notes) - _MOST_SHOWN} more notes, which --json lists.")
    if dry_run:
        say("This was a dry run: nothing was changed.")


@click.command("export")
@click.argument("file", required=False, type=click.Path(dir_okay=False, path_type=Path))
@home_option
def export_people(file: Path | None, home: Path) -> None:
    """Write the roster as CSV, to FILE or to standard output. It holds no biometrics.

    \b
      irisdoor people export members.csv
      irisdoor people export | grep visitors
    """
    from irisdoor.gallery.roster import export_roster
    from irisdoor.gallery.store import Gallery

    with Gallery(home, read_only=True) as gallery:
        lines = list(export_roster(gallery))
    if file is None or file == Path("-"):
        click.echo("".join(lines).encode(), nl=False)
    else:
        # Without a byte-order mark, Excel garbles accents.
        write_private(file, "".join(lines).encode("utf-8-sig"))
        say(f"Wrote {file}. People: {len(lines) - 1}.")
