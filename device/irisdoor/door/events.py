"""What happens to the door, and what the policy does about it."""

from typing import Annotated

import msgspec

from irisdoor.hardware.signals import Input, Output

MAX_PULSE_S = 5.0


class _Value(msgspec.Struct, frozen=True, tag=True):
    pass


class Watching(_Value, frozen=True):
    """The camera gives fresh frames, and no visit is under way. `problems` are the gallery's."""

    problems: tuple[str, ...] = ()


class Guiding(_Value, frozen=True):
    """A visit is under way. `advice` is what the person should change, if anything."""

    advice: str | None = None


class Admitted(_Value, frozen=True):
    """A visit ended with a living member who has the right, in a frame taken at `seen_s`."""

    person: str
    seen_s: float
    remark: str = ""


class Denied(_Value, frozen=True):
    """A visit ended any other way."""

    reason: str
    person: str | None = None


class Faulted(_Value, frozen=True):
    """The door cannot recognise anyone until the next `Watching`."""

    reason: str


Report = Watching | Guiding | Admitted | Denied | Faulted


class Orders(msgspec.Struct, frozen=True):
    """The answer to each report: whether a visit may run, and whether the button asks for one."""

    may_visit: bool
    summoned: bool


class Tick(_Value, frozen=True):
    """Time has passed."""


class Edge(_Value, frozen=True):
    """A button was pressed or released, or the door or the case opened or shut."""

    input: Input
    active: bool


class Relocked(_Value, frozen=True):
    """The relay's pin has gone off."""


class Unlock(_Value, frozen=True):
    """An admin asks for one ordinary opening."""

    actor: str


class HoldOpen(_Value, frozen=True):
    """An admin asks for a long opening, or with 0 s for its end."""

    actor: str
    seconds: float


class Lockdown(_Value, frozen=True):
    """An admin starts or lifts a lockdown."""

    actor: str
    on: bool


class Loan(_Value, frozen=True):
    """An admin borrows the camera, or gives it back."""

    actor: str
    on: bool


class Pulse(_Value, frozen=True):
    """An admin switches one output on for a moment, to check its wiring."""

    actor: str
    output: Output
    seconds: Annotated[float, msgspec.Meta(gt=0, le=MAX_PULSE_S)]


Event = Report | Tick | Edge | Relocked | Unlock | HoldOpen | Lockdown | Loan | Pulse


class Note(_Value, frozen=True):
    """A row for the log. `person` is an id, and `actor` the admin who asked."""

    event: str
    reason: str = ""
    person: str | None = None
    actor: str | None = None


class Open(_Value, frozen=True):
    """Switch an output on, and write `note` only if its pin really is."""

    seconds: float
    note: Note
    output: Output = Output.RELAY


class Shut(_Value, frozen=True):
    """End the opening early."""

    after_s: float


Action = Note | Open | Shut
