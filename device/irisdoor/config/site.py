"""Time zone, site key and retention."""

from irisdoor.config.section import Section


class Site(Section):
    """The [site] table."""
