"""Guided enrolment and `aim`: on scripted frames, then against the real daemon."""

import itertools
import json
import re
import signal
import subprocess
import sys
from functools import cache
from subprocess import PIPE

import numpy as np
import pytest

from irisdoor.door import client, enrolment
from irisdoor.door.enrolment import capture_eyes
from irisdoor.door.sight import Sight
from irisdoor.errors import RefusedError
from irisdoor.gallery import people
from irisdoor.gallery.store import Gallery
from irisdoor.hardware.camera import Frame
from irisdoor.iris.matcher import same_eye
from irisdoor.iris.picture import terminal_lines
from irisdoor.iris.pipeline import find_eyes
from irisdoor.simulate.eyes import random_pose, render_eye

FPS = 5
EMPTY = np.full((240, 320), 90, np.uint8)


@cache
def picture(identity, take=0):
    image = render_eye(identity, random_pose(np.random.default_rng([identity, take]))).image
    return image, find_eyes(image)[0]


def sight(image, eyes, now_s=0.0):
    return Sight(Frame(image, now_s, 0.01, 0.0), eyes)


def capture(*scenes, eyes_wanted=2):
    """Each scene is (seconds, identities in view); the last goes on for ever."""
    shown = itertools.chain(
        *(itertools.repeat(who, round(seconds * FPS)) for seconds, who in scenes),
        itertools.repeat(scenes[-1][1]),
    )

    def sights():
        for n, who in enumerate(shown):
            seen = [picture(identity, n % 6) for identity in who]
            yield sight(seen[0][0] if seen else EMPTY, [eye for _, eye in seen], n / FPS)

    steps = []
    return capture_eyes(sights(), steps.append, 1e-5, eyes_wanted), steps


def identities(captured):
    return sorted(
        identity
        for frames in captured.eyes
        for identity in range(1, 5)
        if all(same_eye(eye.template, picture(identity)[1].template) for eye in frames)
    )


def test_both_eyes_at_once_and_then_a_test_on_later_frames():
    captured, steps = capture((3, []), (1, [1, 2]))
    assert identities(captured) == [1, 2]
    assert "no eye" in steps[0].advice and steps[-1].step.startswith("Test")
    assert steps[-1].frames == [enrolment.FRAMES_WANTED] * 2
    assert steps[-1].sight.frame.start_s < enrolment.OTHER_EYE_S


def test_one_eye_after_the_other():
    captured, steps = capture((4, [1]), (3, []), (1, [2]))
    assert identities(captured) == [1, 2]
    assert any("other eye" in progress.step for progress in steps)


@pytest.mark.parametrize("eyes_wanted", [1, 2])
def test_one_eye_is_enough(eyes_wanted):
    captured, steps = capture((1, [1]), eyes_wanted=eyes_wanted)
    assert identities(captured) == [1]
    assert any("other eye" in progress.step for progress in steps) == (eyes_wanted == 2)


def test_a_passing_glimpse_of_another_eye_is_not_enrolled():
    assert identities(capture((1, [1]), (0.4, [3]), (1, [1]))[0]) == [1]


@pytest.mark.parametrize(
    ("scenes", "message"),
    [
        ([(1, [])], "no eye in view"),
        ([(1, [1, 2]), (1, [3, 4])], "different eyes"),
        ([(3, [1, 2]), (1, [3, 4])], "test match failed"),
        ([(3, [1, 2]), (1, [])], "test match failed"),
    ],
)
def test_refusals(scenes, message):
    with pytest.raises(RefusedError, match=message):
        capture(*scenes)


def test_a_print_is_not_enrolled(monkeypatch):
    monkeypatch.setattr(enrolment, "looks_printed", lambda image, segmentation: True)
    with pytest.raises(RefusedError, match="print"):
        capture((1, [1]))


def test_advice_on_light_and_glare():
    image, eye = picture(1)
    assert "too dark" in sight(EMPTY // 9, []).advice
    assert "too bright" in sight(EMPTY + 165, []).advice
    assert sight(image, [eye]).advice is None
    x, y = eye.segmentation.limbus[16].astype(int)
    glaring = image.copy()
    glaring[y - 40 : y, x - 30 : x + 30] = 255
    assert "glare" in sight(glaring, [eye]).advice


@pytest.mark.parametrize(("columns", "rows"), [(79, 20), (20, 50), (1, 1)])
def test_the_picture_fits_the_terminal(columns, rows):
    image, eye = picture(1)
    lines = [re.sub(r"\x1b\[.*?m", "", s) for s in terminal_lines(image, [eye], columns, rows)]
    assert len(lines) <= rows and all(len(line) <= columns for line in lines)
    assert rows == 1 or len(lines) == rows or len(lines[0]) == columns


def test_enrolment_borrows_the_daemons_camera_and_never_unlocks(rig):
    def start(*words):
        rig.until(lambda: client.status(rig.home)["camera"] == "watching")
        command = [sys.executable, "-m", "irisdoor", *words, "--json"]
        return subprocess.Popen(command, env=rig.env, stdout=PIPE, stderr=PIPE, text=True)

    def enrolled():
        with Gallery(rig.home) as gallery:
            return [person.name for person in people.everyone(gallery)]

    rig.start("scene_worker")
    with start("enroll", "Bob", "--consent", "f2") as cancelled:
        assert any("no eye in view" in line for line in cancelled.stderr)
        cancelled.send_signal(signal.SIGINT)
        assert "nothing was stored" in cancelled.stderr.read()
    assert (cancelled.returncode, enrolled()) == (1, [])

    rig.show(1)
    with start("aim", "--seconds", "1") as aim:
        assert all(json.loads(line)["eyes"][0]["iris_px"] > 100 for line in aim.stdout)
    assert aim.returncode == 0

    with start("enroll", "Ada", "--consent", "f1", "--one-eye") as enroll:
        assert json.loads(enroll.communicate()[0])["eyes"] == 1
    rig.show("empty")
    assert (enrolled(), rig.openings()) == (["Ada"], 0)
