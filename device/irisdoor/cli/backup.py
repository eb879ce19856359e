"""backup, restore and trust-backup."""

import os
import sys
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from irisdoor.cli.common import emit, home_option, json_option
from irisdoor.cli.layout import emit_lines

if TYPE_CHECKING:
    from irisdoor.gallery.backup import Cover, Restored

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


def _made(cover: "Cover") -> datetime:
    return datetime.fromtimestamp(int(cover.time)).astimezone()


def _facts(cover: "Cover") -> dict[str, str | int]:
    return {"made": _made(cover).isoformat(), "made_at": cover.door, "people": cover.people}


def _describe(cover: "Cover") -> str:
    made = f"{_made(cover):%Y-%m-%d %H:%M %Z}"
    return f"backup of door {cover.door}, made {made} (people: {cover.people})"


@click.command("backup")
@file_argument
@click.option("--verify", is_flag=True, help="Check an existing backup, and write nothing.")
@home_option
@json_option
def backup_command(file: Path, verify: bool, home: Path, as_json: bool) -> None:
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
        cover = backup.verify(file, _passphrase())
        text = f"{file} is an intact {_describe(cover)}."
    else:
        with Gallery(home) as gallery:
            cover = backup.write(gallery, file, _passphrase(new=True))
        text = f"Wrote and verified {file}: a {_describe(cover)}."
    emit({"file": str(file), **_facts(cover)}, text, as_json=as_json)


def _account(done: "Restored") -> Iterator[str]:
    if done.merged:
        yield f"Merged the {_describe(done.cover)} into door {done.door}."
        yield f"People added or changed: {done.merged.people}; erased: {done.merged.erased}."
        yield "Later revocations and erasures are not in it; those known here still hold."
    else:
        yield f"Restored the {_describe(done.cover)} as door {done.door}."
        yield "Later revocations and erasures are not in it: sync, or make them again."
    if done.cover.limited:
        yield "A limited door made this backup, so other doors take nothing from it and will not"
        yield "know a door made from it. To replace a limited door, join an empty home instead."
    if done.damaged_copy:
        yield f"The damaged gallery is kept as {done.damaged_copy}, until the next erasure."
    if done.awaiting_sync:
        yield "This door admits nobody until `irisdoor sync` has reached another door."
        yield "If none can be reached: irisdoor trust-backup"


@click.command()
@file_argument
@click.option("--door", metavar="NAME", help="Make another door of the site, with this name.")
@click.option("--trust", is_flag=True, help="Admit people before a first sync, as `trust-backup`.")
@home_option
@json_option
def restore(file: Path, door: str | None, trust: bool, home: Path, as_json: bool) -> None:
    """Restore a backup.

    Into a fresh or ruined home, it replaces the door that made the backup. Into a live home it
    merges, and never brings back someone revoked or erased.

    \b
    irisdoor restore site.backup
    irisdoor restore site.backup --door back
    """
    from irisdoor.gallery import backup

    done = backup.restore(home, file, _passphrase(), door=door, trust=trust)
    outcome = {"door": done.door, "merged": bool(done.merged), "awaiting_sync": done.awaiting_sync}
    emit_lines({**_facts(done.cover), **outcome}, _account(done), as_json=as_json)


@click.command("trust-backup")
@home_option
@json_option
def trust_backup(home: Path, as_json: bool) -> None:
    """Let a restored door admit people before it has synced.

    Anyone who was revoked after the backup was made can then enter here.

    \b
    irisdoor trust-backup
    """
    from irisdoor.gallery import backup
    from irisdoor.gallery.store import Gallery

    with Gallery(home) as gallery:
        changed = backup.trust_backup(gallery)
    text = "This door now admits the backup's people." if changed else "This door was not waiting."
    emit({"changed": changed}, text, as_json=as_json)
