"""The admin's acts that need both the gallery and the daemon, which may not be running."""

from pathlib import Path
from typing import Any

from irisdoor.door import client
from irisdoor.door.events import Lockdown
from irisdoor.errors import HardwareError, StorageError
from irisdoor.fleet.contacts import contacts
from irisdoor.gallery import log
from irisdoor.gallery.store import Gallery


def overview(home: Path) -> dict[str, Any]:
    """The daemon's status, and each other door's last contact."""
    with Gallery(home, read_only=True) as gallery:
        report = {
            "door": gallery.door,
            "running": False,
            "healthy": False,
            "lockdown": gallery.lockdown,
            "problems": [],
            "warnings": gallery.config.liveness.warnings(),
            "peers": [{**peer.as_json(), "summary": str(peer)} for peer in contacts(gallery)],
        }
    try:
        daemon = client.status(home)
    except HardwareError as error:
        return report | {"problems": [str(error)]}
    return report | {"running": True, **daemon} if daemon else report


def set_lockdown(home: Path, on: bool) -> bool:
    """Keep and log the lockdown, and tell the daemon. Returns whether one runs.

    A full disk does not stop a lockdown from starting, but it does stop one from being lifted.
    """
    try:
        with Gallery(home) as gallery, gallery.write():
            gallery.set_lockdown(on)
            log.act(gallery, "lockdown" if on else "lockdown lifted")
    except StorageError as error:
        if on and _tell(home, on):
            raise StorageError(f"the lockdown is on, but a restart will end it: {error}") from error
        raise
    return _tell(home, on)


def _tell(home: Path, on: bool) -> bool:
    try:
        client.ask(home, Lockdown(log.actor(), on))
    except client.NotRunningError:
        return False
    return True
