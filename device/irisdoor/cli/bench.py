"""`irisdoor bench`."""

from pathlib import Path

import click

from irisdoor.cli.common import emit, json_option


@click.command()
@click.argument("folder", required=False, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--large",
    is_flag=True,
    help="Also 100,000 templates, 10,000 people, a 30-megapixel frame and, with FOLDER, "
    "the fast search's recall. Needs 2 GB of memory.",
)
@click.option(
    "--open-iris",
    "open_iris",
    type=click.Path(exists=True, dir_okay=False, executable=True, path_type=Path),
    metavar="PYTHON",
    help="Also time open-iris, in the environment of this Python.",
)
@json_option
def bench(folder: Path | None, large: bool, open_iris: Path | None, as_json: bool) -> None:
    """Time each stage and interface on this machine.

    It uses rendered eyes, or the images in FOLDER, and touches no home, pin or camera. The
    targets are for a desktop core; a Pi is slower.

    \b
    irisdoor bench
    irisdoor bench our-eyes --large
    """
    from irisdoor.research.bench import suite

    for row in suite.run(folder, open_iris, large=large):
        verdict = (
            "" if row.met is None else f"target {row.target:g}: {'met' if row.met else 'MISSED'}"
        )
        text = f"{row.name:<62}{row.value:>10,.2f} {row.unit:<8}{verdict}"
        emit({**row._asdict(), "met": row.met}, text.rstrip(), as_json=as_json)
