"""Names of people, groups and doors, as people type them."""

import re
import unicodedata

from irisdoor.errors import InputError

MAX_LENGTH = 200
# Control characters and lone surrogates; and the marks that reorder the text around them.
_UNSAFE_CATEGORIES = {"Cc", "Cs"}
_DIRECTION_OVERRIDES = set("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")
# What spreadsheets and phones put in place of ' and -, and what cannot be seen at all.
_APOSTROPHES, _DASHES = "'\u2018\u2019\u02bc", "-\u2010\u2011\u2012\u2013\u2014\u2212"
_FOLDED = str.maketrans(
    _APOSTROPHES + _DASHES,
    "'" * len(_APOSTROPHES) + "-" * len(_DASHES),
    "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff",
)


def name_key(name: str) -> str:
    """Equal for names that differ only in case, spacing, typography or Unicode form."""
    if not name.isascii():
        name = unicodedata.normalize("NFKC", name).translate(_FOLDED)
    return " ".join(name.casefold().split())


def replace_name(text: str, name: str, replacement: str) -> str:
    """The text with something else wherever it has the name, however that is typed."""
    alike = {"'": f"[{_APOSTROPHES}]", "-": f"[{_DASHES}]", " ": r"\s+"}
    spelling = "".join(alike.get(c.translate(_FOLDED), re.escape(c)) for c in name)
    # Not \b, because scripts without spaces between words have no boundary to find.
    pattern = rf"(?<![a-z0-9]){spelling}(?![a-z0-9])"
    return re.sub(pattern, replacement, unicodedata.normalize("NFC", text), flags=re.IGNORECASE)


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
