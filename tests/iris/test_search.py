import numpy as np
import pytest
from scipy.spatial.distance import braycurtis

import irisdoor
from irisdoor.iris.search import LEAST_BITS, NO_MATCH
from irisdoor.iris.stable import from_planes
from irisdoor.iris.template import COLUMNS, ROWS, SCALES
from irisdoor.research.bench.searches import other_eyes

SHAPE = (SCALES, ROWS, COLUMNS)


def random_planes(seed, seen=0.8):
    rng = np.random.default_rng(seed)
    return np.array([rng.random(SHAPE) < 0.5, rng.random(SHAPE) < seen])


def distance(a, b):
    return irisdoor.distances([from_planes(a)], [from_planes(b)])[0, 0]


@pytest.mark.parametrize("flipped", [0, 0.1, 0.3])
def test_the_distance_is_scipys_bray_curtis_weighted_by_the_shared_bits(flipped):
    a, b = random_planes(0), random_planes(1, seen=0.6)
    b[0] = a[0] ^ (np.random.default_rng(2).random(SHAPE) < flipped)
    shared = a[1] & b[1]
    u, v = (np.ravel([code & shared, ~code & shared]).astype(float) for code in (a[0], b[0]))
    assert distance(a, b) == pytest.approx(0.5 - (0.5 - braycurtis(u, v)) * shared.mean() ** 0.5)


@pytest.mark.parametrize("turn", [-18, -4, 2, 16])
def test_a_turned_eye_is_no_farther(turn):
    a = random_planes(0)
    assert distance(np.roll(a, turn, axis=3), a) == pytest.approx(distance(a, a))


@pytest.mark.parametrize("axis", [2, 3])
def test_sectors_are_aligned_one_by_one(axis):
    a = random_planes(0)
    bent = a.copy()
    bent[..., 64:128] = np.roll(a, 1, axis)[..., 64:128]
    assert distance(bent, a) == pytest.approx(distance(a, a), abs=0.02)


def test_too_few_shared_bits_is_a_large_finite_distance():
    few = random_planes(0, seen=0.9 * LEAST_BITS / np.prod(SHAPE))
    empty = random_planes(0, seen=0)
    assert distance(few, few) == distance(empty, empty) == distance(empty, few) == NO_MATCH


def test_empty_lists(template):
    assert irisdoor.distances([], [template(1)]).shape == (0, 1)
    assert irisdoor.distances([template(1)], []).shape == (1, 0)
    assert irisdoor.Index([]).nearest(template(1)) == []


def test_a_small_index_is_exhaustive(template):
    known = [template(n) for n in range(8)]
    row = irisdoor.distances([template(3, 1)], known)[0]
    assert irisdoor.Index(known).nearest(template(3, 1), k=20) == [
        (i, row[i]) for i in row.argsort()
    ]


def test_a_large_index_finds_each_member_at_the_true_distance(template):
    known = other_eyes([template(n) for n in range(8, 30)], 3000) + [template(n) for n in range(8)]
    index = irisdoor.Index(known)
    for n in range(8):
        found = index.nearest(template(n, 1), k=3)
        assert found[0][0] == 3000 + n
        assert [d for _, d in found] == list(
            irisdoor.distances([template(n, 1)], [known[i] for i, _ in found])[0]
        )
