"""The pins' levels before the daemon runs. `python -m irisdoor.hardware.boot HOME` prints them."""

import sys
from pathlib import Path

from irisdoor import config
from irisdoor.config.door import Pins
from irisdoor.errors import InputError
from irisdoor.hardware.signals import Output


def boot_levels(pins: Pins) -> list[str]:
    """The config.txt lines that drive, and pull, each wired output to its off level."""
    wired = pins.wired()
    active_low = set() if pins.relay_active_high else {Output.RELAY}
    return [
        f"gpio={wired[output]}=op,{'dh,pu' if output in active_low else 'dl,pd'}"
        for output in Output
        if output in wired
    ]


if __name__ == "__main__":
    try:
        print(*boot_levels(config.load(Path(sys.argv[1])).pins), sep="\n")
    except InputError as error:
        sys.exit(str(error))
