"""`daemon_main.py HOME WORKER`: the real daemon, with a worker from this folder."""

import sys
from pathlib import Path

import timed_leases

from irisdoor.config import load
from irisdoor.door.daemon import serve
from irisdoor.errors import IrisdoorError

timed_leases.install()
home = Path(sys.argv[1])
try:
    serve(home, load(home), worker=[sys.executable, "-m", sys.argv[2]])
except IrisdoorError as error:
    sys.exit(str(error))
