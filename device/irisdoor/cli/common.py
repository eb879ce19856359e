"""Options and output that the commands share."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

SERVICE_HOME = Path("/var/lib/irisdoor")
HOME_HELP = "The folder that holds this door's state.  [env: IRISDOOR_HOME]"


def _resolve_home(context: click.Context, _: click.Parameter, given: Path | None) -> Path:
    default = SERVICE_HOME if SERVICE_HOME.is_dir() else Path(click.get_app_dir("irisdoor"))
    return (given or context.find_root().params.get("home") or default).expanduser()


home_option = click.option(
    "--home", type=click.Path(path_type=Path), callback=_resolve_home, help=HOME_HELP
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")


def printable(text: str) -> str:
    """The text with control characters spelled out, so that it cannot drive a terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def say(text: str = "", *, err: bool = False) -> None:
    """Print one line that may hold users' text."""
    click.echo(printable(text), err=err)


def emit(record: Mapping[str, Any], text: str, *, as_json: bool) -> None:
    """Print one result, for a program or for a person."""
    if as_json:
        click.echo(json.dumps(record, allow_nan=False))
    else:
        say(text)
