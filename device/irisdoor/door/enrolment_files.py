"""A person's eyes, from image files."""

from collections.abc import Callable, Iterable
from pathlib import Path

from irisdoor.errors import InputError, RefusedError
from irisdoor.iris.images import list_images, read_image
from irisdoor.iris.liveness.prints import looks_printed
from irisdoor.iris.pipeline import Eye, find_eyes
from irisdoor.iris.selection import select

MAX_IMAGES = 1000
PRINTED = "looks like a print, not a living eye"


def images_to_enrol(paths: Iterable[Path]) -> list[Path]:
    """Each image once, however often it was named."""
    images = list({image.resolve(): image for image in list_images(paths)}.values())
    if len(images) > MAX_IMAGES:
        raise InputError(
            f"{len(images)} images are too many for one person: the limit is {MAX_IMAGES}"
        )
    return images


def eyes_in_files(images: Iterable[Path], skip: Callable[[Path, str], None]) -> list[list[Eye]]:
    """The best frames of each eye. `skip` hears of each picture that is left out, and why."""
    eyes: list[Eye] = []
    sources: list[Path] = []
    for path in images:
        image = read_image(path)
        found = find_eyes(image)
        if not found:
            skip(path, "no usable eye found")
        elif any(looks_printed(image, eye.segmentation) for eye in found):
            skip(path, PRINTED)
        else:
            eyes += found
            sources += [path] * len(found)
    selection = select(eyes)
    for position, reason in sorted(selection.skipped.items()):
        both = sources.count(sources[position]) > 1
        skip(sources[position], f"one of its eyes: {reason}" if both else reason)
    if not selection.groups:
        raise RefusedError("none of the images is good enough, so nobody was enrolled")
    return [[eyes[position] for position in group] for group in selection.groups]
