"""The acts that bar a person, let them back or erase them."""

from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from irisdoor.cli.common import emit, home_option, json_option, printable
from irisdoor.cli.layout import emit_lines
from irisdoor.errors import RefusedError

if TYPE_CHECKING:
    from irisdoor.gallery.people import Person

reason_option = click.option("--reason", metavar="TEXT", help="Why; kept in the log.")


def _tell(person: "Person", text: str, as_json: bool) -> None:
    emit({"name": person.name, "status": person.status, "id": person.id}, text, as_json=as_json)


def _push(home: Path, as_json: bool) -> None:
    from irisdoor.cli.sync import push_and_report

    push_and_report(home, as_json=as_json)


@click.command()
@click.argument("name")
@reason_option
@home_option
@json_option
def revoke(name: str, reason: str | None, home: Path, as_json: bool) -> None:
    """Bar a person from every door, until an explicit `reinstate`.

    Their eyes stay on record, so that they cannot enrol under another name. The other doors
    are told at once; the exit status is 1 until all have confirmed.

    \b
    irisdoor revoke "Ada Lovelace" --reason "membership ended"
    """
    from irisdoor.gallery import status
    from irisdoor.gallery.store import Gallery

    with Gallery(home) as gallery:
        for person in status.revoke(gallery, name, reason):
            _tell(person, f"Revoked {person.name or person.id}.", as_json)
    _push(home, as_json)


@click.command()
@click.argument("name")
@reason_option
@home_option
@json_option
def suspend(name: str, reason: str | None, home: Path, as_json: bool) -> None:
    """Bar a person from every door, until `resume`. The other doors are told at once.

    \b
    irisdoor suspend "Ada Lovelace" --reason "fees overdue"
    """
    from irisdoor.gallery import status
    from irisdoor.gallery.store import Gallery

    with Gallery(home) as gallery:
        for person in status.suspend(gallery, name, reason):
            _tell(person, f"Suspended {person.name or person.id}.", as_json)
    _push(home, as_json)


@click.command()
@click.argument("name")
@reason_option
@home_option
@json_option
def resume(name: str, reason: str | None, home: Path, as_json: bool) -> None:
    """End a suspension. It does not undo a revocation.

    \b
    irisdoor resume "Ada Lovelace"
    """
    from irisdoor.gallery import status
    from irisdoor.gallery.store import Gallery

    with Gallery(home) as gallery:
        person = status.resume(gallery, name, reason)
    _tell(person, f"The suspension has ended. {person.name} is {person.status}.", as_json)


@click.command()
@click.argument("name")
@reason_option
@home_option
@json_option
def reinstate(name: str, reason: str | None, home: Path, as_json: bool) -> None:
    """Undo a mistaken revocation. One that this door has not heard of yet still holds.

    \b
    irisdoor reinstate "Ada Lovelace" --reason "revoked the wrong Ada"
    """
    from irisdoor.gallery import status
    from irisdoor.gallery.store import Gallery

    with Gallery(home) as gallery:
        person = status.reinstate(gallery, name, reason)
    _tell(person, f"The revocation is undone. {person.name} is {person.status}.", as_json)


def _confirm(question: str) -> None:
    try:
        agreed = click.confirm(printable(question), err=True)
    except click.Abort:
        agreed = False
    if not agreed:
        raise RefusedError("nothing was erased: answer y, or give --yes")


@click.command()
@click.argument("name")
@click.option("--yes", is_flag=True, help="Do not ask.")
@home_option
@json_option
def erase(name: str, yes: bool, home: Path, as_json: bool) -> None:
    """Erase a person's eyes and name for good, and print a receipt.

    Afterwards nothing stops them from enrolling again. The other doors are told at once; the
    exit status is 1 until all have confirmed, and `irisdoor sync` tries again.

    \b
    irisdoor erase "Ada Lovelace" --yes
    """
    from irisdoor.gallery import erasure, people
    from irisdoor.gallery.store import Gallery

    with Gallery(home) as gallery:
        if not yes:
            gallery.require_full()
            person = people.find(gallery, name)
            _confirm(f"Erase {person.name or person.id} for good?")
            name = person.id
        receipt = erasure.erase(gallery, name)
        local = datetime.now().astimezone(gallery.config.site.zone())
    emit_lines(
        {**asdict(receipt), "door": gallery.door, "time": local.isoformat(timespec="seconds")},
        [
            f"Erasure receipt for {receipt.name or 'a damaged record'} (record {receipt.id})",
            f"Erased at door {gallery.door} on {local:%Y-%m-%d %H:%M %Z}:",
            f"  - name, consent reference, rights, strips and templates (eyes: {receipt.eyes})",
            f"  - the link to them, and any notes, in {receipt.log_rows} log rows",
            "What remains:",
            *(f"  - {line}" for line in receipt.remains),
        ],
        as_json=as_json,
    )
    _push(home, as_json)
