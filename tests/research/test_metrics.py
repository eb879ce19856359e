import numpy as np
import pytest
from scipy.stats import binomtest, norm
from sklearn.metrics import precision_recall_fscore_support, roc_curve

from irisdoor.research import metrics


def pairs_of(genuine, impostor):
    return metrics.Pairs(np.array(genuine), np.arange(len(genuine)) // 4, np.sort(impostor))


def test_rates_agree_with_theory_and_with_scikit_learn():
    rng = np.random.default_rng(0)
    pairs = pairs_of(rng.normal(0, 1, 2000), rng.normal(3, 1, 50_000))
    figures = metrics.verification(pairs)
    assert figures.eer.low < norm.cdf(-1.5) < figures.eer.high
    assert figures.d_prime.low < 3 < figures.d_prime.high
    fmr, hits, _ = roc_curve(
        np.repeat([1, 0], [2000, 50_000]),
        -np.concatenate([pairs.genuine, pairs.impostor]),
        drop_intermediate=False,
    )
    assert figures.eer.value == pytest.approx(np.maximum(fmr, 1 - hits).min())
    for rate, fnmr in figures.fnmr.items():
        assert fnmr.value == pytest.approx(1 - hits[fmr <= rate].max())


def test_a_failure_never_matches():
    figures = metrics.verification(pairs_of([0.1, 0.1, 0.1, np.inf], [0.5] * 9 + [np.inf] * 991))
    assert figures.eer.value == 0.25
    assert (figures.fnmr[1e-2].count, figures.fnmr[1e-2].total) == (1, 4)
    assert figures.fnmr[1e-4] is None


def test_equal_scores_and_no_scores_tell_nobody_apart():
    for score in (0.5, np.inf):
        figures = metrics.verification(pairs_of([score] * 4, [score] * 100))
        assert (figures.eer.value, figures.fnmr[1e-2].value, figures.d_prime) == (1, 1, None)


def test_no_errors_still_leave_doubt():
    wilson = binomtest(0, 200).proportion_ci(method="wilson")
    assert metrics.share([False] * 200, range(200)).high == pytest.approx(wilson.high)


def test_errors_bunched_in_one_eye_widen_the_interval():
    errors = np.arange(1000) < 50
    bunched, scattered = (metrics.share(errors, np.arange(1000) // size) for size in (50, 1))
    assert bunched.value == scattered.value
    assert bunched.high > scattered.high + 0.05


def test_macro_averages_agree_with_scikit_learn():
    rng = np.random.default_rng(1)
    truth = rng.integers(0, 8, 100)
    named = np.where(rng.random(100) < 0.6, truth, rng.integers(-1, 10, 100))
    ours = metrics.identification(truth, named)
    theirs = precision_recall_fscore_support(truth, named, labels=range(8), average="macro")
    assert [ours.precision.value, ours.recall.value, ours.f1.value] == pytest.approx(theirs[:3])


def test_cmc_starts_at_rank_1_and_never_finds_a_failure():
    distances = np.array([[1, 2, 3], [1, 2, 3], [1, 2, 3], [np.inf] * 3])
    curve = metrics.cmc_curve(distances, np.array([0, 2, 0, 1]), np.array([0, 0, 1, -1]))
    assert curve.tolist() == [0.25, 0.5, 0.75]


def test_open_set_misses_the_misnamed_and_the_distant():
    truth, named = np.array([0, 1, 2] + [9] * 10), np.array([0, 0, 2] + [1] * 10)
    distance = np.array([0.1, 0.1, 0.6, 0.05] + [0.5] * 9)
    figures = metrics.open_set(truth, named, distance, truth != 9)
    assert (figures.fnir[0.1].count, figures.fnir[0.1].total, figures.fnir[0.01]) == (2, 3, None)
