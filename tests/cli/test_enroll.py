"""`enroll --images`, `identify` and `inspect`, on rendered eyes."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from irisdoor.cli import main
from irisdoor.simulate.eyes import Pose, random_pose, render_eye
from irisdoor.simulate.faces import render_face


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    """ada/L, ada/R and bob hold three pictures of one eye each; ada.png and bob.png are others."""
    folder, rng = tmp_path_factory.mktemp("pictures"), np.random.default_rng(1)
    eyes = {"ada/L": 1, "ada/R": 2, "bob": 3}
    files = {f"{name}/{n}.png": identity for name, identity in eyes.items() for n in range(3)}
    for name, identity in (files | {"ada.png": 1, "bob.png": 3}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(render_eye(identity, random_pose(rng)).image).save(folder / name)
    Image.new("L", (320, 240), 90).save(folder / "blank.png")
    (folder / "cut.png").write_bytes((folder / "ada.png").read_bytes()[:9000])
    (folder / "ada" / "Thumbs.db").write_text("litter")
    return folder


@pytest.fixture
def run(pictures, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(pictures, tmp_path / "desk"))

    def run(line):
        result = CliRunner().invoke(
            main, line, env={"IRISDOOR_HOME": str(tmp_path / "home")}, catch_exceptions=False
        )
        if "--json" in line:
            result.rows = [json.loads(row) for row in result.stdout.splitlines()]
        return result

    run("init --door front")
    return run


def names(run):
    return [row["name"] for row in run("people list --json").rows]


@pytest.mark.parametrize(
    "line",
    [
        "enroll Ada --consent f1 --images ada",
        "enroll Ada --images ada/L ada/R ada/Thumbs.db --consent f1",
        "enroll --images=ada/L ada/R --consent f1 Ada",
        "enroll --consent f1 Ada --images ada/L --images ada",
    ],
)
def test_images_and_options_come_in_any_order(run, line):
    [row] = run(f"{line} --json").rows
    assert (row["name"], row["eyes"], row["frames"]) == ("Ada", 2, [3, 3])


def test_a_member_is_named_and_others_are_not(run):
    run("enroll Ada --consent f1 --images ada")
    assert run("identify ada.png").exit_code == 0
    result = run("identify ada.png bob.png blank.png --json")
    assert result.exit_code == 1
    assert [(row["image"], row["person"], row["may_enter"]) for row in result.rows] == [
        ("ada.png", "Ada", True),
        ("bob.png", None, False),
        ("blank.png", None, False),
    ]
    assert len({row["reason"] for row in result.rows}) == 3


@pytest.mark.parametrize(
    ("act", "reason"),
    [
        ("revoke Ada", "revoked"),
        ("suspend Ada", "suspended"),
        ("people set Ada --until 2020-01-31", "expired"),
    ],
)
def test_someone_barred_is_not_named(run, act, reason):
    run("enroll Ada --consent f1 --images ada/L")
    run(act)
    result = run("identify ada.png --json")
    [row] = result.rows
    assert (result.exit_code, row["person"], row["may_enter"]) == (1, None, False)
    assert (row["matched"], row["reason"]) == ("Ada", reason)


def test_identify_goes_on_after_a_bad_file(run):
    run("enroll Ada --consent f1 --images ada/L")
    result = run("identify cut.png ada.png --json")
    assert result.exit_code == 2 and "cut.png" in result.stderr
    assert [row["person"] for row in result.rows] == [None, "Ada"]


def test_a_poor_image_is_skipped_and_named(run):
    result = run("enroll Bob --consent f2 --images blank.png bob")
    assert result.exit_code == 0 and "Skipped blank.png" in result.stderr


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("Ada --consent f1 --images blank.png", 1, "blank.png"),
        ("Ada --consent f1 --images ada bob", 1, "different eyes"),
        ("Ada --consent f1 --images ada cut.png", 2, "cut.png"),
        ("Ada --consent f1 --images ada gone.png", 2, "gone.png"),
        ("Ada --images ada", 2, "--consent"),
        ("--consent f1 --images ada/L ada/R", 2, "before --images"),
        ("Ada --consent f1 --images ada --group nosuch", 2, "no group"),
        ("Ada --consent f1 --images ada --until 1/2/2027", 2, "ambiguous"),
        ("Ada --consent f1", 1, "not running"),
    ],
)
def test_a_refusal_enrols_nobody(run, words, status, message):
    result = run(f"enroll {words}")
    assert (result.exit_code, names(run)) == (status, [])
    assert message in result.stderr


def test_a_revoked_eye_cannot_take_a_new_name(run):
    run("enroll Ada --consent f1 --images ada")
    run("revoke Ada")
    result = run("enroll Eve --consent f3 --images ada.png")
    assert (result.exit_code, names(run)) == (1, ["Ada"])
    assert "Ada" in result.stderr


def test_only_replace_changes_a_persons_eyes(run):
    run("enroll Ada --consent f1 --images ada")
    assert run("enroll Ada --consent f1 --images bob").exit_code == 1
    assert run("enroll Ada --replace --images bob").exit_code == 0
    assert [row["person"] for row in run("identify ada.png bob.png --json").rows] == [None, "Ada"]


def test_someone_on_the_roster_keeps_their_rights_and_consent(run):
    Path("roster.csv").write_text("name,group,consent\nAda,staff,f1\n")
    run("people import roster.csv")
    assert run("enroll ada --images ada").exit_code == 0
    assert '"Ada","staff","","","f1","active","2"' in run("people export").stdout


def test_one_picture_of_a_face_enrols_both_eyes(run):
    Image.fromarray(render_face((1, 2), Pose(centre=(640, 360)), (720, 1280)).image).save("f.png")
    assert run("enroll Ada --consent f1 --images f.png --json").rows[0]["eyes"] == 2
    assert run("identify ada.png").exit_code == 0


def test_inspect_writes_a_private_picture(run):
    [row] = run("inspect ada.png --json").rows
    assert len(row["eyes"]) == 1 and not row["eyes"][0]["printed"]
    assert Path(row["picture"]).stat().st_mode & 0o777 == 0o600
    assert run("inspect blank.png").exit_code == 1
    assert Image.open("ada-inspected.png").height > Image.open("blank-inspected.png").height + 800


def test_inspect_never_overwrites_its_input(run):
    before = Path("ada.png").read_bytes()
    assert run("inspect ada.png -o ./ada.png").exit_code == 2
    assert Path("ada.png").read_bytes() == before


@pytest.mark.skipif("IRISDOOR_DATA" not in os.environ, reason="IRISDOOR_DATA is not set")
def test_the_real_duplicate_is_refused(run):
    data = Path(os.environ["IRISDOOR_DATA"])
    assert run(f"enroll First --consent c --images '{data}/eyes/iitd/053'").exit_code == 0
    result = run(f"enroll Again --consent c --images '{data}/repeats/iitd/183'")
    assert result.exit_code == 1 and "First" in result.stderr
