"""The door's timing and wiring."""

from irisdoor.config.section import Section


class Door(Section):
    """The [door] table."""


class Pins(Section):
    """The [pins] table."""
