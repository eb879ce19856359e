"""The real loop, gallery and recognition, on rendered eyes, mock pins and simulated time."""

import contextlib
import itertools
from datetime import date

import numpy as np
import pytest

from irisdoor.config import Config
from irisdoor.config.door import Door, Pins
from irisdoor.config.liveness import NO_LIVENESS
from irisdoor.door import presence
from irisdoor.door.events import Loan
from irisdoor.door.members import open_members
from irisdoor.door.rehearsal import Rehearsal
from irisdoor.errors import HardwareError
from irisdoor.gallery import clock, status
from irisdoor.gallery.store import Gallery
from irisdoor.hardware.camera import Frame
from irisdoor.hardware.camera_replay import ReplayCamera
from irisdoor.hardware.leases import EYE_LIGHTS
from irisdoor.hardware.signals import Input, Output
from irisdoor.simulate.camera import Rig, SimulatedCamera
from irisdoor.simulate.eyes import Pose, random_pose, render_eye
from irisdoor.simulate.faces import render_face
from irisdoor.simulate.subjects import LiveEye

BLANK = np.full((240, 320), 90, np.uint8)


def eye(identity, seed=99):
    return render_eye(identity, random_pose(np.random.default_rng(seed))).image


class Scene(Rehearsal):
    def __init__(self, config, members):
        self.notes, self.switched_on, self.captures = [], [], 0
        super().__init__(config, members, self.notes.append)
        self.guard.watchers.append(lambda _, output, on: on and self.switched_on.append(output))

    def film(self, images):
        camera = ReplayCamera(images, self.clock.now, self.clock.sleep)
        capture = camera.capture

        def counted():
            self.captures += 1
            return capture()

        camera.capture = counted
        return camera

    @property
    def openings(self):
        return self.switched_on.count(Output.RELAY)


@pytest.fixture
def scene(door_home):
    with contextlib.ExitStack() as stack:

        def make(**tables):
            config = Config(**{"liveness": NO_LIVENESS, **tables})
            members = stack.enter_context(open_members(door_home, config, read_only=True))
            return Scene(config, members)

        yield make


def test_only_a_member_opens_and_the_lights_say_so(scene, enrol_rendered):
    ada, door = enrol_rendered("Ada", 1), scene()
    assert door.visit(door.film([eye(2)])).event == "denied"
    assert door.visit(door.film([BLANK])).reason == "no eye"
    assert {Output.RED, Output.AMBER, Output.BUZZER} <= set(door.switched_on)
    assert not {Output.GREEN, Output.RELAY} & set(door.switched_on)
    assert door.visit(door.film([eye(1)])).person == ada.id
    assert (door.openings, Output.GREEN in door.switched_on) == (1, True)
    assert not door.guard.lit()


def test_a_revocation_in_mid_visit_refuses_the_next_frame(scene, enrol_rendered, door_home):
    enrol_rendered("Ada", 1)

    def frames():
        yield BLANK
        with Gallery(door_home) as gallery:
            status.revoke(gallery, "Ada")
        yield eye(1)

    door = scene()
    assert (door.visit(door.film(frames())).reason, door.openings) == ("revoked", 0)


def test_a_doubtful_clock_refuses_only_rights_that_depend_on_it(scene, enrol_rendered, monkeypatch):
    enrol_rendered("Ada", 1)
    enrol_rendered("Visitor", 2, ends=date(2099, 1, 1))
    door = scene()
    monkeypatch.setattr(clock.time, "time", lambda: 86_400.0)
    assert door.visit(door.film([eye(1)])).event == "granted"
    assert door.visit(door.film([eye(2)])).reason == "clock doubtful"
    door.watch(door.film([BLANK]))
    assert "has not been set" in door.controller.state.problems[0]


def test_a_stale_frame_never_grants(scene, enrol_rendered):
    enrol_rendered("Ada", 1)
    door = scene()
    camera = door.film([])
    camera.capture = lambda: Frame(eye(1), door.clock.now() - 3, 0.01, 0.0)
    assert (door.visit(camera).reason, door.openings) == ("stale frame", 0)


def test_a_camera_that_fails_in_mid_visit_leaves_the_lights_off_and_a_row(scene):
    def frames():
        yield BLANK
        raise HardwareError("unplugged")

    door = scene()
    with pytest.raises(HardwareError):
        door.visit(door.film(frames()))
    assert not door.guard.lit() & EYE_LIGHTS
    assert [(note.event, note.reason) for note in door.notes] == [("denied", "unplugged")]


def test_a_loan_ends_the_visit_under_way(scene, enrol_rendered):
    enrol_rendered("Ada", 1)
    door = scene()

    def frames():
        door.controller.report(Loan("sam", on=True))
        yield eye(1)

    assert (door.visit(door.film(frames())).event, door.openings) == ("denied", 0)


def test_a_relay_that_the_guard_keeps_off_is_never_logged_as_granted(scene, enrol_rendered):
    enrol_rendered("Ada", 1)
    door = scene()
    door.guard._lines[Output.RELAY].pulse_s = 0
    assert (door.visit(door.film([eye(1)])).event, door.openings) == ("denied", 0)


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (Rig(left=0, right=0), "illuminator"),
        (Rig(ambient=3), "sunlight"),
        (Rig(left=0, right=0, ambient=0.7), "visible-light"),
    ],
)
def test_bad_light_is_refused_with_that_reason(scene, enrol_rendered, fault, said):
    enrol_rendered("Ada", 1)
    door = scene(liveness=Config().liveness)
    camera = SimulatedCamera(LiveEye(1, np.random.default_rng(0)), door.clock, fault)
    door.guard.watchers.append(camera.on_pin)
    assert said in door.visit(camera).reason
    assert door.openings == 0


def face(iris_px):
    pose = Pose(centre=(1152, 600), iris_px=iris_px)
    return render_face((1, 3), pose, shape=(1296, 2304)).image


def test_a_passer_by_is_not_scanned_and_one_who_steps_up_is(scene, enrol_rendered):
    enrol_rendered("Ada", 1)
    door = scene()
    door.watch(door.film([face(30), face(30), face(45), face(60), face(60)]))
    assert (door.captures, door.notes) == (0, [])
    door.watch(door.film([face(160)] * 4))
    assert door.openings == 1


def test_an_empty_scene_is_searched_once_and_lit_only_in_blinks(scene, monkeypatch):
    searches, lit_s = [], []
    monkeypatch.setattr(presence, "locate", lambda *_, **__: searches.append(1) or [])
    door = scene()
    door.guard.watchers.append(lambda at_s, _, on: lit_s.append(-at_s if on else at_s))
    door.watch(door.film(itertools.repeat(BLANK, 100)))
    assert len(searches) == 2, "once by the light of each bank"
    assert sum(lit_s) < 0.1 * door.clock.now()


def test_a_door_set_to_wait_for_its_button_stays_dark_until_then(scene, enrol_rendered):
    enrol_rendered("Ada", 1)
    door = scene(door=Door(start="button"), pins=Pins(start_button=6))
    door.watch(door.film([eye(1)] * 5))
    assert door.switched_on == []
    door.guard.drive(Input.START_BUTTON, True)
    door.watch(door.film([eye(1)] * 5))
    assert door.openings == 1
