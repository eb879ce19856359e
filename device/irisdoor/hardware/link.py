"""Typed messages between the door's processes, one to a packet of a Unix socket."""

import os
import socket
import subprocess
from collections.abc import Sequence
from typing import Any

import msgspec

MAX_MESSAGE_BYTES = 1 << 16


class LinkError(ConnectionError):
    """The other end has gone, is silent, or sent something else than was expected."""


class Link:
    """One end. A message may carry an open file with it."""

    def __init__(self, end: socket.socket, timeout_s: float | None) -> None:
        self.socket = end
        end.settimeout(timeout_s)

    def fileno(self) -> int:
        return self.socket.fileno()

    def close(self) -> None:
        self.socket.close()

    def send(self, message: object, file: int | None = None) -> None:
        files = [] if file is None else [file]
        try:
            socket.send_fds(self.socket, [msgspec.json.encode(message)], files)
        except OSError as error:
            raise LinkError(str(error)) from error

    def receive(self, kind: Any) -> Any:
        """The next message, checked against the type `kind`."""
        message, file = self.receive_with_file(kind)
        if file is not None:
            os.close(file)
        return message

    def receive_with_file(self, kind: Any) -> tuple[Any, int | None]:
        """The same, with the file that came with it, which the caller must close."""
        files: list[int] = []
        try:
            packet, files, _, _ = socket.recv_fds(self.socket, MAX_MESSAGE_BYTES, 1)
            return msgspec.json.decode(packet, type=kind), files[0] if files else None
        except (OSError, ValueError, RecursionError) as error:
            for file in files:
                os.close(file)
            closed = not isinstance(error, OSError) and not packet
            raise LinkError("the connection was closed" if closed else str(error)) from error


def pair() -> tuple[socket.socket, socket.socket]:
    """Two connected ends."""
    return socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)


def spawn(command: Sequence[str], timeout_s: float) -> tuple[subprocess.Popen[bytes], Link]:
    """Start a process that reaches us through `parent_link`.

    It has its own session, so that Ctrl-Z in our terminal cannot freeze it with us.
    """
    ours, theirs = pair()
    with theirs:
        process = subprocess.Popen(
            command, stdin=theirs.fileno(), stdout=subprocess.DEVNULL, start_new_session=True
        )
    return process, Link(ours, timeout_s)


def parent_link() -> Link:
    """The link to the process that called `spawn`."""
    return Link(socket.socket(fileno=0), None)
