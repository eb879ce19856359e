"""Authenticated encryption under the site key, and the files that must stay private."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

from irisdoor.config.site import Site
from irisdoor.errors import InputError, StorageError

KEY_BYTES = 32
CREDENTIAL = "site.key"
_NONCE_BYTES = 12


def subkey(key: bytes, context: bytes) -> bytes:
    """A key for one purpose, which tells nothing about any other."""
    return hashlib.blake2b(context, key=key, digest_size=KEY_BYTES).digest()


def seal(key: bytes, context: bytes, plain: bytes) -> bytes:
    """Encrypt so that the result opens in this context only.

    The context picks the key, so a stale copy of a record whose context is forgotten stays
    unreadable even with the site key. ChaCha20, because a Pi 4 has no AES instructions.
    """
    nonce = os.urandom(_NONCE_BYTES)
    return nonce + ChaCha20Poly1305(subkey(key, context)).encrypt(nonce, plain, None)


def unseal(key: bytes, context: bytes, sealed: object) -> bytes | None:
    """The inverse of `seal`; None if anything differs, or `sealed` is missing."""
    if not isinstance(sealed, bytes) or len(sealed) < _NONCE_BYTES:
        return None
    cipher = ChaCha20Poly1305(subkey(key, context))
    try:
        return cipher.decrypt(sealed[:_NONCE_BYTES], memoryview(sealed)[_NONCE_BYTES:], None)
    except InvalidTag:
        return None


def key_path(home: Path, site: Site) -> Path:
    """Where the site key is: a systemd credential, or else the configured file."""
    credentials = os.environ.get("CREDENTIALS_DIRECTORY")
    if credentials and Path(credentials, CREDENTIAL).exists():
        return Path(credentials, CREDENTIAL)
    return home / Path(site.key_file).expanduser()


def read_key(path: Path) -> bytes:
    """Read a key file: 64 hexadecimal digits."""
    try:
        key = bytes.fromhex(path.read_text(encoding="ascii"))
    except OSError as error:
        raise StorageError(
            f"cannot read the site key {path}: {error.strerror}. If it is on other media, mount "
            "that. Every backup holds a copy, which `irisdoor restore` puts back."
        ) from error
    except ValueError:
        key = b""
    if len(key) != KEY_BYTES:
        raise StorageError(f"the site key {path} is damaged: move it away and restore a backup")
    return key


def create_private(path: Path) -> BinaryIO:
    """Start an empty file that only its owner can read."""
    path.unlink(missing_ok=True)
    return os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600), "w+b")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A private file that takes this name only if the block ends well."""
    # Renaming onto a link or a device, such as /dev/stdout, would put a file in its place.
    if path.is_symlink() or (path.exists() and not path.is_file()):
        raise InputError(f"cannot write {path}: it is a link, a folder or a device")
    draft = path.with_name(f".{path.name}.draft")
    try:
        with create_private(draft) as file:
            yield file
        publish(draft, path)
    finally:
        with suppress(OSError):
            draft.unlink()


def publish(draft: Path, path: Path) -> None:
    """Give a finished file its name, so that a power cut leaves all of it or none."""
    _flush(draft)
    draft.replace(path)
    _flush(path.parent)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
