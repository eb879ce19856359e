"""door.toml as validated, frozen settings: the one home of defaults and bounds."""

from pathlib import Path

import msgspec

from irisdoor.config.camera import Camera
from irisdoor.config.door import Door, Pins
from irisdoor.config.fleet import Mqtt, Sync
from irisdoor.config.liveness import Liveness
from irisdoor.config.recognition import Recognition
from irisdoor.config.section import Section
from irisdoor.config.site import Site
from irisdoor.errors import InputError

FILE_NAME = "door.toml"


class Config(Section, frozen=True):
    """Every table of door.toml."""

    door: Door = Door()
    pins: Pins = Pins()
    camera: Camera = Camera()
    recognition: Recognition = Recognition()
    liveness: Liveness = Liveness()
    site: Site = Site()
    sync: Sync = Sync()
    mqtt: Mqtt = Mqtt()


def load(home: Path) -> Config:
    """Read the home's door.toml. A home without one has the defaults."""
    path = home / FILE_NAME
    try:
        return msgspec.toml.decode(path.read_text(encoding="utf-8-sig"), type=Config)
    except FileNotFoundError:
        return Config()
    except (OSError, UnicodeDecodeError, msgspec.DecodeError) as error:
        raise InputError(f"{path}: {error}") from error
