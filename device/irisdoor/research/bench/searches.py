"""Comparison and search, and whether the fast search finds what an exhaustive one does."""

from collections.abc import Iterator, Sequence

import numpy as np

from irisdoor.config.recognition import Recognition
from irisdoor.iris.hamming import SECTOR, SECTORS
from irisdoor.iris.matcher import same_eye
from irisdoor.iris.search import Index, distances
from irisdoor.iris.template import COLUMNS, Template
from irisdoor.iris.threshold import chance
from irisdoor.research.bench.timing import Row, median_ms

_TARGETS_MS = {10_000: 3, 100_000: 30}
_PADDED_TO = 10_000


def other_eyes(donors: Sequence[Template], count: int) -> list[Template]:
    """Eyes of nobody: each sector comes from another donor, so lids and texture stay lifelike."""
    words = np.array([donor.words for donor in donors]).reshape(-1, 2, SECTORS, SECTOR)
    spread = float(np.median([donor.spread for donor in donors]))
    picks = np.random.default_rng(0).integers(len(donors), size=(count, SECTORS))
    spliced = (words[pick, :, np.arange(SECTORS)].swapaxes(0, 1) for pick in picks)
    return [Template(each.reshape(2, COLUMNS), spread) for each in spliced]


def speed(probes: Sequence[Template], sizes: Sequence[int]) -> Iterator[Row]:
    """One comparison, and a search of each size."""
    known = other_eyes(probes, 1000)
    # Milliseconds for a thousand are microseconds for one.
    yield Row(
        "one full comparison", median_ms(lambda p: distances([p], known), probes[:30]), "us", 10
    )
    for size in sizes:
        index = Index(other_eyes(probes, size))
        yield Row(
            f"search of {size:,} templates",
            median_ms(index.nearest, probes),
            "ms",
            _TARGETS_MS.get(size),
        )


def recall(templates: Sequence[Template]) -> Iterator[Row]:
    """Enrol every tenth of the first half of the pictures, pad with the second half, and probe.

    The pictures come in folder order, so that the two halves show different people.
    """
    half = len(templates) // 2
    known = list(templates[:half:10])
    known += other_eyes(templates[half:], _PADDED_TO - len(known))
    index, risk = Index(known), Recognition().stranger_risk / len(known)
    found = []
    for probe in (each for number, each in enumerate(templates[:half]) if number % 10):
        every = distances([probe], known)[0]
        if chance(every.min()) < risk:
            fast, distance = index.nearest(probe, 1)[0]
            found.append(chance(distance) < risk and same_eye(known[fast], known[every.argmin()]))
    if found:
        name = f"fast search of {_PADDED_TO:,}, of {len(found):,} probes that a full one accepts"
        yield Row(name, 100 * float(np.mean(found)), "% found", 99.9)
