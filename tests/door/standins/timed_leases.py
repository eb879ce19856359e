"""Notes in `leases-PID` when this process asks for each lease. It cannot have begun earlier."""

import os
import time
from pathlib import Path

from irisdoor.hardware.guard_link import GuardLink


def install():
    lease = GuardLink.lease
    times = Path(os.environ["GPIO_FOLDER"], f"leases-{os.getpid()}").open("a", buffering=1)  # noqa: SIM115

    def timed(self, pulses):
        times.write(f"{time.monotonic()}\n")
        return lease(self, pulses)

    GuardLink.lease = timed
