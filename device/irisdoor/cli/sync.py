"""Several doors: sync, join, clone, and the list of doors."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from irisdoor.cli.common import emit, home_option, json_option, say
from irisdoor.errors import RefusedError

if TYPE_CHECKING:
    from irisdoor.fleet.exchange import Exchanged, Tally
    from irisdoor.fleet.sync import Outcome
    from irisdoor.gallery.doors import Role
    from irisdoor.gallery.store import Gallery

_TALLY_WORDS = {
    "people": ("person", "people"),
    "erased": ("erasure", "erasures"),
    "other": ("group or door record", "group or door records"),
    "events": ("log row", "log rows"),
    "refused": ("change refused from a limited door", "changes refused from a limited door"),
}
_replace_option = click.option(
    "--replace", is_flag=True, help="Take the place of a dead one that has this name."
)


def _in_words(tally: "Tally") -> str:
    counts = ((getattr(tally, key), words) for key, words in _TALLY_WORDS.items())
    return ", ".join(f"{n:,} {words[n != 1]}" for n, words in counts if n) or "nothing"


def _summary(done: "Exchanged", dry_run: bool = False) -> str:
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
        emit(record, _summary(done, dry_run) if done else "", as_json=as_json)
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


@click.command("join")
@click.argument("destination", metavar="USER@HOST")
@click.option("--door", "name", help="The new door's name, if `init` has not given it one.")
@click.option("--limited", is_flag=True, help="It may send only its log and suspensions.")
@click.option("--address", default="", help="HOST[:PORT] at which the other doors reach it.")
@click.option("--my-address", help="HOST[:PORT] of this door.  [default: its host name]")
@_replace_option
@home_option
def join_command(
    destination: str,
    name: str | None,
    limited: bool,
    address: str,
    my_address: str | None,
    replace: bool,
    home: Path,
) -> None:
    """Make another machine a door of this site.

    Over your own login, it hands over the site key and the gallery, and installs keys that can do
    nothing but sync. Safe to run again.

    \b
    Examples:
      irisdoor join admin@back.local --door back
      irisdoor join admin@gate.local --door gate --limited
    """
    from irisdoor.fleet import join, ssh
    from irisdoor.gallery.store import Gallery

    target = ssh.Target(destination, may_prompt=sys.stdin.isatty())
    terms = join.Terms(name, "limited" if limited else None, address, replace)
    with Gallery(home) as gallery:
        say(f"Joined {_summary(join.join(gallery, target, terms, my_address))}")
        push_and_report(home)
        _print_doors(gallery)


@click.command("clone")
@click.argument("destination", metavar="USER@HOST")
@click.option("--name", default="laptop", show_default=True, help="Its name in the log.")
@_replace_option
@home_option
def clone_command(destination: str, name: str, replace: bool, home: Path) -> None:
    """Make this computer an admin's copy of a door's site.

    It needs no camera or pins. It holds the site key, so keep its disk encrypted.

    \b
    Example:
      irisdoor clone admin@front.local
    """
    from irisdoor.fleet import join, ssh

    target = ssh.Target(destination, may_prompt=sys.stdin.isatty())
    say(f"Cloned {_summary(join.clone(home, target, name, replace))}")


def _print_doors(gallery: "Gallery", as_json: bool = False) -> None:
    from irisdoor.fleet import contacts, keys
    from irisdoor.gallery.doors import doors

    known = {contact.door.id: contact for contact in contacts.contacts(gallery)}
    rows = []
    for door in doors(gallery):
        link, contact = keys.link_of(door), known.get(door.id)
        address = (link and link.address) or (contact and contact.heard.route) or None
        state = "retired" if door.retired else "replaced" if door.replaced else "in service"
        words = contact.summary if contact else state
        if door.id == gallery.replica:
            words = "this one" if state == "in service" else f"this one, {state}"
        record = {"door": door.name, "id": door.id, "role": door.role, "state": state}
        record_more = {"address": address, **(contact.as_json() if contact else {})}
        rows.append((record | record_more, (door.name, door.role, address or "-"), words))
    widths = [max(len(cells[column]) for _, cells, _ in rows) for column in range(3)]
    for each, cells, words in rows:
        emit(each, "  ".join([*map(str.ljust, cells, widths), words]), as_json=as_json)


@click.group("doors")
def doors_group() -> None:
    """List, limit, move and retire the site's doors and laptops."""


@doors_group.command("list")
@json_option
@home_option
def list_command(as_json: bool, home: Path) -> None:
    """Show each door's role, address and last contact.

    \b
    Example:
      irisdoor doors list
    """
    from irisdoor.gallery.store import Gallery

    with Gallery(home, read_only=True) as gallery:
        _print_doors(gallery, as_json)


@doors_group.command("set")
@click.argument("name")
@click.option("--role", type=click.Choice(["door", "limited", "laptop"]), help="What it may do.")
@click.option("--address", help="HOST[:PORT] at which the other doors reach it.")
@home_option
def set_command(name: str, role: "Role | None", address: str | None, home: Path) -> None:
    """Change a door's role or address, and tell every door.

    \b
    Examples:
      irisdoor doors set gate --role limited
      irisdoor doors set back --address back.lab.example:2222
    """
    from irisdoor.fleet import members
    from irisdoor.gallery.store import Gallery

    if not (role or address):
        raise click.UsageError("Give --role or --address.")
    with Gallery(home) as gallery:
        door = members.find(gallery, name)
        members.change(gallery, door, role, address)
    say(f"Changed {door.name}.")
    push_and_report(home)


@doors_group.command("retire")
@click.argument("name")
@click.confirmation_option(prompt="Retiring cannot be undone. Go on?")
@home_option
def retire_command(name: str, home: Path) -> None:
    """Shut a stolen or dismantled door or laptop out of the site, for good.

    \b
    Example:
      irisdoor doors retire gate --yes
    """
    from irisdoor.fleet import members
    from irisdoor.gallery.store import Gallery

    with Gallery(home) as gallery:
        door = members.find(gallery, name)
        members.retire(gallery, door)
        say(f"Retired {door.name}. Whoever has it still holds the site key, and the names, iris")
        say("data and log that it had. No door that has confirmed will sync with it again.")
        try:
            push_and_report(home)
        finally:
            if door.role != "laptop" and not members.dismiss(gallery, door):
                say(f"{door.name} itself did not answer. If it still works a lock, switch it off.")


@click.command("sync-serve", hidden=True)
@click.option("--peer", help="The replica whose SSH key this is.")
@home_option
def sync_serve_command(peer: str | None, home: Path) -> None:
    """The other end of `sync`, which runs it through ssh."""
    from irisdoor.fleet import sync

    sync.serve(home, peer)


@click.command("join-serve", hidden=True)
@home_option
def join_serve_command(home: Path) -> None:
    """The other end of `join` and `clone`, which run it through ssh."""
    from irisdoor.fleet import join

    join.serve(home)


COMMANDS = [
    sync_command,
    join_command,
    clone_command,
    doors_group,
    sync_serve_command,
    join_serve_command,
]
