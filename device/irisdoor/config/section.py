"""The base of every table in door.toml."""

import msgspec


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """Frozen settings. A key that the class does not name is an error."""
