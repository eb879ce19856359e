"""The guard process: it alone drives the pins. It loads no NumPy and touches no disk.

It serves its parent and whomever its parent admits, and waits for none of them. When its parent
is gone, or on SIGTERM, it switches everything off and exits.
"""

import contextlib
import math
import select
import signal
import socket
import sys

from irisdoor.errors import HardwareError
from irisdoor.hardware.clock import SystemClock
from irisdoor.hardware.guard_link import Admit, Lease, Setup
from irisdoor.hardware.leases import INPUT_POLL_S, Guard, Holder
from irisdoor.hardware.link import Link, LinkError, parent_link
from irisdoor.hardware.pins import Board, MockBoard, open_board
from irisdoor.hardware.signals import Output


def main() -> None:
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit(0))
    parent = parent_link()
    with contextlib.suppress(LinkError):
        setup: Setup = parent.receive(Setup)
        try:
            board = MockBoard(setup.pins) if setup.mock else open_board(setup.pins)
        except HardwareError as error:
            parent.send(str(error))
            return
        with contextlib.closing(board):
            parent.send(None)
            _serve(Link(parent.socket, timeout_s=0), board, setup)


def _serve(parent: Link, board: Board, setup: Setup) -> None:
    clock = SystemClock()
    guard = Guard(board, setup.door, clock)
    holders = {parent: guard.admit(list(Output))}
    poll_s = clock.now() if board.inputs else math.inf
    while parent in holders:
        if clock.now() >= poll_s:
            guard.poll_inputs()
            poll_s = clock.now() + INPUT_POLL_S
        wait_s = min(guard.tick(), poll_s) - clock.now()
        timeout_s = None if wait_s == math.inf else max(wait_s, 0.0)
        for link in select.select(list(holders), [], [], timeout_s)[0]:
            try:
                _answer(link, guard, holders)
            except LinkError:
                guard.dismiss(holders.pop(link))
                link.close()


def _answer(link: Link, guard: Guard, holders: dict[Link, Holder]) -> None:
    request, file = link.receive_with_file(Lease | Admit)
    if isinstance(request, Lease):
        link.send(holders[link].lease(request.pulses))
    elif file is not None:
        guest = Link(socket.socket(fileno=file), timeout_s=0)
        holders[guest] = guard.admit(request.allowed & holders[link].allowed)


if __name__ == "__main__":
    main()
