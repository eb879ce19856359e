"""init, check and clock."""

from datetime import datetime
from pathlib import Path

import click

from irisdoor.cli.common import emit, home_option, json_option, say
from irisdoor.cli.layout import emit_lines


@click.command()
@click.option("--door", required=True, metavar="NAME", help="This door's name, such as front.")
@home_option
@json_option
def init(door: str, home: Path, as_json: bool) -> None:
    """Start a new site, with this as its first door.

    Writes door.toml, the site key and an empty gallery. For a further door of the same site,
    use `join` or `restore --door` instead.

    \b
    irisdoor init --door front
    """
    from irisdoor.config import FILE_NAME
    from irisdoor.gallery.home import create

    with create(home, door) as gallery:
        lines = [
            f"Door {gallery.door} is set up. Its settings are in {home / FILE_NAME}.",
            "Next: irisdoor enroll NAME --consent REF",
        ]
        emit_lines({"door": gallery.door, "home": str(home)}, lines, as_json=as_json)


@click.command()
@home_option
@json_option
def check(home: Path, as_json: bool) -> None:
    """Read the whole gallery and log, and report any damage.

    The next sync asks the other doors for what is damaged here; a restore mends it too.

    \b
    irisdoor check
    """
    from irisdoor.gallery import health
    from irisdoor.gallery.store import Gallery

    with Gallery(home) as gallery:
        problems = health.check(gallery)
    for problem in problems:
        emit({"problem": problem}, problem, as_json=as_json)
    if problems:
        say("To mend: `irisdoor sync`, or `irisdoor restore FILE`.", err=True)
        raise SystemExit(1)
    if not as_json:
        say("Every record, eye and log row is intact.")


@click.command("clock")
@click.option("--confirm", is_flag=True, help="Say that the time shown is right.")
@home_option
@json_option
def clock_command(confirm: bool, home: Path, as_json: bool) -> None:
    """Show the door's time, and whether it is believed.

    While it is doubtful, people with hours or dates are refused. Network time ends the doubt;
    without a network, set the clock and confirm it.

    \b
    irisdoor clock
    irisdoor clock --confirm
    """
    from irisdoor.gallery import clock, log
    from irisdoor.gallery.store import Gallery

    with Gallery(home) as gallery:
        if confirm:
            with gallery.write():
                clock.confirm(gallery)
                log.act(gallery, "clock confirmed")
        state = clock.check(gallery)
        local = datetime.fromtimestamp(state.now).astimezone(gallery.config.site.zone())
    verdict = f"doubtful: {state.doubt}" if state.doubt else "believed"
    record = {"time": local.isoformat(timespec="seconds"), "doubt": state.doubt}
    emit(record, f"{local:%a %Y-%m-%d %H:%M:%S %Z}, {verdict}", as_json=as_json)
    if state.doubt:
        raise SystemExit(1)
