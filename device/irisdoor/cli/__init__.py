"""The `irisdoor` command. Its modules import what is heavy only when a command runs."""

from pathlib import Path
from typing import Any

import click

from irisdoor.cli import (
    access,
    aim,
    backup,
    bench,
    demo,
    doctor,
    door,
    enroll,
    evaluate,
    fleet,
    identify,
    log,
    people,
    rights,
    roster,
    site,
    sync,
    train,
)
from irisdoor.cli.common import HOME_HELP, say
from irisdoor.errors import IrisdoorError

people.people.add_command(roster.import_people)
people.people.add_command(roster.export_people)

_SECTIONS: dict[str, list[click.Command]] = {
    "Start": [demo.demo, site.init, doctor.doctor, aim.aim, door.pulse, door.pins],
    "The door": [
        door.run,
        door.status,
        door.unlock,
        door.hold_open,
        door.lockdown,
        log.log_command,
    ],
    "People": [
        enroll.enroll,
        people.people,
        rights.groups_group,
        rights.holidays_group,
        rights.why,
        access.suspend,
        access.resume,
        access.revoke,
        access.reinstate,
        access.erase,
    ],
    "Upkeep": [
        backup.backup_command,
        backup.restore,
        backup.trust_backup,
        site.check,
        site.clock_command,
    ],
    "Several doors": [
        fleet.join_command,
        fleet.clone_command,
        sync.sync_command,
        fleet.doors_group,
        people.list_conflicts,
    ],
    "Images and measurement": [
        identify.identify,
        identify.inspect,
        evaluate.evaluate,
        evaluate.compare_methods,
        bench.bench,
        train.train,
    ],
}
_FOR_PEERS = [sync.sync_serve_command, fleet.join_serve_command]
_HELP_WIDTH = 100


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except IrisdoorError as error:
            for line in f"Error: {error}".split("\n"):
                say(line, err=True)
            ctx.exit(error.exit_status)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [
                        (f"{each.name:<15}", each.get_short_help_str(_HELP_WIDTH))
                        for each in commands
                    ]
                )


@click.group(
    cls=_Group,
    name="irisdoor",
    commands=[each for section in (*_SECTIONS.values(), _FOR_PEERS) for each in section],
    context_settings={"max_content_width": _HELP_WIDTH},
)
@click.option("--home", type=click.Path(path_type=Path), envvar="IRISDOOR_HOME", help=HOME_HELP)
@click.version_option(package_name="irisdoor")
def main(home: Path | None) -> None:
    """An iris-recognition door controller.

    Exit status: 0 done, 1 a refusal or a negative answer, 2 a usage or input error.
    """
