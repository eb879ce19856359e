"""How strict a match is."""

from typing import Annotated

from msgspec import Meta

from irisdoor.config.section import Section


class Recognition(Section, frozen=True):
    """The [recognition] table."""

    # The chance that one visit by a stranger opens the door.
    stranger_risk: Annotated[float, Meta(ge=1e-12, le=1e-3)] = 1e-5
