"""Liveness by kind of artefact: `python -m irisdoor.research.bench.liveness visits|prints`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random

import click
import numpy as np
from tqdm import tqdm

from irisdoor.config import Config
from irisdoor.door.attempt import Retries
from irisdoor.door.rehearsal import Rehearsal
from irisdoor.iris.images import list_images, read_image
from irisdoor.iris.liveness.prints import looks_printed
from irisdoor.iris.pipeline import find_eyes
from irisdoor.simulate.camera import Rig
from irisdoor.simulate.paper import PHOTO_LAB, Screen, print_on_paper, random_printer
from irisdoor.simulate.pose import Optics
from irisdoor.simulate.sensor import photograph
from irisdoor.simulate.trial import Club, Kind, Outcome, random_rig, random_subject, stage_visit

MEMBERS = 100
FLAWLESS_EVERY = 2  # every second print is too good for the print check


def run_visits(club: Club, kind: Kind, count: int, fps: float, seed: int = 0) -> Iterator[Outcome]:
    """Visits that are each a first try, which is when an artefact's chance is best."""
    members = list(club.identities)
    for number in range(count):
        rng = np.random.default_rng([seed, number])
        club.retries, club.rng = Retries(), Random(int(rng.integers(2**62)))
        printer = PHOTO_LAB if rng.integers(FLAWLESS_EVERY) == 0 else None
        subject = random_subject(kind, members[number % len(members)], rng, fps, printer)
        yield stage_visit(Rehearsal(club.config, club), subject, random_rig(rng, fps))


@click.group()
def main() -> None:
    """Measure the liveness checks."""


@main.command()
@click.option("--count", default=1000, show_default=True, help="Visits of each kind.")
@click.option("--fps", default=Rig().fps, show_default=True)
@click.option("--seed", default=0)
@click.argument("kinds", nargs=-1, type=click.Choice(Kind, case_sensitive=False))
def visits(count: int, fps: float, seed: int, kinds: tuple[Kind, ...]) -> None:
    """Simulated visits to the real loop, at default settings."""
    club = Club(Config(), range(MEMBERS))
    for kind in kinds or Kind:
        staged = run_visits(club, kind, count, fps, seed)
        outcomes = list(tqdm(staged, kind.value, count, leave=False, disable=None))
        times_s = [outcome.unlock_s for outcome in outcomes if outcome.unlock_s is not None]
        click.echo(f"{kind}, {fps} frames a second: opened {len(times_s)} of {count}")
        if times_s:
            median_s, late_s = np.percentile(times_s, [50, 95])
            click.echo(f"  first light to unlock: median {median_s:.2f} s, 95% in {late_s:.2f} s")
        reasons = Counter(o.note.reason.split(";")[0] for o in outcomes if o.unlock_s is None)
        for reason, times in reasons.most_common():
            click.echo(f"  {times:5} {reason}")


@main.command()
@click.option("--prints", default=50, show_default=True, help="Of each kind, from each folder.")
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
def prints(prints: int, folders: tuple[Path, ...]) -> None:
    """The print check on folders of living eyes, and on simulated prints of them."""
    rng = np.random.default_rng(1)
    for folder in folders:
        paths = list_images([folder])
        verdicts: dict[str, list[bool]] = {kind: [] for kind in ("real", *Screen)}
        for number in tqdm(rng.permutation(len(paths)), folder.name, leave=False, disable=None):
            image = read_image(paths[number])
            for eye in find_eyes(image)[:1]:
                screen = list(Screen)[len(verdicts["real"]) % len(Screen)]
                verdicts["real"].append(looks_printed(image, eye.segmentation))
                if len(verdicts[screen]) < prints:
                    iris_px = 2 * eye.segmentation.limbus_circle.radius
                    paper = print_on_paper(image, iris_px, random_printer(rng, screen))
                    optics = Optics(blur_px=rng.uniform(0.5, 1.3), noise=rng.uniform(1, 3.5))
                    fake = photograph(paper, optics, int(number))
                    verdicts[screen] += [
                        looks_printed(fake, e.segmentation) for e in find_eyes(fake)[:1]
                    ]
        counts = (f"{kind} {sum(seen)}/{len(seen)}" for kind, seen in verdicts.items())
        click.echo(f"{folder.name}, taken for prints: {', '.join(counts)}")


if __name__ == "__main__":
    main()
