"""backup, restore and trust-backup."""

import os
import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from irisdoor.cli.common import home_option, say

if TYPE_CHECKING:
    from irisdoor.gallery.backup import Cover

file_argument = click.argument("file", type=click.Path(dir_okay=False, path_type=Path))


def _passphrase(*, new: bool = False) -> str:
    if passphrase := os.environ.get("IRISDOOR_PASSPHRASE"):
        return passphrase
    try:
        return click.prompt("Passphrase", hide_input=True, confirmation_prompt=new, err=True)
    except click.Abort:
        if sys.stdin.isatty():
            raise
        raise click.UsageError("no passphrase: type one, or set IRISDOOR_PASSPHRASE") from None


def _describe(cover: "Cover") -> str:
    made = datetime.fromtimestamp(cover.time).astimezone()
    return f"backup of door {cover.door}, made {made:%Y-%m-%d %H:%M %Z} (people: {cover.people})"


@click.command("backup")
@file_argument
@click.option("--verify", is_flag=True, help="Check an existing backup, and write nothing.")
@home_option
def backup_command(file: Path, verify: bool, home: Path) -> None:
    """Write the gallery, the log and the site key to one passphrase-sealed file.

    The door keeps running. The passphrase comes from a prompt or IRISDOOR_PASSPHRASE; without
    it nobody can open the file.

    \b
    irisdoor backup site.backup
    irisdoor backup site.backup --verify
    """
    from irisdoor.gallery import backup
    from irisdoor.gallery.store import Gallery

    if verify:
        say(f"{file} is an intact {_describe(backup.verify(file, _passphrase()))}.")
        return
    with Gallery(home) as gallery:
        cover = backup.write(gallery, file, _passphrase(new=True))
    say(f"Wrote and verified {file}: a {_describe(cover)}.")


@click.command()
@file_argument
@click.option("--door", metavar="NAME", help="Make another door of the site, with this name.")
@click.option("--trust", is_flag=True, help="Admit people before a first sync, as `trust-backup`.")
@home_option
def restore(file: Path, door: str | None, trust: bool, home: Path) -> None:
    """Restore a backup.

    Into a fresh or ruined home, it replaces the door that made the backup. Into a live home it
    merges, and never brings back someone revoked or erased.

    \b
    irisdoor restore site.backup
    irisdoor restore site.backup --door back
    """
    from irisdoor.gallery import backup

    done = backup.restore(home, file, _passphrase(), door=door, trust=trust)
    if done.merged:
        say(f"Merged the {_describe(done.cover)} into door {done.door}.")
        say(f"People added or changed: {done.merged.people}; erased: {done.merged.erased}.")
        say("Revocations and erasures made later are not in it; those known here still hold.")
    else:
        say(f"Restored the {_describe(done.cover)} as door {done.door}.")
        say("Revocations and erasures made later are not in it: sync, or make them again.")
    if done.cover.limited:
        say("A limited door made this backup, so other doors take nothing from it and will not")
        say("know a door made from it. To replace a limited door, join an empty home instead.")
    if done.damaged_copy:
        say(f"The damaged gallery is kept as {done.damaged_copy}, until the next erasure.")
    if done.awaiting_sync:
        say("This door admits nobody until `irisdoor sync` has reached another door.")
        say("If none can be reached: irisdoor trust-backup")


@click.command("trust-backup")
@home_option
def trust_backup(home: Path) -> None:
    """Let a restored door admit people before it has synced.

    Anyone who was revoked after the backup was made can then enter here.

    \b
    irisdoor trust-backup
    """
    from irisdoor.gallery import backup
    from irisdoor.gallery.store import Gallery

    with Gallery(home) as gallery:
        changed = backup.trust_backup(gallery)
    say("This door now admits the backup's people." if changed else "This door was not waiting.")


COMMANDS = [backup_command, restore, trust_backup]
