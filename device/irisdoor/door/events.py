"""What happens to the door, and what the policy does about it."""

import msgspec

from irisdoor.hardware.signals import Input


class _Value(msgspec.Struct, frozen=True, tag=True):
    pass


class Watching(_Value):
    """The camera gives fresh frames, and no visit is under way."""


class Guiding(_Value):
    """A visit is under way. `advice` is what the person should change, if anything."""

    advice: str | None = None


class Admitted(_Value):
    """A visit ended with a living member who has the right, in a frame taken at `seen_s`."""

    person: str
    seen_s: float
    remark: str = ""


class Denied(_Value):
    """A visit ended any other way."""

    reason: str
    person: str | None = None


class Faulted(_Value):
    """The door cannot recognise anyone until the next `Watching`."""

    reason: str


Report = Watching | Guiding | Admitted | Denied | Faulted


class Orders(msgspec.Struct, frozen=True):
    """The answer to each report: whether a visit may run, and whether the button asks for one."""

    may_visit: bool
    summoned: bool


class Tick(_Value):
    """Time has passed."""


class Edge(_Value):
    """A button was pressed or released, or the door or the case opened or shut."""

    input: Input
    active: bool


class Relocked(_Value):
    """The relay's pin has gone off."""


class Unlock(_Value):
    """An admin asks for one ordinary opening."""

    actor: str


class HoldOpen(_Value):
    """An admin asks for a long opening, or with 0 s for its end."""

    actor: str
    seconds: float


class Lockdown(_Value):
    """An admin starts or lifts a lockdown."""

    actor: str
    on: bool


class Loan(_Value):
    """An admin borrows the camera, or gives it back."""

    actor: str
    on: bool


Event = Report | Tick | Edge | Relocked | Unlock | HoldOpen | Lockdown | Loan


class Note(_Value):
    """A row for the log. `person` is an id, and `actor` the admin who asked."""

    event: str
    reason: str = ""
    person: str | None = None
    actor: str | None = None


class Open(_Value):
    """Release the lock, and write `note` only if the pin really is on."""

    seconds: float
    note: Note


class Shut(_Value):
    """End the opening early."""

    after_s: float


Action = Note | Open | Shut
