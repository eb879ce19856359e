"""One user of a home's camera and pins at a time."""

import contextlib
import fcntl
import os
from collections.abc import Iterator
from pathlib import Path

from irisdoor.errors import RefusedError, StorageError

LOCK_NAME = "daemon.lock"


@contextlib.contextmanager
def sole_daemon(home: Path) -> Iterator[None]:
    """Hold the home's lock. The kernel drops it however this process ends."""
    try:
        file = os.open(home / LOCK_NAME, os.O_RDONLY | os.O_CREAT | os.O_NOFOLLOW, 0o600)
        if os.geteuid() == 0:
            # What root makes in the service's home must belong to the service.
            os.fchown(file, home.stat().st_uid, -1)
    except OSError as error:
        raise StorageError(f"{home}: {error.strerror}. `irisdoor init` makes a home") from error
    try:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise RefusedError(
                f"another irisdoor is already running this door ({home}). See `irisdoor status`, "
                "or stop the service with `sudo systemctl stop irisdoor`"
            ) from None
        yield
    finally:
        os.close(file)
