"""`python -m irisdoor.hardware.outputs_off HOME`: drive every output to its off level.

A Pi's pin stays driven after its process dies, so the service runs this whenever it stops.
"""

import os
import sys
from pathlib import Path

import msgspec

from irisdoor import config
from irisdoor.config.door import Pins
from irisdoor.errors import IrisdoorError


def _noted_wiring() -> Path | None:
    folder = os.environ.get("RUNTIME_DIRECTORY")
    return Path(folder, "pins.json") if folder else None


def note_wiring(pins: Pins) -> None:
    """Keep the wiring in use while the service runs: door.toml may be edited before it stops."""
    if path := _noted_wiring():
        draft = path.with_suffix(".new")
        draft.write_bytes(msgspec.json.encode(pins))
        draft.replace(path)


def switch_off(pins: Pins) -> None:
    """Claim the real pins, which puts each output at its off level, and let go."""
    from irisdoor.hardware.pins import open_board

    open_board(pins).close()


def main(home: Path) -> None:
    noted = _noted_wiring()
    if noted and noted.exists():
        switch_off(msgspec.json.decode(noted.read_bytes(), type=Pins))
    else:
        switch_off(config.load(home).pins)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        main(Path(sys.argv[1]))
    except IrisdoorError as error:
        sys.exit(f"Error: {error}")
