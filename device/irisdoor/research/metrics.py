"""Error rates with their counts and 95% confidence intervals.

Scores are distances: a pair matches when it lies strictly under the threshold. A pair with an
image that failed to encode is at infinity, so it never matches. Trials of one eye are not
independent, so intervals come from resampling whole eyes.
"""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]

FMRS = (1e-2, 1e-3, 1e-4)
FPIRS = (1e-1, 1e-2)
RESAMPLES = 400
_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Estimate:
    """A figure and its interval. A share also has the counts that it is made of."""

    value: float
    low: float
    high: float
    count: int | None = None
    total: int | None = None


class Pairs(NamedTuple):
    """Comparisons: the same-eye distances with each one's eye, and the others, sorted."""

    genuine: Floats
    eyes: Integers
    impostor: Floats


@dataclass(frozen=True)
class Verification:
    """One against one. An FNMR is None where there are too few pairs to reach its FMR."""

    genuine_pairs: int
    impostor_pairs: int
    eer: Estimate
    d_prime: Estimate | None
    fnmr: dict[float, Estimate | None]


@dataclass(frozen=True)
class Identification:
    """One against all, where every probe's eye is enrolled. Averages are over the eyes."""

    rank1: Estimate
    precision: Estimate
    recall: Estimate
    f1: Estimate


@dataclass(frozen=True)
class OpenSet:
    """One against all: the members' probes missed, by the share of strangers' probes named."""

    member_probes: int
    stranger_probes: int
    fnir: dict[float, Estimate | None]


def _resampled(eyes: int) -> Integers:
    """How often each eye is drawn, in each of the resamples."""
    return np.random.default_rng(0).multinomial(eyes, np.full(eyes, 1 / eyes), RESAMPLES)


def _spread(value: float, resampled: ArrayLike) -> Estimate:
    low, high = np.percentile(np.asarray(resampled), [2.5, 97.5])
    return Estimate(float(value), float(min(low, value)), float(max(high, value)))


def _wilson(rate: float, total: int) -> tuple[float, float]:
    middle = rate + _Z**2 / (2 * total)
    half = _Z * (rate * (1 - rate) / total + (_Z / (2 * total)) ** 2) ** 0.5
    scale = 1 + _Z**2 / total
    return max(0.0, (middle - half) / scale), min(1.0, (middle + half) / scale)


def _rate(value: float, resampled: ArrayLike, total: int) -> Estimate:
    """Never narrower than Wilson's interval: resampling no errors would claim certainty."""
    spread, (low, high) = _spread(value, resampled), _wilson(value, total)
    return Estimate(spread.value, float(min(spread.low, low)), float(max(spread.high, high)))


def share(outcomes: ArrayLike, eyes: ArrayLike) -> Estimate:
    """The share of true outcomes among one or more trials, each made with the given eye."""
    hits = np.asarray(outcomes, bool)
    group = np.unique(np.asarray(eyes), return_inverse=True)[1]
    draws = _resampled(int(group.max()) + 1)
    resampled = (draws @ np.bincount(group, hits)) / (draws @ np.bincount(group))
    rate = _rate(float(hits.mean()), resampled, hits.size)
    return Estimate(rate.value, rate.low, rate.high, int(hits.sum()), hits.size)


def pairs(distances: Floats, row_eyes: Integers, column_eyes: Integers) -> Pairs:
    """Sort a matrix into same-eye and different-eye pairs. NaN marks a pair not to count."""
    counted = ~np.isnan(distances)
    same = row_eyes[:, None] == column_eyes
    impostor = distances[counted & ~same]
    impostor.sort()
    rows, columns = np.nonzero(counted & same)
    return Pairs(distances[rows, columns], row_eyes[rows], impostor)


def threshold_at(impostor: Floats, rate: float) -> float | None:
    """The highest threshold under which at most `rate` of the sorted distances lie."""
    allowed = int(rate * impostor.size + 1e-9)
    return float(impostor[allowed]) if allowed else None


def det_curve(scores: Pairs) -> tuple[Floats, Floats]:
    """FMR (rising) and FNMR (falling), at a threshold just over each same-eye distance."""
    genuine = np.sort(scores.genuine)
    steps = genuine[np.isfinite(genuine)]
    fmr = np.searchsorted(scores.impostor, steps, "right") / scores.impostor.size
    fnmr = 1 - np.searchsorted(genuine, steps, "right") / genuine.size
    return np.append(0.0, fmr), np.append(1.0, fnmr)


def equal_error_rate(scores: Pairs) -> Estimate:
    """The lowest rate that FMR and FNMR can both be held to."""
    order = np.argsort(scores.genuine)
    group = np.unique(scores.eyes[order], return_inverse=True)[1]
    fmr = det_curve(scores)[0][1:]

    def crossing(weights: Floats | Integers) -> float:
        fnmr = 1 - np.cumsum(weights)[: fmr.size] / weights.sum()
        return float(np.maximum(fmr, fnmr).min(initial=1.0))

    resampled = [crossing(draw[group]) for draw in _resampled(int(group.max()) + 1)]
    return _rate(crossing(np.ones(order.size)), resampled, order.size)


def d_prime(scores: Pairs) -> Estimate | None:
    """|mean difference| / sqrt(mean variance), over the pairs that could be compared."""
    compared = np.isfinite(scores.genuine)
    genuine = scores.genuine[compared].astype(np.float64)
    impostor = scores.impostor[: np.searchsorted(scores.impostor, np.inf)]
    if not genuine.size or not impostor.size or impostor[0] == impostor[-1]:
        return None
    group = np.unique(scores.eyes[compared], return_inverse=True)[1]
    draws = _resampled(int(group.max()) + 1)
    draws = np.vstack([np.ones_like(draws[0]), draws])
    count, total, squares = (draws @ np.bincount(group, genuine**power) for power in range(3))
    variance = np.maximum(squares / count - (total / count) ** 2, 0) + impostor.var()
    values = np.abs(total / count - impostor.mean()) / np.sqrt(variance / 2)
    return _spread(values[0], values[1:])


def fnmr_at(scores: Pairs, fmr: float) -> Estimate | None:
    threshold = threshold_at(scores.impostor, fmr)
    return None if threshold is None else share(scores.genuine >= threshold, scores.eyes)


def verification(scores: Pairs) -> Verification:
    return Verification(
        scores.genuine.size,
        scores.impostor.size,
        equal_error_rate(scores),
        d_prime(scores),
        {fmr: fnmr_at(scores, fmr) for fmr in FMRS},
    )


def identification(truth: Integers, named: Integers) -> Identification:
    """`named` is the eye that each probe was taken for, or -1 for none."""
    eyes, group, probes = np.unique(truth, return_inverse=True, return_counts=True)
    right = np.bincount(group, named == truth)
    claimed = np.bincount(named[named >= 0], minlength=eyes.max() + 1)[eyes]
    draws = _resampled(eyes.size)
    precision, recall, f1 = (
        _rate(float(each.mean()), draws @ each / eyes.size, truth.size)
        for each in (right / np.maximum(claimed, 1), right / probes, 2 * right / (claimed + probes))
    )
    return Identification(share(named == truth, truth), precision, recall, f1)


def cmc_curve(distances: Floats, truth: Integers, named: Integers) -> Floats:
    """The share of probes whose eye is among the first 1, 2, ... candidates.

    Column j of `distances` is eye j. The named eye comes first, and the rest by distance.
    """
    probes = np.arange(truth.size)
    own = distances[probes, truth]
    ahead = distances <= own[:, None]
    ahead[probes, named] = True
    ahead[probes, truth] = False
    ranks = np.where(named == truth, 0, ahead.sum(axis=1))[np.isfinite(own) & (named >= 0)]
    return np.cumsum(np.bincount(ranks, minlength=distances.shape[1])) / truth.size


def open_set(truth: Integers, named: Integers, distance: Floats, member: ArrayLike) -> OpenSet:
    """`distance` is each probe's to the eye that it was taken for."""
    known = np.asarray(member, bool)
    strangers = np.sort(distance[~known])

    def fnir(fpir: float) -> Estimate | None:
        threshold = threshold_at(strangers, fpir)
        if threshold is None or not known.any():
            return None
        return share(((named != truth) | (distance >= threshold))[known], truth[known])

    return OpenSet(int(known.sum()), strangers.size, {fpir: fnir(fpir) for fpir in FPIRS})
