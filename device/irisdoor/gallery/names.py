"""Names of people, groups and doors, as people type them."""

import unicodedata

from irisdoor.errors import InputError

MAX_LENGTH = 200
# Control characters and lone surrogates; and the marks that reorder the text around them.
_UNSAFE_CATEGORIES = {"Cc", "Cs"}
_DIRECTION_OVERRIDES = set("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"))


def name_key(name: str) -> str:
    """Equal for names that differ only in case, spacing or Unicode form."""
    if not name.isascii():
        name = unicodedata.normalize("NFKC", name).translate(_INVISIBLE)
    return " ".join(name.casefold().split())


def clean_name(text: str, what: str = "name") -> str:
    """The text as it is stored: composed, with single spaces."""
    name = " ".join(unicodedata.normalize("NFC", text).split())
    if not name_key(name):
        raise InputError(f"the {what} is empty")
    if len(name) > MAX_LENGTH:
        raise InputError(f"the {what} {name[:20]!r}... is longer than {MAX_LENGTH} characters")
    if any(
        unicodedata.category(c) in _UNSAFE_CATEGORIES or c in _DIRECTION_OVERRIDES for c in name
    ):
        raise InputError(f"the {what} {name!r} holds a control character")
    return name
