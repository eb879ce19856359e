"""systemd's sd_notify protocol. Without NOTIFY_SOCKET it does nothing."""

import contextlib
import os
import socket


def notify(*assignments: str) -> None:
    """Send lines such as READY=1 or WATCHDOG=1. Never blocks: a lost ping is sent again."""
    address = os.environ.get("NOTIFY_SOCKET")
    if not address:
        return
    if address.startswith("@"):
        address = "\0" + address[1:]
    message = "\n".join(" ".join(line.splitlines()) for line in assignments)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as end, contextlib.suppress(OSError):
        end.sendto(message.encode(errors="replace"), socket.MSG_DONTWAIT, address)
