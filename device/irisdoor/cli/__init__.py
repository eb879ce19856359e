"""The `irisdoor` command. Its modules import what is heavy only when a command runs."""

import importlib
import pkgutil
from pathlib import Path
from typing import Any

import click

from irisdoor.cli.common import HOME_HELP, say
from irisdoor.errors import IrisdoorError


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except IrisdoorError as error:
            for line in f"Error: {error}".split("\n"):
                say(line, err=True)
            ctx.exit(error.exit_status)


@click.group(cls=_Group, name="irisdoor")
@click.option("--home", type=click.Path(path_type=Path), envvar="IRISDOOR_HOME", help=HOME_HELP)
@click.version_option(package_name="irisdoor")
def main(home: Path | None) -> None:
    """An iris-recognition door controller.

    Exit status: 0 done, 1 a refusal or a negative answer, 2 a usage or input error.
    """


for _module in pkgutil.iter_modules(__path__):
    for _command in getattr(importlib.import_module(f"{__name__}.{_module.name}"), "COMMANDS", ()):
        main.add_command(_command)
