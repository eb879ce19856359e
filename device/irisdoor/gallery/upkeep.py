"""What happens with time: the log is trimmed and expired visitors are erased."""

from datetime import datetime, timedelta

from irisdoor.gallery import clock, database, doors, erasure, log, people
from irisdoor.gallery.records import ERASED
from irisdoor.gallery.store import Gallery

DAY_S = 24 * 3600
EVERY_S = 3600  # each round writes to the card
# In one transaction, so that a revocation never waits long.
_TRIM_ROWS = 20_000
_ERASE_PEOPLE = 100
LAST_SYNC = "last sync"


def run(gallery: Gallery) -> None:
    """Do what is due. Call it as often as you like; it deletes nothing on a doubtful clock."""
    now = clock.check(gallery)
    if now.doubt != gallery.note("clock doubt"):
        with gallery.write():
            gallery.set_note("clock doubt", now.doubt)
            event = "clock doubtful" if now.doubt else "clock trusted"
            log.append(gallery, log.Event(event, reason=now.doubt))
    clock.remember(gallery, now, every_s=EVERY_S)
    if now.settled and abs(now.now - (gallery.note("last upkeep") or 0)) >= EVERY_S:
        _trim(gallery, now.now - gallery.config.site.keep_log_days * DAY_S)
        _erase_expired(gallery, now.now)
        gallery.set_note("last upkeep", now.now)
        database.keep_reserve(gallery.home)
    with database.impatient(gallery.db):  # waiting for a reader would hold up every writer
        erasure.finish(gallery)


def _trim(gallery: Gallery, before: float) -> None:
    deleted = _TRIM_ROWS
    while deleted == _TRIM_ROWS:
        with gallery.write():
            # A row from before the clock was set has no age of its own: it goes with the next.
            deleted = gallery.db.execute(
                """DELETE FROM log WHERE id IN (
                    SELECT id FROM log AS old WHERE time < :before AND (NOT clock_doubtful OR (
                        SELECT time FROM log WHERE origin = old.origin AND counter > old.counter
                        AND NOT clock_doubtful ORDER BY counter LIMIT 1) < :before)
                    ORDER BY time LIMIT :rows)""",
                {"before": before, "rows": _TRIM_ROWS},
            ).rowcount


def _erase_expired(gallery: Gallery, now: float) -> None:
    """An erasure beats any edit, so a door that may have missed an extension leaves it."""
    site = gallery.config.site
    today = datetime.fromtimestamp(now, site.zone()).date()
    with gallery.write():
        in_touch = now - (gallery.note(LAST_SYNC) or 0) < 2 * DAY_S
        trusted = [door for door in doors.others(gallery) if door.role == "door"]
        if gallery.limited or gallery.awaiting_sync or (trusted and not in_touch):
            return
        due = today - timedelta(site.erase_expired_after_days)
        expired = [p.id for p in people.everyone(gallery) if p.ends and p.ends < due]
        for id in expired[:_ERASE_PEOPLE]:
            erasure.erase_record(gallery, id)
            log.append(gallery, log.Event(ERASED, id, f"expired; record {id}"))
