import json
import subprocess
import sys

from PIL import Image

RUN = """
import random, sys
sys.modules.update(dict.fromkeys(["scipy", "sklearn", "skimage", "matplotlib", "joblib"]))
from irisdoor.door import attempt
attempt.SystemRandom = lambda: random.Random(0)  # the order of the lights
from irisdoor.cli import main
main()
"""


def test_the_demo_needs_no_extras_and_leaves_the_home_alone(tmp_path):
    home, picture = tmp_path / "home", tmp_path / "demo.png"
    command = [sys.executable, "-c", RUN, "--home", home, "demo", "--json", "--picture", picture]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    visits = [json.loads(line) for line in result.stdout.splitlines()]
    assert [v["person"] for v in visits if v["event"] == "granted"] == ["Ada", "Ben"]
    assert [v["reason"] for v in visits[2:4]] == ["revoked", "not recognised"]
    assert [v["reason"].split(":")[0] for v in visits[4:]] == ["spoof"] * 4
    assert Image.open(picture).width > 1000
    assert not home.exists()
