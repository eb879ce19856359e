"""Which doors and laptops belong to the site: join, clone, and the list of doors."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from irisdoor.cli.common import emit, home_option, json_option, say
from irisdoor.cli.sync import push_and_report, summary

if TYPE_CHECKING:
    from irisdoor.gallery.doors import Role
    from irisdoor.gallery.store import Gallery

_replace_option = click.option(
    "--replace", is_flag=True, help="Take the place of a dead one that has this name."
)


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
        say(f"Joined {summary(join.join(gallery, target, terms, my_address))}")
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
    say(f"Cloned {summary(join.clone(home, target, name, replace))}")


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


@click.command("join-serve", hidden=True)
@home_option
def join_serve_command(home: Path) -> None:
    """The other end of `join` and `clone`, which run it through ssh."""
    from irisdoor.fleet import join

    join.serve(home)
