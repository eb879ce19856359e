"""`irisdoor train`."""

from pathlib import Path

import click

from irisdoor.cli.common import say
from irisdoor.errors import InputError

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--masked",
    type=(_FOLDER, _FOLDER),
    multiple=True,
    metavar="EYES MASKS",
    help="Eyes, and masks of their visible iris under the same subjects and names.",
)
@click.option(
    "--unmasked",
    type=_FOLDER,
    multiple=True,
    metavar="EYES",
    help="Eyes without masks. The installed networks label them.",
)
@click.option(
    "--minutes",
    type=click.FloatRange(0, 10_000, min_open=True),
    default=60.0,
    show_default=True,
    help="How long to train.",
)
def train(
    out: Path, masked: tuple[tuple[Path, Path], ...], unmasked: tuple[Path, ...], minutes: float
) -> None:
    """Train the networks that find and segment eyes.

    Writes locator.tflite and segmenter.tflite into OUT. Rendered eyes are always mixed in, and
    a third of the subjects are left out for `evaluate --held-out`.

    \b
    irisdoor train weights --masked eyes/iitd masks/iitd --unmasked our-eyes
    """
    try:
        from irisdoor.research.training import recipe
    except ModuleNotFoundError as error:
        raise InputError(
            f"Training needs {error.name}. In the checkout, run: pip install '.[train]'"
        ) from error
    for path in recipe.train(masked, unmasked, minutes, out):
        say(f"Wrote {path}")
