"""Which checks tell a living eye from a picture of one."""

from collections.abc import Collection
from enum import StrEnum
from typing import Annotated

from msgspec import Meta

from irisdoor.config.section import Section
from irisdoor.errors import InputError


class Check(StrEnum):
    """A liveness check, as door.toml names it."""

    GLINT = "glint"
    PUPIL = "pupil"
    PRINT = "print"


_LIGHTS_NEEDED = {Check.GLINT: ("ir_left", "ir_right"), Check.PUPIL: ("visible",)}
_LET_THROUGH = {
    Check.GLINT: "a recording",
    Check.PUPIL: "a cut-out print or a plastic eye",
    Check.PRINT: "a paper print",
}


class Liveness(Section, frozen=True):
    """The [liveness] table."""

    # The checks that this build goes without.
    without: frozenset[Check] = frozenset()
    # The chance that recordings of a member ever pass the glint challenge, over all retries
    # between two of that member's own entries. Each tenth costs about 3.4 more frames.
    recording_risk: Annotated[float, Meta(ge=1e-9, le=1e-3)] = 1e-4

    def runs(self, check: Check) -> bool:
        """Is this check on?"""
        return check not in self.without

    def warnings(self) -> list[str]:
        """One line for each check that is off."""
        return [
            f"the {check} liveness check is off, so {_LET_THROUGH[check]} may open the door"
            for check in Check
            if not self.runs(check)
        ]

    def require_lights(self, wired: Collection[str]) -> None:
        """Refuse a build whose wired outputs cannot run every check that is on."""
        lacking = {
            light: check
            for check, lights in _LIGHTS_NEEDED.items()
            for light in lights
            if self.runs(check) and light not in wired
        }
        if lacking:
            names = ", ".join(f'"{check}"' for check in sorted({*self.without, *lacking.values()}))
            raise InputError(
                f"liveness needs a pin for {' and '.join(lacking)}. Wire it and set it under "
                f"[pins], or accept a weaker door with `without = [{names}]` under [liveness]"
            )


NO_LIVENESS = Liveness(without=frozenset(Check))
