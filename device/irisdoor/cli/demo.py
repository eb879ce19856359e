"""`irisdoor demo`."""

from pathlib import Path

import click

from irisdoor.cli.common import emit, json_option, say
from irisdoor.errors import InputError, RefusedError


@click.command()
@click.option(
    "--picture",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also draw the visits in this PNG file.",
)
@json_option
def demo(picture: Path | None, as_json: bool) -> None:
    """Watch the real door loop judge rendered eyes, on mock pins.

    It needs no hardware and no data, and works in a temporary home. Times are simulated, for the
    reference camera.

    \b
    Examples:
      irisdoor demo
      irisdoor demo --picture demo.png
    """
    from irisdoor.simulate.demo import MEMBERS, run_demo
    from irisdoor.simulate.demo_picture import demo_png

    say(f"Enrolling {', '.join(MEMBERS)} from rendered eyes. A first run compiles.", err=as_json)
    scenes = []
    for scene in run_demo():
        scenes.append(scene)
        event = "granted" if scene.opened else "denied"
        record = {
            "visitor": scene.visitor,
            "event": event,
            "person": scene.person,
            "reason": scene.reason,
        }
        text = f"  {scene.visitor:26} {event:8} {scene.verdict:15} {scene.reason.split(';')[0]}"
        emit(record, text, as_json=as_json)
    if picture:
        try:
            picture.write_bytes(demo_png(scenes))
        except OSError as error:
            raise InputError(f"{picture}: {error.strerror}") from error
    if wrong := [scene.visitor for scene in scenes if scene.opened != scene.should_open]:
        raise RefusedError(f"the door was wrong about: {'; '.join(wrong)}")
    say("The relay opened for the two members in good standing, and for nothing else.", err=as_json)
