"""Whole visits: simulated subjects before the real loop, with the relay's pin as the witness."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest

from irisdoor.config import Config
from irisdoor.config.door import Door
from irisdoor.config.liveness import NO_LIVENESS, Check, Liveness
from irisdoor.door.attempt import EXEMPT_NOTE, Attempt, Guidance, Identified, Refused, Retries
from irisdoor.door.rehearsal import Rehearsal
from irisdoor.errors import InputError
from irisdoor.hardware.camera import Frame
from irisdoor.hardware.signals import Output
from irisdoor.iris.liveness.track import Spoof
from irisdoor.iris.matcher import Matcher
from irisdoor.simulate.camera import Lighting, Rig
from irisdoor.simulate.eyes import Optics, Pose, render_eye
from irisdoor.simulate.faces import render_face
from irisdoor.simulate.paper import PHOTO_LAB, Printer
from irisdoor.simulate.sensor import photograph
from irisdoor.simulate.subjects import (
    CutOutPrint,
    LiveEye,
    PlasticEye,
    Print,
    Recording,
    Reflex,
    Swap,
)
from irisdoor.simulate.trial import STRANGERS, Club, stage_visit

ADA = 1
RIG = Rig()


@pytest.fixture(scope="module")
def enrolled():
    return Club(Config(), [ADA, 2])


@pytest.fixture
def club(enrolled):
    enrolled.config, enrolled.pupil_exempt = Config(), ()
    enrolled.retries, enrolled.rng = Retries(), Random(0)
    return enrolled


def rng():
    return np.random.default_rng(3)


def alive(identity=ADA, **reflex):
    return LiveEye(identity, rng(), Reflex(**reflex))


def visit(club, subject, rig=RIG):
    return stage_visit(Rehearsal(club.config, club), subject, rig)


def frame(image, start_s=0.0):
    return Frame(image, start_s, 0.01, 0.0)


@pytest.mark.parametrize(("fps", "limit_s"), [(14.35, 1.5), (30, 1.0)])
def test_a_living_member_enters_in_time(club, fps, limit_s):
    outcome = visit(club, alive(), Rig(fps=fps))
    assert (outcome.note.event, outcome.note.person) == ("granted", str(ADA))
    assert outcome.unlock_s <= limit_s


@pytest.mark.parametrize(
    "rig",
    [
        Rig(pipeline_s=0.2),  # three frames in flight
        Rig(work_s=0.18),  # a computer that misses most frames
        Rig(fps=30, exposure_s=0.033),  # every switch falls within an exposure
        Rig(fps=30, pipeline_s=0.005, work_s=0.008),  # unless delayed, on the eye's rows
    ],
)
def test_frames_are_tied_to_their_lights_whatever_the_timing(club, rig):
    assert visit(club, alive(), rig).unlock_s


def test_dim_frames_from_before_the_lights_came_on_are_no_evidence(club):
    assert visit(club, alive(), Rig(fps=30, pipeline_s=0.2, ambient=0.08)).unlock_s


def test_a_slow_and_small_reflex_is_enough(club):
    assert visit(club, alive(amplitude=0.07, latency_s=0.45, shrink_s=0.6)).unlock_s


@pytest.mark.parametrize(
    ("subject", "spoof"),
    [
        (lambda: Print(ADA, rng(), Printer()), Spoof.PRINT),
        (lambda: Print(ADA, rng(), PHOTO_LAB), Spoof.GLINT),
        (lambda: Recording(ADA, rng(), RIG.fps), Spoof.GLINT),
        (lambda: PlasticEye(ADA, rng()), Spoof.PUPIL),
        (lambda: CutOutPrint(ADA, alive(STRANGERS), 1.0, PHOTO_LAB), Spoof.RIGID),
        (lambda: CutOutPrint(ADA, alive(STRANGERS), 1.2, PHOTO_LAB), Spoof.RIGID),
    ],
)
def test_an_artefact_is_refused_and_the_log_says_why(club, subject, spoof):
    outcome = visit(club, subject())
    assert outcome.unlock_s is None
    assert outcome.note.reason.split(";")[0] == spoof


def test_a_hole_narrower_than_the_pupil_behind_it_shows_no_reflex(club):
    outcome = visit(club, CutOutPrint(ADA, alive(STRANGERS), 0.75, PHOTO_LAB))
    assert outcome.unlock_s is None
    # A blink behind the hole can keep the verdict open until time is up.
    assert outcome.note.reason in (Spoof.PUPIL, "liveness not shown: pupil")


@pytest.mark.parametrize("at_s", [0.7, 1.6])
def test_a_living_stranger_cannot_vouch_for_a_members_picture(club, at_s):
    club.config = Config(liveness=Liveness(without=frozenset({Check.PRINT})))
    picture = Print(ADA, rng(), PHOTO_LAB)
    assert visit(club, Swap(alive(STRANGERS), picture, at_s)).unlock_s is None


def test_a_glimpse_of_a_members_picture_does_not_name_a_living_stranger(club):
    club.config = Config(door=Door(visit_s=3))
    outcome = visit(club, Swap(Print(ADA, rng(), PHOTO_LAB), alive(STRANGERS), 0.25))
    assert outcome.unlock_s is None
    assert outcome.note.reason.startswith("liveness not shown")


def test_a_spoof_verdict_outlasts_good_frames(club):
    club.config = Config(liveness=Liveness(without=frozenset({Check.GLINT, Check.PUPIL})))
    attempt, paper = club.attempt(), Print(ADA, rng(), Printer())
    pictures = [photograph(paper.view(0, Lighting(left=1)), Optics(), n) for n in range(3)]
    pictures += [render_eye(ADA, Pose(seed=n)).image for n in range(6)]
    seen = [attempt.see(frame(p, n / 30), club.matcher()) for n, p in enumerate(pictures)]
    assert {*seen[2:], attempt.conclude()} == {Refused(Spoof.PRINT, seen[2].person, spoof=True)}
    fresh = club.attempt()
    assert isinstance([fresh.see(frame(p), club.matcher()) for p in pictures[3:6]][-1], Identified)


def test_only_the_exempt_person_enters_with_a_fixed_pupil_and_that_is_logged(club):
    club.pupil_exempt = {str(ADA)}
    door, lit = Rehearsal(club.config, club), set()
    door.guard.watchers.append(lambda _, output, on: on and lit.add(output))
    outcome = stage_visit(door, alive(amplitude=0), RIG)
    assert outcome.unlock_s
    assert EXEMPT_NOTE in outcome.note.reason
    assert Output.VISIBLE not in lit
    assert visit(club, alive(2, amplitude=0)).note.reason == Spoof.PUPIL
    assert visit(club, Recording(ADA, rng(), RIG.fps)).unlock_s is None


def test_retries_share_one_risk_and_slow_nobody_else(club):
    assert sum(club.retries.next_share(str(ADA)) for _ in range(1000)) < 1
    assert club.retries.next_share("somebody else") == 0.5
    after_attacks, next_time = visit(club, alive()), visit(club, alive())
    assert next_time.unlock_s + 1 < after_attacks.unlock_s < 3.5


@pytest.mark.parametrize(
    ("light", "reason"),
    [
        ({"left": 0, "right": 0}, "too dark: dead illuminator"),
        ({"left": 0, "right": 0, "ambient": 0}, "no eye; too dark: dead illuminator"),
        ({"left": 0}, "dead illuminator (ir_left)"),
        ({"ambient": 4}, "too bright: sunlight"),
        ({"left": 0, "right": 0, "ambient": 0.7}, "a visible-light camera"),
    ],
)
def test_bad_light_is_refused_with_its_cause(club, light, reason):
    outcome = visit(club, alive(), replace(RIG, fps=8, **light))
    assert outcome.unlock_s is None
    assert reason in outcome.note.reason


def test_swapped_banks_are_named(club):
    class Swapped:
        eye = alive()

        def view(self, time_s, lit):
            return self.eye.view(time_s, replace(lit, left=lit.right, right=lit.left))

    assert visit(club, Swapped()).note.reason == Spoof.BACKWARDS


def test_without_liveness_one_frame_decides(club):
    def judge(image):
        attempt = Attempt(NO_LIVENESS, Retries())
        return attempt.see(frame(image), club.matcher()), attempt.conclude().reason

    assert judge(render_eye(ADA).image)[0].person == str(ADA)
    assert judge(render_eye(STRANGERS).image)[1] == "not recognised"
    assert judge(np.full((240, 320), 128, np.uint8)) == (Guidance(None, False), "no eye")


def test_either_eye_of_a_face_can_pass(club):
    attempt = Attempt(Liveness(without=frozenset({Check.GLINT, Check.PUPIL})), Retries())
    faces = (render_face((STRANGERS, ADA), Pose(seed=n), (600, 1400)).image for n in range(3))
    seen = [attempt.see(frame(face), club.matcher()) for face in faces]
    assert seen[-1].person == str(ADA)


def test_a_match_is_forgotten_when_the_gallery_changes(club):
    attempt = Attempt(Liveness(without=frozenset({Check.GLINT, Check.PUPIL})), Retries())
    matchers = [club.matcher()] * 2 + [Matcher([], [], 1e-5)] * 3
    assert all(isinstance(attempt.see(frame(render_eye(ADA).image), m), Guidance) for m in matchers)


def test_a_build_with_fewer_lights_must_name_what_it_goes_without():
    with pytest.raises(InputError, match=r'ir_right and visible.*without = \["glint", "pupil"\]'):
        Liveness().require_lights({Output.IR_LEFT})
    named = Liveness(without=frozenset({Check.PUPIL}))
    named.require_lights({Output.IR_LEFT, Output.IR_RIGHT})
    assert ["pupil" in line for line in named.warnings()] == [True]
    assert Liveness().warnings() == []
