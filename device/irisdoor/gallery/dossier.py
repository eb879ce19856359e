"""Everything that is held about one person, as a ZIP file to give to them."""

import io
import json
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import msgspec
from PIL import Image

from irisdoor.errors import InputError, StorageError
from irisdoor.gallery import audit, eyes, groups, log, people, sealing
from irisdoor.gallery.database import DamagedError
from irisdoor.gallery.people import Person
from irisdoor.gallery.store import Gallery
from irisdoor.iris.strip import Strip

_README = """This is everything that the door system holds about you.

person.json   your name, status, dates, groups and where your consent is recorded
log.csv       your visits and admins' acts, as far as this door has heard of them
eye-*/        each enrolled eye: the iris unrolled into strips, the masks of their usable
              parts, and the templates that the door compares (raw bytes)

No camera picture is kept. These files identify you, so keep them private.
"""


def write(gallery: Gallery, name: str, path: Path) -> Person:
    """Write a person's file, readable by its owner only."""
    if path.exists():
        raise InputError(f"{path} exists: choose another name")
    with gallery.read():
        person = people.find(gallery, name)
        files = dict(_files(gallery, person))
    try:
        with sealing.replacing(path) as file, ZipFile(file, "w", ZIP_DEFLATED) as archive:
            for member, content in files.items():
                archive.writestr(member, content)
    except OSError as error:
        raise StorageError(f"cannot write {path}: {error.strerror}") from error
    log.act(gallery, "data given", person.id)
    return person


def _files(gallery: Gallery, person: Person) -> Iterator[tuple[str, str | bytes]]:
    yield "README.txt", _README
    theirs = set(map(groups.group_id, person.groups))
    rights = {g.name: str(g) for g in groups.groups(gallery) if groups.group_id(g.name) in theirs}
    facts = {**person.summary(), "rights": rights}
    yield "person.json", json.dumps(facts, indent=2, ensure_ascii=False)
    entries = audit.read(gallery, audit.Query(people=[person.id]))
    yield "log.csv", "".join(audit.as_csv(entries))
    for eye in range(person.eyes):
        strips, templates = (eyes.load(gallery, table, person, eye) for table in eyes.TABLES)
        if strips is None:
            raise DamagedError(gallery.path, f"the strips of {person.name} were altered")
        for number, data in enumerate(msgspec.msgpack.decode(strips), 1):
            strip = Strip.from_bytes(data)
            for part, pixels in (("strip", strip.pixels), ("mask", strip.mask)):
                Image.fromarray(pixels).save(picture := io.BytesIO(), "PNG")
                yield f"eye-{eye + 1}/{part}-{number}.png", picture.getvalue()
        if templates:
            stamped = msgspec.msgpack.decode(templates, type=eyes.Templates)
            for number, data in enumerate(stamped.templates, 1):
                yield f"eye-{eye + 1}/template-{number}.bin", data
