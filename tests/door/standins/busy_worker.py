"""A capture worker with no camera, which starts quickly and always wants its lights on."""

import contextlib
import itertools
import socket
import time

import timed_leases

from irisdoor.door.capture import Briefing
from irisdoor.door.events import Orders, Watching
from irisdoor.hardware.guard_link import GuardLink, GuardLostError
from irisdoor.hardware.link import LinkError, parent_link
from irisdoor.hardware.signals import Output

timed_leases.install()
controller = parent_link()
with contextlib.suppress(LinkError, GuardLostError):
    guard = GuardLink(socket.socket(fileno=controller.receive_with_file(Briefing)[1]))
    for turn in itertools.count():
        guard.lease({Output.IR_LEFT: 60, Output.IR_RIGHT: 60 * (turn % 2), Output.VISIBLE: 60})
        controller.send(Watching())
        controller.receive(Orders)
        time.sleep(0.03)
