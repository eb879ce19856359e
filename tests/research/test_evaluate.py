import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from irisdoor.cli import main
from irisdoor.cli.evaluate import METHODS
from irisdoor.research import parallel
from irisdoor.research.comparison.trials import SETS
from irisdoor.simulate.eyes import random_pose, render_eye

SUBJECTS = ["ada", "a", "b", "c"]  # all but "b" are held out


@pytest.fixture(scope="module")
def rendered(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("eyes"), np.random.default_rng(0)
    for identity, subject in enumerate(SUBJECTS):
        (folder / subject / "L").mkdir(parents=True)
        for n in range(6):
            image = render_eye(identity, random_pose(rng)).image
            Image.fromarray(image).save(folder / subject / "L" / f"{n}.bmp")
    return folder


@pytest.fixture
def eyes(rendered, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(rendered.parent / "cache"))
    return shutil.copytree(rendered, tmp_path / "eyes")


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def figures(*arguments):
    result = run("evaluate", *arguments, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def counts(rate):
    return rate["count"], rate["total"]


def test_the_door_admits_members_and_no_stranger(eyes):
    found = figures(eyes)
    assert (found["images"], found["rank1"], found["eer"]) == (24, 1, 0)
    assert (found["all_pairs"]["genuine_pairs"], found["all_pairs"]["impostor_pairs"]) == (60, 216)
    door = found["door"]
    assert counts(door["subjects_enrolled"]) == (4, 4)
    assert counts(door["one_frame"]["members_admitted"]) == (12, 12)
    assert counts(door["one_frame"]["strangers_admitted"]) == (0, 24)
    assert counts(door["three_frames"]["members_admitted"]) == (4, 4)


def test_bad_images_are_named_and_count_as_non_matches(eyes):
    (eyes / "ada/L/4.bmp").write_bytes(b"")
    Image.new("L", (320, 240)).save(eyes / "ada/L/5.bmp")
    result = run("evaluate", eyes, "--json")
    found = json.loads(result.stdout)
    assert "4.bmp: the file is empty" in result.stderr
    assert (found["images"], found["failed"], found["eer"]) == (24, 2, pytest.approx(9 / 60))
    assert counts(found["door"]["one_frame"]["members_admitted"]) == (10, 12)


def test_a_member_filed_again_as_a_stranger_is_counted_as_admitted(eyes):
    for name in ("twin1", "twin2"):
        shutil.copytree(eyes / "ada", eyes / name)
    for name in SUBJECTS[1:]:
        shutil.rmtree(eyes / name)
    assert figures(eyes)["door"]["one_frame"]["strangers_admitted"]["count"] > 0


@pytest.mark.parametrize("method", ["door", "riesz"])
def test_a_folder_without_an_eye_still_gets_figures_and_a_report(eyes, tmp_path, method):
    for path in eyes.rglob("*.bmp"):
        Image.new("L", (320, 240)).save(path)
    found = figures(eyes, "--method", method, "--report", tmp_path / "report.html")
    assert (found["failed"], found["rank1"], found["eer"]) == (24, 0, 1)


@pytest.mark.parametrize("segmentation", ["door", "paper"])
@pytest.mark.parametrize("method", METHODS[1:])
def test_each_paper_does_better_than_chance(eyes, method, segmentation):
    found = figures(eyes, "--method", method, "--segmentation", segmentation)
    assert (found["images"], found["failed"]) == (24, 0)
    assert found["rank1"] >= 0.5 > found["eer"]


def test_processes_give_the_same_figures_as_one_core(eyes, monkeypatch):
    monkeypatch.setattr(parallel, "_WORTH_PROCESSES", 0)
    one, two = (figures(eyes, "--jobs", jobs, "--no-cache") | {"time": 0} for jobs in (1, 2))
    assert one == two


def test_held_out_keeps_only_those_subjects(eyes):
    assert figures(eyes, "--held-out")["subjects"] == 3


def test_options_reach_the_method(eyes):
    found = figures(eyes, "--method", "block-lbp", "--set", "Grid=3X5", "--set", "radius=2")
    assert (found["options"]["grid"], found["options"]["radius"]) == ("3x5", 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--method block-lbp --set colour=red", "options of block-lbp: points=8"),
        ("--method block-lbp --set points=99", "<= 12"),
        ("--method riesz --set patches", "NAME=VALUE"),
        ("--segmentation paper", "papers' methods only"),
        ("--report nowhere/report.html", "nowhere is not a folder"),
    ],
)
def test_a_wrong_option_is_explained(eyes, arguments, message):
    result = run("evaluate", eyes, *arguments.split())
    assert result.exit_code == 2
    assert message in result.stderr


def test_one_eye_is_too_few(eyes):
    for name in SUBJECTS[1:]:
        shutil.rmtree(eyes / name)
    result = run("evaluate", eyes)
    assert result.exit_code == 2
    assert "too few images" in result.stderr


def test_the_report_is_one_file_and_shows_eyes_only_when_asked(eyes, tmp_path):
    for name in SUBJECTS:
        (eyes / name).rename(eyes / f"<b>{name}")
    report = tmp_path / "report.html"
    assert "Rank-1" in run("evaluate", eyes, "--report", report).stdout
    page = report.read_text()
    assert re.findall(r'(?:src|href)="([^;"]*)', page) == ["data:image/png"] * 4
    assert "&lt;b&gt;" in page
    assert "<b>" not in page
    run("evaluate", eyes, "--report", report, "--pictures")
    assert report.read_text().count("data:image/jpeg") == 40
    assert report.stat().st_mode & 0o077 == 0


def test_several_folders_get_a_line_each_and_one_picture(eyes, rendered, tmp_path):
    result = run("evaluate", eyes, rendered, "--json", "--det", tmp_path / "det.png")
    folders = [json.loads(line)["folder"] for line in result.stdout.splitlines()]
    assert folders == [str(eyes), str(rendered)]
    assert Image.open(tmp_path / "det.png").format == "PNG"


def test_without_the_extra_the_door_runs_and_a_paper_says_what_to_install(eyes):
    hide = "joblib matplotlib pywt scipy skimage sklearn"
    script = f"import sys; sys.modules |= dict.fromkeys('{hide}'.split()); import irisdoor.cli"
    door, paper = (
        subprocess.run(
            [
                sys.executable,
                "-c",
                f"{script}; irisdoor.cli.main()",
                "evaluate",
                eyes,
                "--method",
                m,
            ],
            capture_output=True,
            text=True,
        )
        for m in ("door", "riesz")
    )
    assert door.returncode == 0, door.stderr
    assert paper.returncode == 2
    assert "irisdoor[research]" in paper.stderr


def test_the_comparison_fills_its_page_and_ends_with_the_door(eyes, tmp_path):
    shutil.rmtree(eyes / "ada")
    for name in SETS:
        (tmp_path / name).symlink_to(eyes)
    assert run("compare-methods", tmp_path, tmp_path / "page.md").exit_code == 0
    page = (tmp_path / "page.md").read_text()
    assert re.findall(r"^\| `(.*?)`", page, re.MULTILINE)[:6] == [*METHODS[1:], "door"]
    assert "| Bray-Curtis | 0.943, 0.934, 0.930 | 94.65% |" in page


@pytest.mark.skipif("IRISDOOR_DATA" not in os.environ, reason="IRISDOOR_DATA is not set")
@pytest.mark.parametrize("method", ["block-lbp", "stable-lbp", "riesz"])
def test_real_eyes_reach_the_block_lbp_papers_figure(eyes, method):
    folder = Path(os.environ["IRISDOOR_DATA"]) / "eyes/casia-interval"
    assert figures(folder, "--held-out", "--method", method)["rank1"] >= 0.9465
