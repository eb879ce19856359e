"""Time zone, site key and retention."""

from datetime import tzinfo
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from msgspec import Meta

from irisdoor.config.section import Section

Days = Annotated[int, Meta(ge=1, le=36_500)]


class Site(Section, frozen=True):
    """The [site] table."""

    # The zone of opening hours and dates, such as "Europe/Berlin". Empty: the system's.
    time_zone: str = ""
    # The site key; may be on other media. A systemd credential named site.key comes first.
    key_file: str = "site.key"
    # "network": doubt the time until NTP has set it. "battery": believe it from boot.
    # "auto": network on a Raspberry Pi, battery elsewhere.
    clock: Literal["auto", "network", "battery"] = "auto"
    # Log rows older than this are deleted.
    keep_log_days: Days = 365
    # People are erased this long after their end date.
    erase_expired_after_days: Days = 90

    def __post_init__(self) -> None:
        try:
            self.zone()
        except (KeyError, ValueError, OSError):
            raise ValueError(
                f"time_zone {self.time_zone!r} is not a zone such as 'Europe/Berlin'"
            ) from None

    def zone(self) -> tzinfo | None:
        """The time zone, or None for the system's, as `datetime` takes it."""
        return ZoneInfo(self.time_zone) if self.time_zone else None
