"""The acts that bar a person, let them back or erase them."""

from datetime import datetime
from pathlib import Path

import click

from irisdoor.cli.common import home_option, printable, say

reason_option = click.option("--reason", metavar="TEXT", help="Why; kept in the log.")


def _push(home: Path) -> None:
    from irisdoor.cli.sync import push_and_report

    push_and_report(home)


@click.command()
@click.argument("name")
@reason_option
@home_option
def revoke(name: str, reason: str | None, home: Path) -> None:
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
            say(f"Revoked {person.name or person.id}.")
    _push(home)


@click.command()
@click.argument("name")
@reason_option
@home_option
def suspend(name: str, reason: str | None, home: Path) -> None:
    """Bar a person from every door, until `resume`. The other doors are told at once.

    \b
    irisdoor suspend "Ada Lovelace" --reason "fees overdue"
    """
    from irisdoor.gallery import status
    from irisdoor.gallery.store import Gallery

    with Gallery(home) as gallery:
        for person in status.suspend(gallery, name, reason):
            say(f"Suspended {person.name or person.id}.")
    _push(home)


@click.command()
@click.argument("name")
@reason_option
@home_option
def resume(name: str, reason: str | None, home: Path) -> None:
    """End a suspension. It does not undo a revocation.

    \b
    irisdoor resume "Ada Lovelace"
    """
    from irisdoor.gallery import status
    from irisdoor.gallery.store import Gallery

    with Gallery(home) as gallery:
        person = status.resume(gallery, name, reason)
    say(f"The suspension has ended. {person.name} is {person.status}.")


@click.command()
@click.argument("name")
@reason_option
@home_option
def reinstate(name: str, reason: str | None, home: Path) -> None:
    """Undo a mistaken revocation. One that this door has not heard of yet still holds.

    \b
    irisdoor reinstate "Ada Lovelace" --reason "revoked the wrong Ada"
    """
    from irisdoor.gallery import status
    from irisdoor.gallery.store import Gallery

    with Gallery(home) as gallery:
        person = status.reinstate(gallery, name, reason)
    say(f"The revocation is undone. {person.name} is {person.status}.")


@click.command()
@click.argument("name")
@click.option("--yes", is_flag=True, help="Do not ask.")
@home_option
def erase(name: str, yes: bool, home: Path) -> None:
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
            click.confirm(printable(f"Erase {person.name or person.id} for good?"), abort=True)
            name = person.id
        receipt = erasure.erase(gallery, name)
        local = datetime.now().astimezone(gallery.config.site.zone())
    say(f"Erasure receipt for {receipt.name or 'a damaged record'} (record {receipt.id})")
    say(f"Erased at door {gallery.door} on {local:%Y-%m-%d %H:%M %Z}:")
    say(f"  - name, consent reference, rights, and strips and templates (eyes: {receipt.eyes})")
    say(f"  - the link to them, and any notes, in {receipt.log_rows} log rows")
    say("What remains:")
    for line in receipt.remains:
        say(f"  - {line}")
    _push(home)


COMMANDS = [revoke, suspend, resume, reinstate, erase]
