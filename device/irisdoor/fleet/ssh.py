"""Running irisdoor on another machine through the system's ssh."""

import os
import re
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO, NamedTuple

from irisdoor.config.fleet import Sync
from irisdoor.errors import InputError
from irisdoor.fleet.wire import CutError, SyncError, Wire

# How long someone at a terminal has to answer ssh's questions.
_PROMPT_TIMEOUT_S = 300
_EXIT_TIMEOUT_S = 2
_DESTINATION = re.compile(r"(ssh://)?(\w[\w.@+-]*@)?[\w\[:][\w.:%\[\]-]*")


class Target(NamedTuple):
    """Where ssh connects to, and the `Keyword=value` options that it does so with."""

    destination: str
    options: tuple[str, ...] = ()
    may_prompt: bool = False


def check_destination(destination: str) -> str:
    """Refuse text that ssh or a ProxyCommand could take for an option or a command."""
    if not _DESTINATION.fullmatch(destination):
        raise InputError(
            f"{destination!r} is not an SSH destination: "
            "write HOST, USER@HOST or ssh://USER@HOST:PORT"
        )
    return destination


def host_of(destination: str) -> str:
    """The destination's host in lower case, with its port if it names one other than 22."""
    return destination.removeprefix("ssh://").rpartition("@")[2].removesuffix(":22").lower()


def resolve(destination: str) -> str:
    """`host` or `host:port` for a destination, which may be an alias in ~/.ssh/config."""
    shown = subprocess.run(
        _command(["-G", check_destination(destination)]),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    ).stdout
    found = dict(re.findall(r"^(hostname|port) (\S+)$", shown, re.MULTILINE))
    if len(found) < 2:  # IRISDOOR_SSH need not be OpenSSH.
        return host_of(destination)
    host = f"[{found['hostname']}]" if ":" in found["hostname"] else found["hostname"]
    return host_of(f"{host}:{found['port']}")


@contextmanager
def connect(target: Target, subcommand: str, settings: Sync) -> Iterator[Wire]:
    """A greeted wire to `irisdoor SUBCOMMAND` at the target."""
    # The other machine may be a stolen door, so it never gets the admin's agent.
    options = [*target.options, f"ConnectTimeout={settings.connect_timeout_s}", "ForwardAgent=no"]
    if not target.may_prompt:
        options.append("BatchMode=yes")
    arguments = ["-T", *(f"-o{option}" for option in options)]
    arguments += [check_destination(target.destination), f"irisdoor {subcommand}"]
    pipe = subprocess.PIPE
    process = subprocess.Popen(_command(arguments), bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe)
    assert process.stdin and process.stdout
    complaints: deque[bytes] = deque(maxlen=16)
    listener = threading.Thread(target=_keep_tail, args=(process.stderr, complaints), daemon=True)
    listener.start()
    wire = Wire(process.stdout.fileno(), process.stdin.fileno(), settings.silence_timeout_s)
    try:
        if target.may_prompt:
            wire.timeout_s = _PROMPT_TIMEOUT_S
        wire.greet()
        wire.timeout_s = settings.silence_timeout_s
        with wire.explaining():
            yield wire
    except CutError as error:
        process.stdin.close()
        listener.join(_EXIT_TIMEOUT_S)
        raise SyncError(_explain(b"".join(list(complaints))) or str(error)) from error
    finally:
        process.stdin.close()
        process.stdout.close()
        with suppress(subprocess.TimeoutExpired):
            process.wait(_EXIT_TIMEOUT_S)
        process.kill()
        process.wait()


@contextmanager
def answer(settings: Sync) -> Iterator[Wire]:
    """A greeted wire to whoever started this process."""
    wire = Wire(sys.stdin.fileno(), sys.stdout.fileno(), settings.silence_timeout_s)
    wire.greet()
    with wire.explaining():
        yield wire


def _command(arguments: Sequence[str]) -> list[str]:
    """Like git's GIT_SSH_COMMAND, IRISDOOR_SSH is read by the shell and may hold arguments."""
    ssh = os.environ.get("IRISDOOR_SSH") or "ssh"
    return ["/bin/sh", "-c", f'{ssh} "$@"', "irisdoor", *arguments]


def _keep_tail(stream: IO[bytes], tail: deque[bytes]) -> None:
    with stream:
        while part := stream.read(1024):
            tail.append(part)


def _explain(complaints: bytes) -> str:
    """The last things that ssh or the other end said."""
    lines = filter(None, map(str.strip, complaints.decode(errors="replace").splitlines()))
    return " ".join(line.removeprefix("Error: ") for line in deque(lines, maxlen=3))[-500:]
