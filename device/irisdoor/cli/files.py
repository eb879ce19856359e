"""Files that a command writes for the admin."""

from pathlib import Path

from irisdoor.errors import InputError


def write_private(path: Path, content: bytes) -> None:
    """Write a file that only its owner can read: all of it, or leave what was there."""
    from irisdoor.gallery.sealing import replacing

    try:
        with replacing(path) as file:
            file.write(content)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
