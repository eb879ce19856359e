"""From stored eyes to the matcher. This loads Numba, so import it only when eyes are compared."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

import msgspec

from irisdoor.errors import StorageError
from irisdoor.gallery import database, eyes, people
from irisdoor.gallery.people import Person
from irisdoor.gallery.store import Gallery
from irisdoor.iris import lbp, template
from irisdoor.iris.matcher import Matcher
from irisdoor.iris.strip import Strip
from irisdoor.iris.template import Template

# Eyes derived anew between saves: an interrupted start keeps its work, with few commits.
_SAVE_EVERY = 200

_decode = msgspec.msgpack.Decoder(eyes.Templates).decode


def packed(templates: Sequence[Template]) -> bytes:
    """One eye's templates with this encoder's stamp."""
    stamped = eyes.Templates(template.ENCODER, [each.to_bytes() for each in templates])
    return msgspec.msgpack.encode(stamped)


def stored(gallery: Gallery, person: Person, eye: int) -> list[Template] | None:
    """An eye's templates, if they are intact and this encoder's."""
    plain = eyes.load(gallery, "templates", person, eye)
    if plain is None or (found := _decode(plain)).encoder != template.ENCODER:
        return None
    return [Template.from_bytes(data) for data in found.templates]


def derived(gallery: Gallery, person: Person, eye: int) -> list[Template] | None:
    """An eye's templates made anew, if its strips are intact."""
    plain = eyes.load(gallery, "strips", person, eye)
    if plain is None:
        return None
    strips = msgspec.msgpack.decode(plain, type=list[bytes])
    return lbp.derive_templates([Strip.from_bytes(data) for data in strips])


def of(gallery: Gallery, person: Person) -> list[Template]:
    """All of a person's templates that can be had."""
    return [
        each
        for eye in range(person.eyes)
        for each in stored(gallery, person, eye) or derived(gallery, person, eye) or ()
    ]


def build_matcher(gallery: Gallery, everyone: Iterable[Person]) -> tuple[Matcher, set[str]]:
    """A matcher of these people, and the ids of those with an eye that cannot be read."""
    found: list[Template] = []
    owners: list[str] = []
    stale = []
    with gallery.read():
        for person in everyone:
            for eye in range(person.eyes):
                if templates := stored(gallery, person, eye):
                    found += templates
                    owners += [person.id] * len(templates)
                else:
                    stale.append((person, eye))
    unreadable = set()
    for start in range(0, len(stale), _SAVE_EVERY):
        batch = [(p, eye, derived(gallery, p, eye)) for p, eye in stale[start:][:_SAVE_EVERY]]
        _keep(gallery, [(person, eye, made) for person, eye, made in batch if made])
        for person, _, made in batch:
            found += made or []
            owners += [person.id] * len(made or [])
            if not made:
                unreadable.add(person.id)
    return Matcher(found, owners, gallery.config.recognition.stranger_risk), unreadable


def _keep(gallery: Gallery, made: Sequence[tuple[Person, int, list[Template]]]) -> None:
    """Save derived templates if that is possible at once. If not, they can be derived again."""
    if gallery.read_only or gallery.db.in_transaction or not made:
        return
    with suppress(StorageError), database.impatient(gallery.db), gallery.write():
        for person, eye, templates in made:
            if people.get(gallery, person.id).enrolment == person.enrolment:
                eyes.save(gallery, "templates", person, eye, packed(templates))
