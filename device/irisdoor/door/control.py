"""The daemon's end of the control socket. No client can make it wait."""

import contextlib
import os
import socket
import struct
from collections.abc import Callable, Collection
from pathlib import Path

from irisdoor.door.requests import SOCKET_NAME, Answer, Request, socket_address
from irisdoor.errors import StorageError
from irisdoor.hardware.link import Link, LinkError

# Clients that have not yet spoken. One more pushes out the oldest.
MAX_WAITING = 16
_CREDENTIALS = struct.Struct("iII")


class ControlSocket:
    """Takes one request from each connection. Open it only while holding the home's lock."""

    def __init__(self, home: Path) -> None:
        self._path = home / SOCKET_NAME
        self._waiting: list[Link] = []
        self._listener = Link(socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET), timeout_s=0)
        try:
            self._path.unlink(missing_ok=True)
            with socket_address(home) as address:
                self._listener.socket.bind(address)
            # Nobody can connect before listen().
            self._path.chmod(0o600)
        except OSError as error:
            raise StorageError(f"cannot make {self._path}: {error.strerror}") from error
        self._listener.socket.listen(MAX_WAITING)

    def links(self) -> list[Link]:
        """What to wait on."""
        return [self._listener, *self._waiting]

    def serve(self, ready: Collection[Link], answer: Callable[[Request, Link], Answer]) -> None:
        """Answer the clients that have spoken, and take in a new one."""
        for client in [link for link in self._waiting if link in ready]:
            self._waiting.remove(client)
            with contextlib.closing(client), contextlib.suppress(LinkError):
                try:
                    request = client.receive(Request)
                except LinkError as error:
                    client.send(Answer(f"the daemon does not understand: {error}", {}))
                else:
                    client.send(answer(request, client))
        if self._listener in ready:
            self._accept()

    def close(self) -> None:
        for link in self.links():
            link.close()
        with contextlib.suppress(OSError):
            self._path.unlink()

    def _accept(self) -> None:
        try:
            end, _ = self._listener.socket.accept()
        except OSError:
            return
        credentials = end.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
        if _CREDENTIALS.unpack(credentials)[1] not in (0, os.getuid()):
            end.close()
            return
        self._waiting.append(Link(end, timeout_s=0))
        if len(self._waiting) > MAX_WAITING:
            self._waiting.pop(0).close()
