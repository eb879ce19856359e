"""Where the door's notes go: the log, the terminal and MQTT. None of them can hold up the door."""

import contextlib
import os
import queue
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from irisdoor.config import Config
from irisdoor.door.events import Note
from irisdoor.errors import IrisdoorError
from irisdoor.gallery import log, people
from irisdoor.gallery.store import Gallery
from irisdoor.gallery.writer import LogWriter

if TYPE_CHECKING:
    from irisdoor.door.mqtt import Publisher

Line = dict[str, Any]
Echo = Callable[[Line], None]

# The command logs these itself, in the transaction that makes the lockdown outlast a restart.
_LOGGED_BY_THE_COMMAND = ("lockdown", "lockdown lifted")
# Lines that wait for a blocked terminal. The log does not depend on them.
_BACKLOG = 1000
_CLOSE_S = 0.3


class Journal:
    """Also runs the gallery's upkeep, on the log's thread."""

    def __init__(self, home: Path, config: Config, echo: Echo) -> None:
        with Gallery(home, read_only=True) as gallery:
            self.lockdown = gallery.lockdown
            self.mqtt = _publisher(home, config, gallery.door)
        self._home, self._echo = home, echo
        self._log = LogWriter(home)
        self._lines: queue.Queue[Note | Line | None] = queue.Queue(_BACKLOG)
        self._thread = threading.Thread(target=self._tell, name="echo", daemon=True)
        self._thread.start()

    @property
    def lost_rows(self) -> int:
        return self._log.lost

    def problems(self) -> list[str]:
        problems = [f"the log cannot be written: {self._log.problem}"] if self._log.problem else []
        return problems + [f"{self.lost_rows} log rows were lost"] * bool(self.lost_rows)

    def write(self, note: Note) -> None:
        if note.event not in _LOGGED_BY_THE_COMMAND:
            self._log.record(log.Event(note.event, note.person, note.reason, note.actor))
        self._queue(note)

    def relay(self, on: bool) -> None:
        """Show a change of the relay's pin."""
        self._queue({"event": "relay", "on": on})

    def close(self) -> None:
        self._queue(None)
        self._log.close()
        self._thread.join(_CLOSE_S)
        if self.mqtt:
            self.mqtt.close()

    def _queue(self, item: Note | Line | None) -> None:
        with contextlib.suppress(queue.Full):
            self._lines.put_nowait(item)

    def _tell(self) -> None:
        # An erasure could not reach a name in systemd's journal.
        anonymous = _stdout_is_journald()
        while (item := self._lines.get()) is not None:
            if isinstance(item, Note):
                name = self._name(item.person) if item.person else None
                if self.mqtt:
                    self.mqtt.event(item.event, name, item.reason or None)
                who = {"person": name, "actor": item.actor}
                item = {"event": item.event, "reason": item.reason} | (
                    dict.fromkeys(who) if anonymous else who
                )
            with contextlib.suppress(OSError):
                self._echo(item)

    def _name(self, person: str) -> str | None:
        with contextlib.suppress(IrisdoorError), Gallery(self._home, read_only=True) as gallery:
            return people.get(gallery, person).name or None
        return None


def _publisher(home: Path, config: Config, door: str) -> "Publisher | None":
    if not config.mqtt.host:
        return None
    # paho and TLS take 10 MB, which a door without a broker is spared.
    from irisdoor.door.mqtt import Publisher

    return Publisher(config.mqtt, home, door)


def _stdout_is_journald() -> bool:
    stdout = os.fstat(1)
    return os.environ.get("JOURNAL_STREAM") == f"{stdout.st_dev}:{stdout.st_ino}"
