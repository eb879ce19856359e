"""The dedicated SSH keys by which doors reach each other.

Each door's public key, address and host keys replicate in its record. From those records every
door writes its own known_hosts and its lines of authorized_keys, so a join or a retirement reaches
every sshd of the site by the same sync as everything else.
"""

import getpass
import hashlib
import os
import re
import shlex
import shutil
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta

from irisdoor.errors import InputError, StorageError
from irisdoor.gallery import doors, sealing
from irisdoor.gallery.doors import Door
from irisdoor.gallery.store import Gallery

_KEY_FILE, _KNOWN_HOSTS_FILE = "sync.key", "sync.known_hosts"
_PUBLIC_KEY = r"[a-z][a-z0-9@.-]{1,60} [A-Za-z0-9+/=]{1,3000}"
_ADDRESS = r"([A-Za-z0-9_][A-Za-z0-9_.-]{0,252}|\[[0-9a-fA-F:.]{2,45}\])(:[0-9]{1,5})?"

_PublicKey = Annotated[str, Meta(pattern=rf"\A{_PUBLIC_KEY}\Z")]


class Link(msgspec.Struct, frozen=True):
    """How a replica logs in, and how it is reached. The patterns keep every value mere text."""

    key: _PublicKey
    user: Annotated[str, Meta(pattern=r"\A\w[\w.@-]{0,63}\Z")]
    host_keys: Annotated[list[_PublicKey], Meta(max_length=16)]
    address: Annotated[str, Meta(pattern=rf"\A({_ADDRESS})?\Z")] = ""


def link_of(door: Door) -> Link | None:
    """The door's link; None if it has not been joined."""
    try:
        return msgspec.json.decode(door.link, type=Link)
    except (ValueError, RecursionError, msgspec.DecodeError):
        return None


def check_address(address: str) -> str:
    """Refuse what is not `HOST` or `HOST:PORT`."""
    if not re.fullmatch(_ADDRESS, address):
        raise InputError(f"{address!r} is not an address: write HOST, HOST:PORT or [IPV6]:PORT")
    return address


def publish(gallery: Gallery, replica: str, link: Link, address: str) -> None:
    """Put a link into a replica's record. Without a host key, it cannot be reached."""
    address = check_address(address) if address and link.host_keys else ""
    encoded = msgspec.json.encode(msgspec.structs.replace(link, address=address))
    doors.set_door(gallery, replica, link=encoded)


def make_key(path: Path) -> str:
    """Write an Ed25519 pair as ssh-keygen would, unless it is there, and give the public half."""
    # Imported here because `status` loads this module, and these take long.
    from cryptography.hazmat.primitives import serialization as forms
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    public_path = path.with_name(f"{path.name}.pub")
    if not (path.exists() and public_path.exists()):
        key = Ed25519PrivateKey.generate()
        private = key.private_bytes(
            forms.Encoding.PEM, forms.PrivateFormat.OpenSSH, forms.NoEncryption()
        )
        public = key.public_key().public_bytes(forms.Encoding.OpenSSH, forms.PublicFormat.OpenSSH)
        _replace(path, private)
        _replace(public_path, public + b"\n")
    return public_path.read_text(encoding="ascii").strip()


def own_link(gallery: Gallery) -> Link:
    """This machine's link, with no address. Its key is made if need be."""
    try:
        files = sorted(Path(gallery.config.sync.host_keys).glob("ssh_host_*_key.pub"))
        found = (re.match(_PUBLIC_KEY, file.read_text(encoding="utf-8")) for file in files)
        host_keys = [match[0] for match in found if match]
        return Link(make_key(gallery.home / _KEY_FILE), getpass.getuser(), host_keys)
    except OSError as error:
        raise StorageError(f"cannot use {error.filename}: {error.strerror}") from error


def ssh_options(home: Path, replica: str, link: Link) -> tuple[str, ...]:
    """Log in with the dedicated key, to a machine that has that replica's host key."""
    return (
        f"User={link.user}",
        f"IdentityFile={_quoted(home / _KEY_FILE)}",
        "IdentitiesOnly=yes",
        f"UserKnownHostsFile={_quoted(home / _KNOWN_HOSTS_FILE)}",
        f"HostKeyAlias=irisdoor-{replica}",
        "StrictHostKeyChecking=yes",
        "UpdateHostKeys=no",
        "CheckHostIP=no",
        "ControlPath=none",
    )


def _quoted(path: Path) -> str:
    """A path as the value of an ssh option."""
    return '"{}"'.format(re.sub(r'["\\]', r"\\\g<0>", str(path.absolute())).replace("%", "%%"))


def install(gallery: Gallery) -> str | None:
    """Bring known_hosts and authorized_keys into line with the records, at a joined replica.

    What went wrong is returned and not raised, because it must never hold up a revocation.
    """
    linked = [(door, link) for door in doors.doors(gallery) if (link := link_of(door))]
    own = next((door for door, _ in linked if door.id == gallery.replica), None)
    if own is None:
        return None
    hosts = [f"irisdoor-{door.id} {key}\n" for door, link in linked for key in link.host_keys]
    callers = [
        (door.id, link.key)
        for door, link in linked
        if not (door is own or door.retired or door.replaced or own.role == "laptop")
    ]
    try:
        _replace(gallery.home / _KNOWN_HOSTS_FILE, "".join(hosts).encode())
        _authorize(gallery, callers)
    except OSError as error:
        return f"cannot update its SSH keys: {error}"
    return None


def _authorize(gallery: Gallery, callers: Sequence[tuple[str, str]]) -> None:
    """Replace this home's lines, and leave every other as it is."""
    home = gallery.home.resolve()
    path = (home / Path(gallery.config.sync.authorized_keys).expanduser()).resolve()
    mark = b" irisdoor-" + hashlib.sha256(bytes(home)).hexdigest()[:12].encode()
    before = path.read_bytes().splitlines() if path.exists() else []
    lines = [line for line in before if not line.endswith(mark)]
    # Found on the PATH and not resolved, so that the line outlasts an upgrade.
    found = shutil.which("irisdoor")
    program = [str(Path(found).absolute())] if found else [sys.executable, "-P", "-m", "irisdoor"]
    for replica, key in callers:
        command = shlex.join([*program, "sync-serve", "--home", str(home), "--peer", replica])
        escaped = command.replace('"', '\\"')
        lines.append(os.fsencode(f'restrict,command="{escaped}" {key}') + mark)
    if sorted(lines) != sorted(before):
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        _replace(path, b"".join(line + b"\n" for line in lines))


def _replace(path: Path, content: bytes) -> None:
    """Write all of a private file or none of it, if it differs. Syncs may do this at once."""
    if path.exists() and path.read_bytes() == content:
        return
    draft = path.with_name(f"{path.name}.{threading.get_native_id()}.draft")
    try:
        with sealing.create_private(draft) as file:
            file.write(content)
        sealing.publish(draft, path)
    finally:
        draft.unlink(missing_ok=True)
