"""The `people` group, and conflicts between people."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from irisdoor.cli.common import emit, home_option, json_option, say
from irisdoor.cli.layout import emit_lines, print_table

if TYPE_CHECKING:
    from irisdoor.gallery.people import Person


def _dates(person: "Person") -> str:
    bounds = (("from", person.starts), ("until", person.ends))
    return " ".join(f"{word} {day}" for word, day in bounds if day)


def _show(person: "Person", as_json: bool) -> None:
    facts = {
        "name": person.name,
        "id": person.id,
        "status": person.status,
        "eyes": person.eyes or "none enrolled",
        "consent": person.consent or "none recorded",
        "groups": ", ".join(person.groups) or "none (every door, at any time)",
        "dates": _dates(person) or "no limit",
        "pupil check": "waived" if person.pupil_exempt else "required",
    }
    emit_lines(person.summary(), (f"{k:13}{v}" for k, v in facts.items()), as_json=as_json)


@click.group()
def people() -> None:
    """List, show and change people."""


@people.command("list")
@click.option("--status", type=click.Choice(["active", "suspended", "revoked"], False))
@click.option("--group", help="Only this group's members.")
@home_option
@json_option
def list_people(status: str | None, group: str | None, home: Path, as_json: bool) -> None:
    """List everyone, by name.

    \b
    irisdoor people list
    irisdoor people list --status revoked --json
    """
    from irisdoor.gallery import groups
    from irisdoor.gallery import people as roster
    from irisdoor.gallery.store import Gallery

    with Gallery(home, read_only=True) as gallery, gallery.read():
        found = [p for p in roster.everyone(gallery) if status in (None, p.status)]
        if group:
            [wanted] = map(roster.name_key, groups.spelled(gallery, [group]))
            found = [p for p in found if wanted in map(roster.name_key, p.groups)]
        damage = roster.damage(gallery)
    if as_json:
        click.echo("".join(json.dumps(p.summary()) + "\n" for p in found), nl=False)
    elif found:
        rows = [(p.name, p.status, str(p.eyes), ", ".join(p.groups), _dates(p)) for p in found]
        print_table(("NAME", "STATUS", "EYES", "GROUPS", "DATES"), rows)
    elif not damage:
        say("Nobody." if status or group else "Nobody yet: irisdoor enroll NAME --consent REF")
    if damage:
        raise damage


@people.command()
@click.argument("name")
@home_option
@json_option
def show(name: str, home: Path, as_json: bool) -> None:
    """Show one person. Wherever a name is asked for, the start of an id will do.

    \b
    irisdoor people show "Ada Lovelace"
    """
    from irisdoor.gallery.people import find_all
    from irisdoor.gallery.store import Gallery

    with Gallery(home, read_only=True) as gallery:
        for person in find_all(gallery, name):
            _show(person, as_json)


@people.command("set")
@click.argument("name")
@click.option("--group", "groups", multiple=True, help="Their groups from now on; repeatable.")
@click.option("--no-groups", is_flag=True, help="Take them out of all groups: any door, any time.")
@click.option("--from", "starts", metavar="DATE", help="Their first day, or none.")
@click.option("--until", "ends", metavar="DATE", help="Their last day, or none.")
@click.option("--consent", metavar="REF", help="Where their consent is recorded.")
@click.option("--name", "rename", metavar="NEW", help="Rename them.")
@click.option(
    "--pupil-exempt/--no-pupil-exempt",
    default=None,
    help="Waive the pupil check for someone whose pupils do not react, or require it again.",
)
@home_option
@json_option
def set_person(
    name: str,
    groups: tuple[str, ...],
    no_groups: bool,
    starts: str | None,
    ends: str | None,
    consent: str | None,
    rename: str | None,
    pupil_exempt: bool | None,
    home: Path,
    as_json: bool,
) -> None:
    """Change a person's groups, dates, name or pupil check. Every change is logged.

    \b
    irisdoor people set "Ada Lovelace" --group members --group keyholders
    irisdoor people set "Ada Lovelace" --from 2027-03-01 --until "31 March 2027"
    irisdoor people set "Ada Lovelace" --pupil-exempt
    """
    from irisdoor.gallery.people import Edit, change
    from irisdoor.gallery.roster_dates import parse_date
    from irisdoor.gallery.store import Gallery

    if groups and no_groups:
        raise click.UsageError("give --group or --no-groups, not both")
    given: dict[str, Any] = {"groups": groups} if groups or no_groups else {}
    for key, text in (("starts", starts), ("ends", ends)):
        if text is not None:
            given[key] = None if text.strip().lower() == "none" else parse_date(text)
    if consent is not None:
        given["consent"] = consent
    if not given and rename is None and pupil_exempt is None:
        raise click.UsageError("say what to change")
    with Gallery(home) as gallery:
        person = change(gallery, Edit(name, **given), rename=rename, pupil_exempt=pupil_exempt)
    _show(person, as_json)


@people.command()
@click.argument("name")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@home_option
@json_option
def data(name: str, file: Path, home: Path, as_json: bool) -> None:
    """Write everything held about a person to a ZIP file, to give to them.

    \b
    irisdoor people data "Ada Lovelace" ada.zip
    """
    from irisdoor.gallery import dossier
    from irisdoor.gallery.store import Gallery

    with Gallery(home) as gallery:
        person = dossier.write(gallery, name, file)
    text = f"Wrote {file} for {person.name}. It is not sealed: hand it over, then delete it."
    emit({"name": person.name, "file": str(file)}, text, as_json=as_json)


@click.command("conflicts")
@home_option
@json_option
def list_conflicts(home: Path, as_json: bool) -> None:
    """List names and eyes that were enrolled at two doors. Exits 1 if there are any.

    \b
    irisdoor conflicts
    """
    from irisdoor.gallery.conflicts import conflicts
    from irisdoor.gallery.store import Gallery

    with Gallery(home) as gallery:
        found = conflicts(gallery)
    for conflict in found:
        record = {"conflict": conflict.kind, "people": [p.summary() for p in conflict.people]}
        emit(record, str(conflict), as_json=as_json)
    if found:
        say("One person twice: sync, then `irisdoor erase ID` for the spare record;", err=True)
        say("  if one is revoked or suspended, that is the one to keep.", err=True)
        say("Two people of one name: `irisdoor people set ID --name NEW`.", err=True)
        raise SystemExit(1)
    if not as_json:
        say("No conflicts.")
