"""Asking what the door makes of a picture."""

from dataclasses import asdict
from pathlib import Path

import click

from irisdoor.cli.common import emit, home_option, json_option, say
from irisdoor.cli.files import write_private
from irisdoor.errors import InputError

_PATH = click.Path(path_type=Path, readable=False)


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=_PATH)
@json_option
@home_option
def identify(paths: tuple[Path, ...], as_json: bool, home: Path) -> None:
    """Say whose eye each image shows. It never unlocks, and logs nothing.

    Each image is judged alone, without the liveness checks. The exit status is 0 if every image
    named somebody, 1 if not, and 2 if one could not be read.

    \b
      irisdoor identify eye.png
      irisdoor identify pictures/ --json
    """
    from irisdoor.door.identify import Identity, identify
    from irisdoor.gallery import clock
    from irisdoor.gallery.store import Gallery
    from irisdoor.gallery.view import View
    from irisdoor.iris.images import list_images, read_image

    status = 0
    with Gallery(home, read_only=True) as gallery:
        view, now = View(gallery), clock.check(gallery)
        for path in list_images(paths):
            try:
                found = identify(view, read_image(path), now)
            except InputError as error:
                say(f"Error: {error}", err=True)
                found, status = Identity("unreadable image"), error.exit_status
            status = max(status, int(found.person is None))
            who = found.matched or "nobody"
            if found.matched and not found.may_enter:
                who += ", who may not enter"
            distance = "" if found.distance is None else f", distance {found.distance:.3f}"
            text = f"{path}: {who} ({found.reason}{distance})"
            emit({"image": str(path), **found._asdict()}, text, as_json=as_json)
    click.get_current_context().exit(status)


@click.command()
@click.argument("image", type=_PATH)
@click.option("-o", "--output", type=_PATH, help="The PNG to write.  [default: NAME-inspected.png]")
@json_option
@home_option
def inspect(image: Path, output: Path | None, as_json: bool, home: Path) -> None:
    """Draw the contours, mask, strip and code of each eye in IMAGE, and print its quality.

    The picture is biometric data, so only you can read the file. It needs no gallery.

    \b
      irisdoor inspect eye.png
      irisdoor inspect face.jpg -o seen.png --json
    """
    from irisdoor.iris.images import read_image
    from irisdoor.iris.liveness.prints import looks_printed
    from irisdoor.iris.picture import inspection_png
    from irisdoor.iris.pipeline import find_eyes

    pixels = read_image(image)
    output = output or Path(f"{image.stem}-inspected.png")
    if output.suffix.lower() != ".png" or (output.exists() and output.samefile(image)):
        raise InputError(f"{output}: the output must be a .png file, and not the image itself")
    eyes = find_eyes(pixels)
    write_private(output, inspection_png(pixels, eyes))
    records, lines = [], []
    for number, eye in enumerate(eyes, 1):
        q, printed = eye.quality, looks_printed(pixels, eye.segmentation)
        records.append({**asdict(q), "bits": eye.template.bits, "printed": printed})
        lines.append(
            f"Eye {number}: iris {q.iris_px:.0f} px, pupil {q.dilation:.0%}, "
            f"visible {q.usable:.0%}, focus {q.focus:.2f}, quality {q.score:.2f}: "
            f"{'looks like a print' if printed else q.advice or 'good'}"
        )
    if not as_json:
        for line in lines or ["No usable eye found."]:
            say(line)
    record = {"image": str(image), "picture": str(output), "eyes": records}
    emit(record, f"Wrote {output}", as_json=as_json)
    click.get_current_context().exit(0 if eyes else 1)
