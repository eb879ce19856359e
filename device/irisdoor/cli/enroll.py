"""Enrolling a person's eyes, at the door or from files."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from irisdoor.cli.common import emit, home_option, json_option, say
from irisdoor.cli.screen import bar, live_screen
from irisdoor.errors import RefusedError

if TYPE_CHECKING:
    from irisdoor.gallery.store import Gallery
    from irisdoor.iris.pipeline import Eye


class _ImagesCommand(click.Command):
    """`--images` takes every word up to the next option, as a shell's glob gives them."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spread: list[str] = []
        listing = False
        for word in args:
            if word.startswith("-"):
                listing = word.partition("=")[0] == "--images"
            elif listing and spread[-1] != "--images":
                spread.append("--images")
            spread.append(word)
        try:
            return super().parse_args(ctx, spread)
        except click.MissingParameter:
            if "--images" in args:
                raise click.UsageError("Missing NAME, which goes before --images.", ctx) from None
            raise


@click.command(cls=_ImagesCommand)
@click.argument("name")
@click.option("--consent", metavar="REF", help="Where the person's consent is recorded.")
@click.option(
    "--images",
    metavar="PATH...",
    multiple=True,
    type=click.Path(path_type=Path, readable=False),
    help="Files or folders, of one eye or both. Without this, the door's camera is used.",
)
@click.option("--replace", is_flag=True, help="Renew the eyes of someone already enrolled.")
@click.option("--group", "groups", metavar="NAME", multiple=True, help="Put them in this group.")
@click.option("--from", "starts", metavar="DATE", help="Their first day.")
@click.option("--until", "ends", metavar="DATE", help="Their last day.")
@click.option("--one-eye", is_flag=True, help="At the camera, do not wait for a second eye.")
@json_option
@home_option
def enroll(
    name: str,
    consent: str | None,
    images: tuple[Path, ...],
    replace: bool,
    groups: tuple[str, ...],
    starts: str | None,
    ends: str | None,
    one_eye: bool,
    as_json: bool,
    home: Path,
) -> None:
    """Enrol NAME's eyes, guided at the door's camera or from images.

    Someone new may then enter at every door at any time, unless a group or dates limit that.
    Nothing is stored until the end, and the door does not unlock.

    \b
      irisdoor enroll "Ada Lovelace" --consent "form 12"
      irisdoor enroll Grace --consent "form 13" --images grace/*.png
      irisdoor enroll Alan --consent "form 14" --group visitors --until 2027-06-30
      irisdoor enroll "Ada Lovelace" --replace
    """
    from irisdoor.gallery import enrolment, people
    from irisdoor.gallery.roster_dates import parse_date
    from irisdoor.gallery.store import Gallery

    if images and one_eye:
        raise click.UsageError("--one-eye is for the camera: with --images, name only that eye's.")
    given: dict[str, Any] = {
        "groups": groups,
        "starts": starts and parse_date(starts),
        "ends": ends and parse_date(ends),
    }
    with Gallery(home) as gallery:
        given["consent"] = consent or _ask_consent(gallery, name, replace)
        edit = people.Edit(name, **{field: value for field, value in given.items() if value})
        enrolment.check(gallery, edit, replace)
        eyes, facts = _from_files(images) if images else _from_camera(gallery, one_eye)
        strips = [[eye.strip for eye in frames] for frames in eyes]
        person = enrolment.enrol(gallery, edit, strips, replace)
    frames = [len(each) for each in eyes]
    record = {"name": person.name, "status": person.status, "eyes": person.eyes, "frames": frames}
    text = (
        f"Enrolled {person.name}: {'both eyes' if person.eyes == 2 else 'one eye'}, "
        f"from {' and '.join(map(str, frames))} picture{'s' * (sum(frames) > 1)}."
    )
    if "distance" in facts:
        text += f" The test matched at distance {facts['distance']:.2f}."
    if person.status != "active":
        text += f" They are still {person.status}."
    emit(record | facts, text, as_json=as_json)


def _ask_consent(gallery: "Gallery", name: str, replace: bool) -> str | None:
    """Ask at a terminal, unless the gallery already has it."""
    from irisdoor.gallery.people import named

    if replace or not sys.stdin.isatty() or any(p.consent for p in named(gallery, name)):
        return None
    say(f"{name} must agree to their irises being stored, and may have them erased.", err=True)
    return click.prompt("Where is that consent recorded (a form's number, say)", err=True)


def _from_files(paths: tuple[Path, ...]) -> tuple[list[list["Eye"]], dict[str, Any]]:
    from tqdm import tqdm

    from irisdoor.door.enrolment_files import eyes_in_files, images_to_enrol

    skipped = []

    def skip(path: Path, reason: str) -> None:
        skipped.append({"image": str(path), "reason": reason})
        with tqdm.external_write_mode(file=sys.stderr):
            say(f"Skipped {path}: {reason}", err=True)

    with tqdm(images_to_enrol(paths), unit="image", disable=None, leave=False) as images:
        return eyes_in_files(images, skip), {"skipped": skipped}


def _from_camera(gallery: "Gallery", one_eye: bool) -> tuple[list[list["Eye"]], dict[str, Any]]:
    from irisdoor.door.client import borrow_camera
    from irisdoor.door.enrolment import FRAMES_WANTED, Progress, capture_eyes
    from irisdoor.door.sight import watch
    from irisdoor.gallery.people import everyone
    from irisdoor.iris.pipeline import warm_up

    wanted = 1 if one_eye else 2
    # The door shares its risk among everyone enrolled, so the test is made as strict.
    enrolled = sum(person.eyes > 0 for person in everyone(gallery))
    risk = gallery.config.recognition.stranger_risk / (enrolled + 1)
    warm_up()  # before the loan, which lapses if it goes unused
    try:
        with borrow_camera(gallery.home) as camera, live_screen() as draw:

            def show(progress: Progress) -> None:
                camera.guide(progress.advice)
                counts = enumerate([*progress.frames, 0, 0][:wanted], 1)
                bars = "   ".join(f"eye {n} {bar(count / FRAMES_WANTED)}" for n, count in counts)
                draw(progress.sight, [bars, progress.step, f">> {progress.advice or 'good'}"])

            captured = capture_eyes(watch(camera), show, risk, wanted)
    except KeyboardInterrupt:
        raise RefusedError("cancelled, and nothing was stored") from None
    return captured.eyes, {"distance": captured.distance}
