"""Each eye's strips and templates as sealed bytes, bound to their person, enrolment and eye.

Strips are the lasting form. Templates are derived from them, stamped with their encoder, and
kept in a table of their own so that the door starts without reading a strip.
"""

from typing import Literal

import msgspec

from irisdoor.gallery import sealing
from irisdoor.gallery.people import Person
from irisdoor.gallery.store import Gallery

Table = Literal["strips", "templates"]
TABLES: tuple[Table, ...] = ("strips", "templates")


class Templates(msgspec.Struct, frozen=True):
    """What a row of `templates` holds. A row of `strips` holds a list of bytes."""

    encoder: str
    templates: list[bytes]


def _context(table: Table, person: Person, eye: int) -> bytes:
    assert person.enrolment is not None
    return f"{table} {person.id} {eye} ".encode() + person.enrolment.token


def load(gallery: Gallery, table: Table, person: Person, eye: int) -> bytes | None:
    """One row's content, or None if it is missing or altered."""
    with gallery.read():
        row = gallery.db.execute(
            f"SELECT sealed FROM {table} WHERE person = ? AND eye = ?", [person.id, eye]
        ).fetchone()
    return sealing.unseal(gallery.key, _context(table, person, eye), row and row[0])


def readable(gallery: Gallery, person: Person) -> bool:
    """Has each of their eyes intact templates, or strips to derive them from?"""
    return all(
        load(gallery, "templates", person, eye) or load(gallery, "strips", person, eye)
        for eye in range(person.eyes)
    )


def save(gallery: Gallery, table: Table, person: Person, eye: int, plain: bytes) -> None:
    """Store one row, inside `write`."""
    sealed = sealing.seal(gallery.key, _context(table, person, eye), plain)
    gallery.db.execute(f"REPLACE INTO {table} VALUES (?, ?, ?)", [person.id, eye, sealed])


def drop(gallery: Gallery, person: str) -> None:
    """Delete a person's rows, inside `write`."""
    for table in TABLES:
        gallery.db.execute(f"DELETE FROM {table} WHERE person = ?", [person])
