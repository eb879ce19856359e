from pathlib import Path

import numpy as np

from irisdoor.research import datasets, protocol
from irisdoor.research.datasets import Sample
from irisdoor.research.extraction import Settings

SAMPLES = [
    Sample(f"{s:02}", eye, Path(str(n))) for s in range(20) for eye in "LR" for n in range(5)
]
SETTINGS = Settings(jobs=2, cache=None)


class ByPosition:
    """Its features are positions in SAMPLES, so it is always right, and knows what it learnt."""

    def fit(self, features, eyes, seed):
        self.learnt = list(features)

        def classify(probes):
            matrix = np.abs(np.subtract.outer(np.array(probes) // 5, np.array(features) // 5))
            return protocol.Answers.nearest(protocol.nearest_of_each_eye(matrix, eyes))

        return classify


def test_no_probe_is_learnt_from():
    method = ByPosition()
    trial = protocol.closed_set(SAMPLES, range(200), method, SETTINGS)
    assert sorted([*method.learnt, *trial.probes]) == list(range(200))
    assert trial.identification().rank1.count == 80


def test_no_stranger_is_learnt_from():
    method = ByPosition()
    figures = protocol.open_set(SAMPLES, range(200), method, SETTINGS)
    assert {SAMPLES[n].subject for n in method.learnt} == datasets.half_of_subjects(SAMPLES, 0)
    assert (figures.member_probes, figures.stranger_probes) == (40, 100)
    assert figures.fnir[0.01].count == 0


def test_failed_probes_and_eyes_that_failed_to_enrol_are_misses():
    training = datasets.training_images(SAMPLES, 0.6, 0)
    failed = {*np.flatnonzero(training)[:3], np.flatnonzero(~training)[-1]}
    features = [None if n in failed else n for n in range(200)]
    trial = protocol.closed_set(SAMPLES, features, ByPosition(), SETTINGS)
    assert trial.identification().rank1.count == 77
    assert np.isinf(trial.pairs().genuine).sum() == 3
