"""Sync between doors, and events out."""

from irisdoor.config.section import Section


class Sync(Section):
    """The [sync] table."""


class Mqtt(Section):
    """The [mqtt] table."""
