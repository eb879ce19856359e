"""A recording stand-in for lgpio, shared by real processes through the folder in $GPIO_FOLDER.

As on a Pi, a line has one user at a time, and keeps its level after that user has died.
`chips.json` maps chip numbers to labels. `levels` gets a row for each level driven: the monotonic
time, the GPIO, and 0, 1 or "float". An input reads low while the file `grounded-GPIO` exists.
"""

import fcntl
import json
import os
import time
from pathlib import Path

SET_PULL_UP, SET_PULL_DOWN, SET_PULL_NONE = 32, 64, 128
RISING_EDGE, FALLING_EDGE, BOTH_EDGES = 1, 2, 3

_claims = {}
_modes = {}
_levels = {}
_IS_OUTPUT = 2


class error(Exception):
    pass


def _folder():
    return Path(os.environ["GPIO_FOLDER"])


def _label(chip):
    return json.loads((_folder() / "chips.json").read_text()).get(str(chip))


def _record(gpio, level):
    _levels[gpio] = level
    with (_folder() / "levels").open("a") as levels:
        levels.write(f"{time.monotonic()} {gpio} {level}\n")


def _claim(handle, gpio, mode):
    assert _label(handle).startswith("pinctrl-"), "a line of the wrong chip was claimed"
    if gpio not in _claims:
        file = os.open(_folder() / f"line-{gpio}", os.O_CREAT | os.O_RDWR)
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(file)
            raise error("GPIO busy") from None
        _claims[gpio] = file
    _modes[gpio] = mode


def gpiochip_open(gpiochip):
    if _label(gpiochip) is None:
        raise error("can not open gpiochip")
    return gpiochip


def gpiochip_close(handle):
    while _claims:
        os.close(_claims.popitem()[1])


def gpio_get_chip_info(handle):
    return [0, 54, f"gpiochip{handle}", _label(handle)]


def gpio_claim_output(handle, gpio, level=0, lFlags=0):
    _claim(handle, gpio, _IS_OUTPUT)
    _record(gpio, level)


def gpio_claim_input(handle, gpio, lFlags=0):
    _claim(handle, gpio, lFlags)
    _record(gpio, "float")


def gpio_free(handle, gpio):
    os.close(_claims.pop(gpio))


def gpio_get_mode(handle, gpio):
    return _modes[gpio]


def gpio_write(handle, gpio, level):
    _record(gpio, int(level))


def gpio_read(handle, gpio):
    if _modes[gpio] == _IS_OUTPUT:
        return _levels[gpio]
    return int(not (_folder() / f"grounded-{gpio}").exists())
