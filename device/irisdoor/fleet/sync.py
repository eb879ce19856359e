"""Reaching the other doors side by side, and counting those that have confirmed."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

from irisdoor.errors import IrisdoorError
from irisdoor.fleet import contacts, keys, ssh
from irisdoor.fleet.contacts import Contact
from irisdoor.fleet.exchange import Exchanged, exchange
from irisdoor.gallery import doors
from irisdoor.gallery.doors import Door
from irisdoor.gallery.names import name_key
from irisdoor.gallery.store import Gallery

# Enough that doors which do not answer keep none of the others waiting.
MAX_AT_ONCE = 64
# The second round passes on what the first brought; the third, what a repair brought.
_MAX_ROUNDS = 3
_NO_ADDRESS = "its address is not known here: run `irisdoor sync USER@HOST` once"
_NOT_TAKEN = "it takes only suspensions from this door, which is limited: repeat this at another"


@dataclass(frozen=True)
class Call:
    """Somewhere to sync with. `replica` is who must answer, unless the admin named the place."""

    name: str
    target: ssh.Target
    replica: str | None = None


@dataclass(frozen=True)
class Outcome:
    """How one call went: it has either `exchanged` or an `error`."""

    call: Call
    exchanged: Exchanged | None = None
    error: IrisdoorError | None = None


@dataclass(frozen=True)
class Confirmation:
    """Which doors hold the changes that were here when a push began."""

    doors: int
    missing: list[Contact]

    def __str__(self) -> str:
        return f"{self.doors - len(self.missing)} of {self.doors} doors confirmed"


def sync(
    gallery: Gallery,
    names: Sequence[str] = (),
    *,
    dry_run: bool = False,
    may_prompt: bool = False,
    report: Callable[[Outcome], None] = lambda _: None,
) -> list[Outcome]:
    """Sync with these doors or SSH destinations, or else with all. Gives the last outcomes."""
    named = [_call_named(gallery, name, may_prompt) for name in dict.fromkeys(names)]
    outcomes: dict[Call, Outcome] = {}
    if not dry_run:
        keys.install(gallery)
    for _ in range(1 if dry_run else _MAX_ROUNDS):
        known = contacts.contacts(gallery)
        behind = {contact.door.id for contact in known if contact.behind}
        calls = named or [c for k in known if k.counts and (c := call_to(gallery, k.door))]
        due = [call for call in calls if _is_due(outcomes.get(call), behind)]
        with ThreadPoolExecutor(MAX_AT_ONCE) as pool:
            running = [pool.submit(attempt, gallery.home, call, dry_run) for call in due]
            for future in as_completed(running):
                outcome = future.result()
                outcomes[outcome.call] = outcome
                report(outcome)
    return list(outcomes.values())


def push(gallery: Gallery) -> Confirmation:
    """Sync with every door, and say which have not confirmed what is here now."""
    counters = dict(gallery.root.counters)
    every: list[Outcome] = []
    sync(gallery, report=every.append)
    refused = {o.call.replica for o in every if o.exchanged and o.exchanged.sent.refused}
    others = [contact for contact in contacts.contacts(gallery, counters) if contact.counts]
    missing = []
    for contact in others:
        if contact.door.id in refused:
            missing.append(contact.failed(_NOT_TAKEN))
        elif contact.behind:
            missing.append(
                contact if call_to(gallery, contact.door) else contact.failed(_NO_ADDRESS)
            )
    at_a_door = contacts.door_of(gallery, gallery.replica).role != "laptop"
    return Confirmation(len(others) + at_a_door, missing)


def unplaced(gallery: Gallery) -> list[Contact]:
    """The doors that lack changes, and that this one has no way to call."""
    behind = [c for c in contacts.contacts(gallery) if c.counts and c.behind]
    return [c.failed(_NO_ADDRESS) for c in behind if call_to(gallery, c.door) is None]


def serve(home: Path, expected: str | None) -> None:
    """Answer one sync, on standard input and output."""
    with Gallery(home) as gallery, ssh.answer(gallery.config.sync) as wire:
        exchange(gallery, wire, calling=False, expected=expected)


def call_to(gallery: Gallery, door: Door) -> Call | None:
    """How to reach a door: by the dedicated key if both are joined, else as the admin did."""
    link, note = keys.link_of(door), contacts.heard(gallery, door.id)
    address = link.address if link else ""
    route = note.route if note.route_for == address else None
    destination = route or (address and f"ssh://{address}")
    if not destination:
        return None
    if link and address and keys.link_of(contacts.door_of(gallery, gallery.replica)):
        options = keys.ssh_options(gallery.home, door.id, link)
        return Call(door.name, ssh.Target(destination, options), door.id)
    return Call(door.name, ssh.Target(destination), door.id)


def remember_route(gallery: Gallery, replica: str, destination: str) -> None:
    """Keep using the admin's way to a door, with its alias and jump hosts, until the door moves."""
    link = keys.link_of(contacts.door_of(gallery, replica))
    contacts.remember(gallery, replica, route=destination, route_for=link.address if link else "")


def _call_named(gallery: Gallery, name: str, may_prompt: bool) -> Call:
    for door in doors.others(gallery):
        if name_key(door.name) == name_key(name):
            call = call_to(gallery, door)
            if call and call.target.options:
                return call
    return Call(name, ssh.Target(ssh.check_destination(name), may_prompt=may_prompt))


def _is_due(last: Outcome | None, behind: set[str]) -> bool:
    if last is None or last.exchanged is None:
        return last is None
    return not last.exchanged.settled or last.exchanged.peer.replica in behind


def attempt(home: Path, call: Call, dry_run: bool = False) -> Outcome:
    """One sync with one door. Any thread may call it."""
    with Gallery(home) as gallery:
        try:
            with ssh.connect(call.target, "sync-serve", gallery.config.sync) as wire:
                done = exchange(gallery, wire, calling=True, expected=call.replica, dry_run=dry_run)
        except IrisdoorError as error:
            if call.replica and not dry_run:
                contacts.remember(gallery, call.replica, error=str(error))
            return Outcome(call, error=error)
        if not (call.replica or dry_run):
            remember_route(gallery, done.peer.replica, call.target.destination)
        return Outcome(call, done)
