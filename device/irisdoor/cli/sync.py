"""Syncing with the other doors, and reporting which have confirmed."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from irisdoor.cli.common import emit, home_option, json_option, say
from irisdoor.errors import RefusedError

if TYPE_CHECKING:
    from irisdoor.fleet.exchange import Exchanged, Tally
    from irisdoor.fleet.sync import Outcome
    from irisdoor.gallery.store import Gallery

_TALLY_WORDS = {
    "people": ("person", "people"),
    "erased": ("erasure", "erasures"),
    "other": ("group or door record", "group or door records"),
    "events": ("log row", "log rows"),
    "refused": ("change refused from a limited door", "changes refused from a limited door"),
}


def _in_words(tally: "Tally") -> str:
    counts = ((getattr(tally, key), words) for key, words in _TALLY_WORDS.items())
    return ", ".join(f"{n:,} {words[n != 1]}" for n, words in counts if n) or "nothing"


def summary(done: "Exchanged", dry_run: bool = False) -> str:
    """What travelled each way, in one line."""
    sent, received = ("would send", "would receive") if dry_run else ("sent", "received")
    return f"{done.peer.door}: {sent} {_in_words(done.sent)}; {received} {_in_words(done.received)}"


def _print_outcome(outcome: "Outcome", dry_run: bool, as_json: bool) -> None:
    from msgspec.structs import asdict

    done, name = outcome.exchanged, outcome.call.name
    record = {
        "door": done.peer.door if done else name,
        "sent": done and asdict(done.sent),
        "received": done and asdict(done.received),
        "error": outcome.error and str(outcome.error),
    }
    if done or as_json:
        emit(record, summary(done, dry_run) if done else "", as_json=as_json)
    if not done:
        say(f"{name}: {outcome.error}", err=True)


def _print_conflicts(gallery: "Gallery") -> None:
    from irisdoor.gallery.conflicts import conflicts

    for conflict in conflicts(gallery):
        say(f"Conflict, {conflict}. See `irisdoor conflicts`.", err=True)


def push_and_report(home: Path, *, as_json: bool = False) -> None:
    """Push to every door and say who has confirmed. Exits with 1 unless all have."""
    from irisdoor.fleet import contacts, sync
    from irisdoor.gallery.store import Gallery

    with Gallery(home) as gallery:
        if not any(contact.counts for contact in contacts.contacts(gallery)):
            return
        confirmation = sync.push(gallery)
    missing = confirmation.missing
    record = {
        "doors": confirmation.doors,
        "confirmed": confirmation.doors - len(missing),
        "missing": [contact.as_json() for contact in missing],
    }
    emit(record, str(confirmation), as_json=as_json)
    if missing and not as_json:
        for contact in missing:
            say(f"  {contact}")
        say("The change is saved here. The sync timer keeps trying, and so does `irisdoor sync`.")
    if missing:
        sys.exit(RefusedError.exit_status)


@click.command("sync")
@click.argument("places", nargs=-1, metavar="[USER@HOST | DOOR]...")
@click.option("--dry-run", is_flag=True, help="Say what would travel, and change neither end.")
@click.option("--quiet", is_flag=True, help="Print only what went wrong.")
@json_option
@home_option
def sync_command(
    places: tuple[str, ...], dry_run: bool, quiet: bool, as_json: bool, home: Path
) -> None:
    """Swap changes with the other doors, over SSH.

    With no argument it reaches every door, side by side. USER@HOST uses your own login, and is
    remembered. IRISDOOR_SSH names a command to run in place of ssh. Exits with 1 if a door was
    not reached.

    \b
    Examples:
      irisdoor sync
      irisdoor sync --dry-run admin@back.local
    """
    from irisdoor.fleet import sync
    from irisdoor.gallery import upkeep
    from irisdoor.gallery.store import Gallery

    people = []

    def report(outcome: "Outcome") -> None:
        people.append(outcome.exchanged and outcome.exchanged.received.people)
        if outcome.error or not quiet:
            _print_outcome(outcome, dry_run, as_json)

    with Gallery(home) as gallery:
        may_prompt = len(places) == 1 and sys.stdin.isatty()
        outcomes = sync.sync(gallery, places, dry_run=dry_run, may_prompt=may_prompt, report=report)
        unplaced = [] if places else sync.unplaced(gallery)
        for contact in unplaced:
            say(str(contact), err=True)
        if not (outcomes or unplaced or quiet):
            say("There is no other door to call: see `irisdoor join --help`.", err=True)
        if not dry_run:
            if any(people) and not quiet:
                _print_conflicts(gallery)
            upkeep.run(gallery)
    if unplaced or any(outcome.error for outcome in outcomes):
        sys.exit(RefusedError.exit_status)


@click.command("sync-serve", hidden=True)
@click.option("--peer", help="The replica whose SSH key this is.")
@home_option
def sync_serve_command(peer: str | None, home: Path) -> None:
    """The other end of `sync`, which runs it through ssh."""
    from irisdoor.fleet import sync

    sync.serve(home, peer)
