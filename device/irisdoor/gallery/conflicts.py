"""One name or one eye that was enrolled at two doors before they had synced."""

from dataclasses import dataclass
from typing import Literal

from irisdoor.gallery.people import SHORT_ID, Person
from irisdoor.gallery.store import Gallery
from irisdoor.gallery.view import View


@dataclass(frozen=True)
class Conflict:
    """People who share a name or an eye."""

    kind: Literal["name", "eye"]
    people: tuple[Person, ...]

    def __str__(self) -> str:
        each = (f"{p.name} ({p.id[:SHORT_ID]}, {p.status}, eyes: {p.eyes})" for p in self.people)
        return f"same {self.kind}: {' and '.join(each)}"


def conflicts(gallery: Gallery) -> list[Conflict]:
    """Every conflict. They follow from the records, so every door sees the same ones."""
    view = View(gallery)
    found: dict[tuple[str, ...], Conflict] = {}
    for person in view.people.values():
        for conflict in (
            Conflict("name", (person, *view.namesakes(person))),
            Conflict("eye", (person, *view.twins(person))),
        ):
            if len(conflict.people) > 1:
                ordered = tuple(sorted(conflict.people, key=lambda p: (p.name, p.id)))
                key = (ordered[0].name, conflict.kind, *(p.id for p in ordered))
                found[key] = Conflict(conflict.kind, ordered)
    return [found[key] for key in sorted(found)]
