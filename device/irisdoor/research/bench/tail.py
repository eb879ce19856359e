"""The impostor model against real pairs: `python -m irisdoor.research.bench.tail FOLDER...`."""

from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray

from irisdoor.iris.pipeline import encode
from irisdoor.iris.search import distances
from irisdoor.iris.threshold import chance
from irisdoor.research import datasets

_DISTANCES = (0.46, 0.455, 0.45, 0.445, 0.44)


def different_eyes(folder: Path) -> NDArray[np.float64]:
    """The sorted distances of every pair of different eyes, poor images included."""
    found = [
        (sample, made[0]) for sample in datasets.load(folder) if (made := encode(sample.read()))
    ]
    who, templates = datasets.identities([s for s, _ in found]), [t for _, t in found]
    return np.sort(distances(templates, templates)[who[:, None] < who])


@click.command()
@click.argument("folders", nargs=-1, type=click.Path(exists=True, path_type=Path))
def main(folders: tuple[Path, ...]) -> None:
    """Print how many pairs come within each distance, and how many the model allows."""
    click.echo(f"| Set | Pairs | {' | '.join(map(str, _DISTANCES))} | Nearest |")
    for folder in folders:
        found = different_eyes(folder)
        cells = (f"{(found <= d).sum():,} / {chance(d) * len(found):,.1f}" for d in _DISTANCES)
        click.echo(f"| {folder.name} | {len(found):,} | {' | '.join(cells)} | {found[0]:.4f} |")


if __name__ == "__main__":
    main()
