"""What one of the doctor's checks found."""

from dataclasses import dataclass
from enum import StrEnum


class Grade(StrEnum):
    """A door with a failure does not work, or is not safe. Skipped means not checked."""

    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Finding:
    """Every warning and failure has a fix."""

    check: str
    grade: Grade
    detail: str
    fix: str = ""
