"""`run --replay`, and what the door's commands refuse."""

import json
import os
from pathlib import Path

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from irisdoor.cli import main
from irisdoor.research.training.split import held_out
from irisdoor.simulate.eyes import random_pose, render_eye


@pytest.fixture
def cli(door_home):
    return lambda *args: CliRunner().invoke(main, [*map(str, args), "--home", str(door_home)])


def picture(path, identity):
    path.parent.mkdir(exist_ok=True)
    cv2.imwrite(str(path), render_eye(identity, random_pose(np.random.default_rng(99))).image)
    return path


def test_a_replay_prints_each_visit_and_relay_change_and_writes_nothing(
    cli, door_home, enrol_rendered, tmp_path
):
    enrol_rendered("Ada", 1)
    ada, stranger = picture(tmp_path / "visit/1.png", 1), picture(tmp_path / "stranger.png", 2)
    video = cv2.VideoWriter(
        str(tmp_path / "ada.avi"), cv2.VideoWriter_fourcc(*"FFV1"), 30, (320, 240)
    )
    for image in (np.zeros((240, 320, 3), np.uint8), cv2.imread(str(ada))):
        video.write(image)
    video.release()
    before = {path: path.read_bytes() for path in door_home.iterdir()}
    visits = [*[stranger] * 6, ada, ada.parent, tmp_path / "ada.avi"]
    result = cli("run", "--replay", *visits, "--mock-gpio", "--no-liveness", "--json")
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert result.exit_code == 0
    assert [(line["event"], line.get("person", line.get("on"))) for line in lines] == [
        *[("denied", None)] * 6,
        *[("granted", "Ada"), ("relay", True), ("relay", False)] * 3,
    ]
    assert {path: path.read_bytes() for path in door_home.iterdir()} == before

    assert "relay" not in cli("run", "--replay", ada, ada.parent, "--mock-gpio").stdout
    assert cli("lockdown").exit_code == 0
    assert (
        "denied Ada (lockdown)"
        in cli("run", "--replay", ada, "--mock-gpio", "--no-liveness").output
    )


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["run", "--replay", "."], "--mock-gpio"),
        (["run", "--no-liveness"], "--mock-gpio"),
        (["run", "--replay", "--mock-gpio"], "PATH"),
        (["run", "--replay", "gone.png", "--mock-gpio"], "gone.png"),
        (["hold-open", "20"], "unit"),
        (["hold-open", "0s"], "unit"),
        (["hold-open", "forever"], "unit"),
        (["pulse", "relay", "--seconds", "60"], "range"),
        (["pulse", "relay", "--seconds", "nan"], "range"),
    ],
)
def test_bad_usage_is_named(cli, args, said):
    result = cli(*args)
    assert (result.exit_code, said in result.output) == (2, True)


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ("[door]\nunlok_s = 3", "unlok_s"),
        ("[door]\nunlock_s = 300", "unlock_s"),
        ("[pins]\nrelay = 22", "`relay` and `ir_left`"),
        ('[door]\nstart = "button"', "start_button"),
        ("[pins]\nrelay = 2", "pins.relay"),
        ('[pins]\nvisible = "none"', 'without = ["pupil"]'),
    ],
)
def test_a_bad_setting_stops_the_start_and_is_named(cli, door_home, settings, said):
    (door_home / "door.toml").write_text(settings)
    result = cli("run", "--mock-gpio")
    assert (result.exit_code, said in result.output) == (2, True)


def test_without_a_daemon_the_commands_say_so(cli, door_home):
    (door_home / "door.toml").write_text('[liveness]\nwithout = ["pupil"]')
    for command in (["status"], ["unlock"], ["hold-open", "1m"]):
        result = cli(*command)
        assert (result.exit_code, "not running" in result.output) == (1, True)
    assert "pupil liveness check is off" in cli("status").output


@pytest.mark.skipif("IRISDOOR_DATA" not in os.environ, reason="IRISDOOR_DATA is not set")
def test_real_members_enter_and_real_strangers_do_not(cli):
    subjects = sorted(Path(os.environ["IRISDOOR_DATA"], "eyes/casia-interval").iterdir())
    members, probes = {subject.name for subject in subjects[::2]}, {}
    for subject in subjects:
        eyes = [sorted(eye.iterdir()) for eye in subject.iterdir()]
        enrolled = [path for eye in eyes for path in eye[:3] if subject.name in members]
        if enrolled:
            cli("enroll", subject.name, "--consent", "test", "--images", *enrolled)
        probes |= {path: subject.name for eye in eyes for path in eye if path not in enrolled}
    result = cli("run", "--replay", *probes, "--mock-gpio", "--no-liveness", "--json")
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    admitted = [
        (subject, line["person"] if line["event"] == "granted" else None)
        for subject, line in zip(probes.values(), filter(lambda x: "path" in x, lines), strict=True)
    ]
    own = [(subject, name) for subject, name in admitted if subject in members]
    untrained = [name == subject for subject, name in own if held_out(subject)]
    opened = sum(name == subject for subject, name in own)
    print(
        f"{len(members)} members: {opened} of {len(own)} images open ({sum(untrained)} of "
        f"{len(untrained)} of held-out subjects); {len(admitted) - len(own)} strangers' images"
    )
    assert all(name in (None, subject) for subject, name in admitted)
    assert opened >= 0.9 * len(own)
    assert lines.count({"event": "relay", "on": True}) == opened
