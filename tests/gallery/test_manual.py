"""docs/admin.md, run from top to bottom. Rendered pictures stand in for the door's camera."""

import re
import shlex
import zlib
from pathlib import Path

import numpy as np
from click.testing import CliRunner
from PIL import Image

from irisdoor.cli import main
from irisdoor.simulate.eyes import random_pose, render_eye

MANUAL = Path(__file__).parents[2] / "docs/admin.md"


def pictures(name):
    identity, folder = zlib.crc32(name.encode()), Path(name)
    rng = np.random.default_rng(identity)
    folder.mkdir()
    for number in range(3):
        Image.fromarray(render_eye(identity, random_pose(rng)).image).save(folder / f"{number}.png")
    return name


def test_the_manuals_commands_work_in_order(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("members.csv").write_text("Name,Group\nGrace Hopper,members\n")
    runner = CliRunner(env={"IRISDOOR_HOME": "home", "IRISDOOR_PASSPHRASE": "secret"})
    blocks = re.findall(r"```sh\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    for line in "".join(blocks).splitlines():
        _, *arguments = shlex.split(line.partition(" > ")[0], comments=True)
        if arguments[0] == "enroll":
            arguments += ["--images", pictures(arguments[1])]
        result = runner.invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == ("# exits 1" in line), f"{line}\n{result.output}"
    listed = runner.invoke(main, "people list").stdout
    assert "Ada Lovelace" in listed and "Grace Hopper" in listed and "Alan" not in listed
    assert "Alan" in runner.invoke(main, "people list --home new-card").stdout
