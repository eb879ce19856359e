"""The trial that every method runs: learn from some images of each eye, then name the others."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from irisdoor.research import datasets, metrics
from irisdoor.research.datasets import Sample
from irisdoor.research.extraction import Describer, Settings
from irisdoor.research.metrics import Floats, Integers
from irisdoor.research.parallel import spread

# Probes handed to a classifier at once: enough for matrix products, few enough to share out.
_BATCH = 64


class Answers(NamedTuple):
    """Each probe's distance to each enrolled eye, and the eye that it is taken for."""

    distances: Floats
    named: Integers

    @classmethod
    def nearest(cls, distances: Floats) -> "Answers":
        return cls(distances, distances.argmin(axis=1))


Classifier = Callable[[Sequence[Any]], Answers]


class Method(Protocol):
    """A way to recognise an iris. All that it learns, it learns in `fit`."""

    @property
    def describe(self) -> Describer | None:
        """What turns a segmented image into features. None takes the door's own eyes."""

    def fit(self, features: Sequence[Any], eyes: Integers, seed: int) -> Classifier:
        """Enrol the training images. `eyes` rises from 0 without a gap."""


@dataclass(frozen=True)
class Trial:
    """Column j of `distances` is eye j. A probe that failed is infinitely far, and named -1."""

    probes: Integers  # positions in the samples
    truth: Integers
    distances: Floats
    named: Integers
    fit_s: float
    classify_s: float

    def pairs(self) -> metrics.Pairs:
        return metrics.pairs(self.distances, self.truth, np.arange(self.distances.shape[1]))

    def identification(self) -> metrics.Identification:
        return metrics.identification(self.truth, self.named)


def nearest_of_each_eye(distances: Floats, eyes: Integers) -> Floats:
    """From a column for each enrolled template, with `eyes` rising, to one for each eye."""
    return np.minimum.reduceat(distances, np.unique(eyes, return_index=True)[1], axis=1)


def closed_set(
    samples: Sequence[Sample], features: Sequence[Any], method: Method, settings: Settings
) -> Trial:
    """Enrol every eye from its training images, and probe with its others."""
    training = datasets.training_images(samples, settings.train_share, settings.seed)
    return _trial(datasets.identities(samples), features, training, method, settings)


def open_set(
    samples: Sequence[Sample], features: Sequence[Any], method: Method, settings: Settings
) -> metrics.OpenSet:
    """Learn afresh from half of the subjects, and add every image of the rest to the probes."""
    members = datasets.half_of_subjects(samples, settings.seed)
    member = np.array([sample.subject in members for sample in samples])
    training = member & datasets.training_images(samples, settings.train_share, settings.seed)
    trial = _trial(datasets.identities(samples), features, training, method, settings)
    distance = trial.distances[np.arange(trial.named.size), trial.named]
    return metrics.open_set(trial.truth, trial.named, distance, member[trial.probes])


def _trial(
    eyes: Integers,
    features: Sequence[Any],
    training: NDArray[np.bool_],
    method: Method,
    settings: Settings,
) -> Trial:
    encoded = np.array([each is not None for each in features])
    probes, known = np.flatnonzero(~training), np.flatnonzero(training & encoded)
    distances = np.full((probes.size, eyes.max() + 1), np.inf)
    named = np.full(probes.size, -1)
    if not known.size:
        return Trial(probes, eyes[probes], distances, named, 0.0, 0.0)

    known = known[np.argsort(eyes[known], kind="stable")]
    enrolled, labels = np.unique(eyes[known], return_inverse=True)
    start = time.process_time()
    classify = method.fit([features[n] for n in known], labels, settings.seed)
    fitted = time.process_time()

    def answer(rows: Integers) -> None:
        answers = classify([features[n] for n in probes[rows]])
        distances[np.ix_(rows, enrolled)] = answers.distances
        named[rows] = enrolled[answers.named]

    usable = np.flatnonzero(encoded[probes])
    batches = [usable[n : n + _BATCH] for n in range(0, usable.size, _BATCH)]
    spread(answer, batches, "Matching", settings.jobs, threads=True)
    named[np.isinf(distances).all(axis=1)] = -1
    classify_s = time.process_time() - fitted
    return Trial(probes, eyes[probes], distances, named, fitted - start, classify_s)
