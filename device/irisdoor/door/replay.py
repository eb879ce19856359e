"""The daemon's loop on recordings, with nothing written."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from irisdoor.config import Config
from irisdoor.door.journal import Line
from irisdoor.door.members import open_members
from irisdoor.door.rehearsal import Rehearsal
from irisdoor.hardware.camera_replay import ReplayCamera, is_video, read_video
from irisdoor.hardware.clock import Clock
from irisdoor.hardware.signals import Output
from irisdoor.iris.images import list_images, read_image


def replay(home: Path, config: Config, recordings: Sequence[Path]) -> Iterator[Line]:
    """A line for each recording, which is one visit, and one for each change of the relay's pin."""
    config.liveness.require_lights(config.pins.wired())
    relay: list[bool] = []

    def watch(_: float, output: Output, on: bool) -> None:
        if output is Output.RELAY:
            relay.append(on)

    with open_members(home, config, read_only=True) as members:
        door = Rehearsal(config, members)
        door.guard.watchers.append(watch)
        for path in recordings:
            note = door.visit(_camera(path, door.clock))
            person = members.view.name(note.person)
            yield {"event": note.event, "person": person, "reason": note.reason, "path": str(path)}
            yield from ({"event": "relay", "on": on} for on in relay)
            relay.clear()


def _camera(path: Path, clock: Clock) -> ReplayCamera:
    if is_video(path):
        frames, fps = read_video(path)
        return ReplayCamera(frames, clock.now, clock.sleep, fps)
    return ReplayCamera(map(read_image, list_images([path])), clock.now, clock.sleep)
