"""Fuzzy c-means."""

import numpy as np
from scipy.special import log_softmax
from sklearn.metrics.pairwise import euclidean_distances

from irisdoor.research.metrics import Floats

_ITERATIONS = 200
_TOLERANCE = 1e-4


def log_memberships(points: Floats, centres: Floats, fuzziness: float) -> Floats:
    """log u, where u[k, i] = 1 / sum over j of (d[k, i] / d[k, j]) ** (2 / (m - 1))."""
    squared = np.maximum(euclidean_distances(points, centres, squared=True), 1e-12)
    return log_softmax(-np.log(squared) / (fuzziness - 1), axis=1)


def c_means(points: Floats, centres: Floats, fuzziness: float = 2.0) -> Floats:
    """Move the centres to the means weighted by membership ** m, until they stop."""
    for _ in range(_ITERATIONS):
        weights = np.exp(fuzziness * log_memberships(points, centres, fuzziness)) + 1e-30
        before, centres = centres, weights.T @ points / weights.sum(axis=0)[:, None]
        if np.abs(centres - before).max() < _TOLERANCE:
            break
    return centres
