"""Variants of a paper's method, each run with the door's segmentation and with the paper's."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from irisdoor.research import metrics
from irisdoor.research.datasets import Sample
from irisdoor.research.extraction import Segmenter, Settings, extract
from irisdoor.research.papers import PAPERS
from irisdoor.research.protocol import Method, closed_set

INTERVAL, V1 = "casia-interval", "casia-v1"
SETS = (INTERVAL, V1, "iitd", "mmu1")


class Score(NamedTuple):
    named: metrics.Identification
    eer: float
    d_prime: float
    classify_ms: float

    @property
    def rank1(self) -> float:
        return self.named.rank1.value


class Both(NamedTuple):
    """One variant's scores, by segmentation."""

    door: Score
    paper: Score


@dataclass(frozen=True)
class Trials:
    everyone: dict[str, list[Sample]]
    held_out: dict[str, list[Sample]]
    settings: Settings

    def unseen(self, data: str) -> list[Sample]:
        return self.everyone[data] if data == V1 else self.held_out[data]

    def run(
        self, paper: str, data: str, methods: Iterable[Method], train_share: float | None = None
    ) -> dict[Method, Both]:
        """The door's segmentation sees only subjects that its model was not trained on."""
        variants = list(dict.fromkeys(methods))
        settings = replace(self.settings, train_share=train_share or self.settings.train_share)
        door = scores(self.unseen(data), variants, settings, None)
        own = scores(self.everyone[data], variants, settings, PAPERS[paper][1])
        return dict(zip(variants, map(Both, door, own), strict=True))


def scores(
    samples: Sequence[Sample],
    methods: Sequence[Method],
    settings: Settings,
    segmenter: Segmenter | None,
) -> list[Score]:
    found = []
    extracted = extract(samples, [method.describe for method in methods], settings, segmenter)
    for method, each in zip(methods, extracted, strict=True):
        trial = closed_set(samples, each.features, method, settings)
        pairs = trial.pairs()
        d_prime = metrics.d_prime(pairs)
        found.append(
            Score(
                trial.identification(),
                metrics.equal_error_rate(pairs).value,
                d_prime.value if d_prime else float("nan"),
                1e3 * trial.classify_s / trial.probes.size,
            )
        )
    return found
