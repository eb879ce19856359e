"""The gallery as the door sees it: held in memory, and kept current for a few microseconds."""

from bisect import bisect_right
from collections.abc import Iterable
from datetime import date, datetime
from typing import TYPE_CHECKING

from irisdoor.errors import StorageError
from irisdoor.gallery import eyes, groups, people, rights
from irisdoor.gallery.names import name_key
from irisdoor.gallery.people import Enrolment, Person
from irisdoor.gallery.records import ACTIVE, DOOR, ERASED, GROUP, HOLIDAYS, PERSON, RETIRED, Record
from irisdoor.gallery.rights import Decision, Occasion, Reason, refusal
from irisdoor.gallery.roots import Root
from irisdoor.gallery.store import Gallery

if TYPE_CHECKING:
    from irisdoor.iris.matcher import Matcher


class View:
    """People, rights and, from its first use, the matcher."""

    def __init__(self, gallery: Gallery) -> None:
        self.gallery = gallery
        self.people: dict[str, Person] = {}
        self.pupil_exempt: set[str] = set()
        self.damaged: set[str] = set()  # ids of records
        self.unreadable_eyes: set[str] = set()  # ids of people; all of them once there is a matcher
        self._groups: dict[str, groups.Group | None] = {}
        self._holidays: dict[date, str] | None = {}
        self._by_name: dict[str, set[str]] = {}
        self._hashes: dict[str, bytes] = {}
        self._matcher: Matcher | None = None
        self._seen: tuple[str, int] | None = None
        self.refresh()

    def refresh(self) -> bool:
        """Take in what has changed, and say whether anything has."""
        gallery = self.gallery
        with gallery.read() as root:
            if self._seen == (gallery.replica, gallery.revision):
                return False
            if self._seen is None or self._seen[0] != gallery.replica:
                changed = dict.fromkeys(self._hashes, Record()) | gallery.scan()
            else:
                changed = {
                    id: gallery.get(id)
                    for id, digest in root.hashes.items()
                    if digest != self._hashes.get(id) or id in self.damaged
                } | {id: Record() for id in self._hashes.keys() - root.hashes.keys()}
            for id, record in changed.items():
                self._take(id, record, root)
            if self.unreadable_eyes:
                self._matcher = None  # the change may be their repair
            self._root, self._hashes = root, dict(root.hashes)
            self._seen = gallery.replica, gallery.revision
        self._twins: dict[str, set[str]] = {}
        self._by_origin = _by_origin(self.people.values())
        return True

    def _take(self, id: str, record: Record | None, root: Root) -> None:
        (self.damaged.add if record is None else self.damaged.discard)(id)
        if id.startswith(GROUP):
            self._groups[id] = None if record is None else groups.from_record(record)
        elif id == HOLIDAYS:
            self._holidays = None if record is None else groups.holidays_from(record)
        elif id.startswith(PERSON):
            if before := self.people.pop(id, None):
                self._by_name[name_key(before.name)].remove(id)
            person = people.from_record(id, record or {}, root.standings.get(id, ACTIVE))
            if person.name:
                self.people[id] = person
                self._by_name.setdefault(name_key(person.name), set()).add(id)
            (self.pupil_exempt.add if person.pupil_exempt else self.pupil_exempt.discard)(id)
            # Checked here too, so that `why` and `status` know without loading the matcher.
            if person.status != ACTIVE and not eyes.readable(self.gallery, person):
                self.unreadable_eyes.add(id)
            if person.enrolment != (before and before.enrolment):
                self._matcher = None

    @property
    def matcher(self) -> "Matcher":
        """Of everyone enrolled, barred or not. The same object until somebody's eyes change."""
        if self._matcher is None:
            from irisdoor.gallery.templates import build_matcher

            self._matcher, self.unreadable_eyes = build_matcher(self.gallery, self.people.values())
        return self._matcher

    def name(self, id: str | None) -> str | None:
        """A person's name; None for nobody, or somebody erased."""
        return self.people[id].name if id in self.people else None

    def namesakes(self, person: Person) -> list[Person]:
        """Others of the same name, added at doors that had not heard of each other's."""
        return [self.people[id] for id in self._by_name[name_key(person.name)] - {person.id}]

    def twins(self, person: Person) -> list[Person]:
        """Others with the same eye. Enrolment refuses those, unless it had not heard of them."""
        if not (person.enrolment and _has_concurrent(person.enrolment, self._by_origin)):
            return []
        if person.id not in self._twins:
            from irisdoor.gallery import templates

            owners = self.matcher.owners_of(templates.of(self.gallery, person))
            self._twins[person.id] = owners - {person.id}
        return [self.people[id] for id in self._twins[person.id]]

    def decide(
        self, id: str, now: float, clock_doubtful: bool = False, *, door: str | None = None
    ) -> Decision:
        """May this person enter at this time (in seconds since 1970), here or at another door?"""
        local = datetime.fromtimestamp(now, self.gallery.config.site.zone())
        occasion = Occasion(door or self.gallery.door, None if clock_doubtful else local)
        try:
            self.refresh()
            shut = self._door_shut() if occasion.door == self.gallery.door else None
            return shut or self._decide(id, occasion)
        except StorageError as error:
            return refusal(Reason.DAMAGED, str(error))

    def _door_shut(self) -> Decision | None:
        root = self._root
        if root.lockdown:
            return refusal(Reason.LOCKDOWN, "this door is in lockdown")
        if root.standings.get(DOOR + root.replica) == RETIRED:
            return refusal(Reason.DOOR_RETIRED, "this door is retired, and admits nobody")
        if root.awaiting_sync:
            return refusal(
                Reason.AWAITING_SYNC,
                "this door was restored, and admits nobody until `irisdoor sync` has reached "
                "another door (or `irisdoor trust-backup`)",
            )
        # Without a barred person's eyes, the same eyes under another name would go unnoticed.
        for id in self.damaged | self.unreadable_eyes:
            if id.startswith(PERSON) and root.standings.get(id, ERASED) != ERASED:
                return refusal(
                    Reason.DAMAGED,
                    f"the record of {id}, who is barred, is damaged, so nobody is admitted",
                )
        return None

    def _decide(self, id: str, occasion: Occasion) -> Decision:
        if id in self.damaged:
            return refusal(Reason.DAMAGED, f"the record of {id} is damaged")
        if (person := self.people.get(id)) is None:
            return refusal(Reason.ERASED, "this person has been erased")
        decision = rights.decide(person, occasion, self._groups, self._holidays)
        if not decision.granted:
            return decision
        if not person.eyes:
            return refusal(Reason.NOT_ENROLLED, f"enrol them first; then: {decision.explanation}")
        # A namesake without eyes is most likely the same roster row, imported at two doors.
        for other in self.namesakes(person):
            if other.eyes or not rights.decide(other, occasion, self._groups, self._holidays)[0]:
                return refusal(Reason.CONFLICT, "two people have this name: `irisdoor conflicts`")
        for other in self.twins(person):
            return refusal(Reason.CONFLICT, f"{other.name} has the same eye: `irisdoor conflicts`")
        return decision

    def problems(self) -> list[str]:
        """What an admin should know, as far as it shows without comparing eyes."""
        shut = self._door_shut()
        found = [shut.explanation] if shut and shut.reason != Reason.LOCKDOWN else []
        if count := len(self.damaged | self.unreadable_eyes):
            found.append(f"damaged records: {count}; run `irisdoor check`")
        if count := sum(len(ids) > 1 for ids in self._by_name.values()):
            found.append(f"names that two people share: {count}; run `irisdoor conflicts`")
        return found


def _counter(enrolment: Enrolment) -> int:
    return enrolment.seen.get(enrolment.origin, 0)


def _by_origin(everyone: Iterable[Person]) -> dict[str, list[Enrolment]]:
    found: dict[str, list[Enrolment]] = {}
    for enrolment in sorted((p.enrolment for p in everyone if p.enrolment), key=_counter):
        found.setdefault(enrolment.origin, []).append(enrolment)
    return found


def _has_concurrent(ours: Enrolment, by_origin: dict[str, list[Enrolment]]) -> bool:
    """Is there an enrolment such that neither door had heard of the other's?"""
    for origin, theirs in by_origin.items():
        # Of those that ours had not seen, the first had itself seen the least.
        first = bisect_right(theirs, ours.seen.get(origin, 0), key=_counter)
        if first < len(theirs) and theirs[first].seen.get(ours.origin, 0) < _counter(ours):
            return True
    return False
