"""The daemon's way to the log: a thread of its own, so that no disk can hold up the door."""

import logging
import queue
import threading
import time
from pathlib import Path
from typing import Self

from irisdoor.errors import IrisdoorError
from irisdoor.gallery import log, upkeep
from irisdoor.gallery.store import Gallery

BACKLOG = 10_000  # rows that wait for a slow or full disk before any is lost
RETRY_S = 2.0
UPKEEP_S = 30.0
CLOSE_S = 2.0

_logger = logging.getLogger(__name__)


class LogWriter:
    """Writes events in the background, counts those it must drop, and runs the upkeep."""

    def __init__(self, home: Path) -> None:
        self.lost = 0
        self.problem: str | None = None  # why the log cannot be written just now
        self._home = home
        self._reported = 0
        self._queue: queue.SimpleQueue[log.Event | None] = queue.SimpleQueue()
        self._waiting: list[log.Event] = []
        self._gallery: Gallery | None = None
        self._lock = threading.Lock()
        self._thread = threading.Thread(target=self._run, name="log", daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def record(self, event: log.Event) -> None:
        """Queue an event. This never waits for the disk, and never fails."""
        if self._queue.qsize() + len(self._waiting) < BACKLOG:
            self._queue.put(event)
        else:
            with self._lock:
                self.lost += 1

    def close(self, timeout_s: float = CLOSE_S) -> None:
        """Write what is queued, within a deadline."""
        self._queue.put(None)
        self._thread.join(timeout_s)
        if unwritten := len(self._waiting) + self.lost - self._reported:
            _logger.error(
                "%d log rows were not written: %s", unwritten, self.problem or "slow disk"
            )

    def _run(self) -> None:
        due, running = 0.0, True
        while running:
            running = self._collect(RETRY_S if self.problem else max(0, due - time.monotonic()))
            try:
                self._gallery = gallery = self._gallery or Gallery(self._home)
                self._write(gallery)
                if running and time.monotonic() >= due:
                    due = time.monotonic() + UPKEEP_S
                    upkeep.run(gallery)
                self.problem = None
            except (IrisdoorError, OSError) as error:
                if self.problem != str(error):
                    _logger.error("cannot write the log: %s", error)
                self.problem = str(error)
        with self._lock:
            self.lost += len(self._waiting)
            self._waiting = []
        if self._gallery:
            self._gallery.close()

    def _collect(self, timeout_s: float) -> bool:
        """Move queued events to those waiting. False once closed."""
        try:
            event = self._queue.get(timeout=timeout_s)
            while event is not None:
                self._waiting.append(event)
                event = self._queue.get_nowait()
        except queue.Empty:
            return True
        return False

    def _write(self, gallery: Gallery) -> None:
        events, lost = list(self._waiting), self.lost
        if lost > self._reported:
            events.append(log.Event("log rows lost", reason=f"{lost - self._reported} rows"))
        if events:
            log.append(gallery, *events)
            self._waiting, self._reported = [], lost
