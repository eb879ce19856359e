"""The commented door.toml that `init` copies, against the settings themselves."""

import re
import tomllib
from importlib.resources import files
from pathlib import Path

import msgspec
import pytest

from irisdoor.config import Config, load
from irisdoor.errors import InputError

TEXT = (files("irisdoor.config") / "door.toml").read_text()
ROOT = Path(__file__).parents[2]
DEFAULTS = {
    table: msgspec.structs.asdict(section)
    for table, section in msgspec.structs.asdict(Config()).items()
}


def uncommented(*, examples):
    text = TEXT if examples else re.sub(r"(?m)^.*# example$", "", TEXT)
    return re.sub(r"(?m)^#(?=\w+ = )", "", text)


def loaded(home, text):
    (home / "door.toml").write_text(text)
    return load(home)


def test_it_covers_every_setting():
    shown = tomllib.loads(uncommented(examples=True))
    assert {table: set(keys) for table, keys in shown.items()} == {
        table: set(keys) for table, keys in DEFAULTS.items()
    }


def test_it_shows_the_defaults_and_pins_none_of_them(tmp_path):
    assert not any(tomllib.loads(TEXT).values())
    assert loaded(tmp_path, uncommented(examples=False)) == Config()


def test_only_settings_without_a_default_are_examples_and_they_are_valid(tmp_path):
    unset = [key for keys in DEFAULTS.values() for key, value in keys.items() if value is None]
    assert sorted(re.findall(r"(?m)^#(\w+) = .*# example$", TEXT)) == sorted(unset)
    assert loaded(tmp_path, uncommented(examples=True)).camera.window


def test_firmware_config_holds_the_same_file():
    assert (ROOT / "firmware_config/door.toml").read_text() == TEXT


@pytest.mark.parametrize(
    ("lines", "named"),
    [
        ("exposure = 5000", "exposure"),
        ("fps = 60\nexposure_us = 20000", "exposure_us"),
        ("sensor_mode = [1280, 800]\nwindow = [1280, 1000]", "window"),
        ("sensor_mode = [1281, 800]", "sensor_mode"),
        ('kind = "usb"\nupside_down = true', "upside_down"),
        ('usb_device = "camera.mp4"', "usb_device"),
    ],
)
def test_a_bad_camera_setting_is_named(tmp_path, lines, named):
    with pytest.raises(InputError, match=named):
        loaded(tmp_path, f"[camera]\n{lines}\n")


def test_the_manuals_examples_load_and_can_start(tmp_path):
    examples = re.findall(r"(?s)```toml\n(.*?)```", (ROOT / "docs/configuration.md").read_text())
    assert examples
    for example in examples:
        config = loaded(tmp_path, example)
        config.liveness.require_lights(config.pins.wired())
