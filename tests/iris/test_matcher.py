import os
from pathlib import Path

import numpy as np
import pytest

import irisdoor
from irisdoor.errors import RefusedError
from irisdoor.iris.matcher import Matcher, Reason
from irisdoor.iris.pipeline import find_eyes
from irisdoor.iris.selection import FRAMES_AN_EYE, select
from irisdoor.iris.stable import from_planes
from irisdoor.iris.threshold import chance, frame_share
from irisdoor.research.bench.tail import different_eyes
from irisdoor.simulate.eyes import random_pose, render_eye

RISK = 1e-5


def faded(template, distance, seed=0):
    """A copy with enough bits flipped to lie about this far from the template."""
    code, mask = template.planes()
    clean = irisdoor.distances([from_planes(template.planes())], [template])[0, 0]
    noise = np.random.default_rng(seed).random(code.shape)
    tries = (from_planes(np.array([code ^ (noise < p), mask])) for p in np.arange(0, 0.5, 0.002))
    assert clean < distance
    return next(t for t in tries if irisdoor.distances([t], [template])[0, 0] >= distance)


def test_members_are_named_and_strangers_are_not(template):
    matcher = Matcher([template(n) for n in range(8)], list("abcdefgh"), RISK)
    assert [matcher.visit().judge([template(n, 1)]).owner for n in range(8)] == list("abcdefgh")
    assert {matcher.visit().judge([template(n)]).reason for n in range(8, 30)} == {Reason.UNKNOWN}


def test_one_template_wins_against_a_person_with_many(template):
    known = [template(1), *(template(2, shot) for shot in range(3))]
    verdict = Matcher(known, "abbb", RISK).visit().judge([template(9), template(1, 1)])
    assert (verdict.owner, verdict.eye) == ("a", 1)


def test_a_second_person_beyond_the_three_nearest_is_still_a_refusal(template):
    known = [*[template(1)] * 3, template(1, 1), template(2)]
    visit = Matcher(known, "aaabc", RISK).visit()
    assert visit.judge([template(1)]).reason is Reason.AMBIGUOUS
    assert visit.judge([template(2, 1)]).reason is Reason.AMBIGUOUS


def test_the_reasons_for_naming_nobody(template):
    matcher = Matcher([template(1)], "a", RISK)
    assert matcher.visit().judge([]).reason is Reason.NO_EYE
    empty = from_planes(np.zeros_like(template(1).planes()))
    assert matcher.visit().judge([empty]).reason is Reason.TOO_FEW_BITS
    assert Matcher([], [], RISK).visit().judge([template(1)]).reason is Reason.UNKNOWN


def test_the_threshold_tightens_with_risk_gallery_and_frames(template):
    weak = faded(template(1), 0.44)

    def owner(risk=RISK, others=0, frames_before=0):
        visit = Matcher([template(1), *[template(2)] * others], "a" + "b" * others, risk).visit()
        for _ in range(frames_before):
            visit.judge([template(3)])
        return visit.judge([weak]).owner

    assert owner() == "a"
    assert owner(risk=1e-8) is owner(others=100) is owner(frames_before=20) is None
    assert sum(frame_share(n) for n in range(1, 10_000)) < 1


def test_two_weak_eyes_of_one_person_add_up_but_one_eye_twice_does_not(template):
    weak = [faded(template(n), 0.447) for n in (1, 2)]
    known = [template(1), template(2)]
    assert Matcher(known, "aa", RISK).visit().judge(weak[:1]).owner is None
    assert Matcher(known, "aa", RISK).visit().judge(weak).owner == "a"
    assert Matcher(known, "ab", RISK).visit().judge(weak).owner is None
    assert Matcher(known[:1] * 2, "aa", RISK).visit().judge(weak[:1] * 2).owner is None


def test_frames_too_weak_alone_match_together(template):
    today = faded(template(1), 0.40)
    frames = [faded(today, 0.30, seed) for seed in range(1, 4)]
    matcher = Matcher([template(1)], "a", chance(irisdoor.distances(frames, [template(1)]).min()))
    assert {matcher.visit().judge([frame]).owner for frame in frames} == {None}
    visit = matcher.visit()
    assert [visit.judge([frame]).owner for frame in frames][-1] == "a"


def eyes(*identities):
    rng = np.random.default_rng(0)
    return [find_eyes(render_eye(n, random_pose(rng)).image)[0] for n in identities]


def test_enrolment_sorts_two_eyes_keeps_the_best_and_names_a_stray():
    offered = eyes(*[1] * 7, 2, 2, 3)
    chosen = select(offered)
    best = sorted(range(7), key=lambda p: -offered[p].quality.score)[:FRAMES_AN_EYE]
    assert (chosen.groups[0], sorted(chosen.groups[1])) == (best, [7, 8])
    assert chosen.skipped == {9: "matches none of the other pictures"}


@pytest.mark.parametrize("identities", [(1, 1, 2, 2, 3, 3), (1, 2, 3)])
def test_enrolment_refuses_more_eyes_than_a_person_has(identities):
    with pytest.raises(RefusedError, match="3 different eyes"):
        select(eyes(*identities))


@pytest.mark.skipif("IRISDOOR_DATA" not in os.environ, reason="IRISDOOR_DATA names no real images")
@pytest.mark.parametrize("name", ["casia-v1", "casia-interval", "casia-lamp", "iitd", "mmu1"])
def test_the_tail_model_lies_above_every_real_pair_of_different_eyes(name):
    strangers = different_eyes(Path(os.environ["IRISDOOR_DATA"]) / "eyes" / name)
    for count in (5, 10, 100, 1000):
        assert count / len(strangers) <= chance(strangers[count - 1])
    assert chance(strangers[0]) * len(strangers) > 0.05
