"""From each sample's file to each method's features, on all cores."""

import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from irisdoor import iris
from irisdoor.errors import InputError
from irisdoor.iris.geometry import Image
from irisdoor.iris.pipeline import Eye, find_eyes
from irisdoor.iris.segment import Segmentation
from irisdoor.research.cache import Cache, default_folder
from irisdoor.research.datasets import Sample
from irisdoor.research.parallel import spread

Segmenter = Callable[[Image], Segmentation | None]
Describer = Callable[[Image, Segmentation], Any]


@dataclass(frozen=True)
class Settings:
    """How an evaluation is run. Without `jobs` it takes every core."""

    seed: int = 0
    train_share: float = 0.6
    jobs: int | None = None
    cache: Path | None = field(default_factory=default_folder)


@dataclass(frozen=True)
class Found:
    """The best eye in an image, and the CPU time that it took to find."""

    segmentation: Segmentation | None
    eyes: list[Eye]  # all that the door's pipeline found; none from a paper's segmenter
    seconds: float


class Extracted(NamedTuple):
    """One method's features of each sample, None where it failed, with median CPU times."""

    features: list[Any]
    segment_s: float
    encode_s: float
    unreadable: list[str]


class _Outcome(NamedTuple):
    features: list[Any]
    seconds: list[float]  # to segment, then for each describer
    error: str | None = None


def extract(
    samples: Sequence[Sample],
    describers: Sequence[Describer | None],
    settings: Settings,
    segmenter: Segmenter | None = None,
) -> list[Extracted]:
    """Segment each image once, by default as the door does, and hand it to each describer.

    Where the describer is None, the features are the door's eyes.
    """
    work = partial(_process, describers, segmenter, _open_cache(settings.cache, segmenter))
    outcomes = spread(work, samples, "Encoding", settings.jobs)
    unreadable = list(dict.fromkeys(outcome.error for outcome in outcomes if outcome.error))
    timed = [outcome.seconds for outcome in outcomes if outcome.seconds]
    segment_s, *encode_s = np.median(timed or [[0] * (len(describers) + 1)], axis=0).tolist()
    return [
        Extracted([outcome.features[n] for outcome in outcomes], segment_s, seconds, unreadable)
        for n, seconds in enumerate(encode_s)
    ]


def _open_cache(root: Path | None, segmenter: Segmenter | None) -> Cache | None:
    if root is None:
        return None
    code = Path(iris.__file__).parent
    papers = [
        Path(__file__).parent / "papers/segmenters",
        code / "segment.py",
        code / "geometry.py",
    ]
    sources = papers if segmenter else [code]
    try:
        return Cache.open(root, segmenter.__name__ if segmenter else "door", sources)
    except OSError as error:
        logging.getLogger(__name__).warning("Segmentation is not cached: %s", error)
        return None


def _find(segmenter: Segmenter | None, image: Image) -> Found:
    start = time.thread_time()
    if segmenter:
        return Found(segmenter(image), [], time.thread_time() - start)
    eyes = find_eyes(image)
    return Found(eyes[0].segmentation if eyes else None, eyes, time.thread_time() - start)


def _process(
    describers: Sequence[Describer | None],
    segmenter: Segmenter | None,
    cache: Cache | None,
    sample: Sample,
) -> _Outcome:
    failed = [None] * len(describers)
    try:
        image = sample.read()
    except InputError as error:
        return _Outcome(failed, [], str(error))
    find = partial(_find, segmenter)
    found = cache.recall(image, Found, find) if cache else find(image)
    if found.segmentation is None:
        return _Outcome(failed, [])
    outcome = _Outcome([], [found.seconds])
    for describe in describers:
        start = time.thread_time()
        outcome.features.append(describe(image, found.segmentation) if describe else found.eyes)
        outcome.seconds.append(time.thread_time() - start)
    return outcome
