"""Which camera to use, and how it is set."""

from irisdoor.config.section import Section


class Camera(Section):
    """The [camera] table."""
