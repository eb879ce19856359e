"""Which checks tell a living eye from a picture of one."""

from irisdoor.config.section import Section


class Liveness(Section):
    """The [liveness] table."""
