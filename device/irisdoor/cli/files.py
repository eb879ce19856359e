"""Files that a command writes for the admin."""

from pathlib import Path

from irisdoor.errors import InputError


def write_private(path: Path, content: bytes) -> None:
    """Write a file that only its owner can read: all of it, or leave what was there."""
    from irisdoor.gallery.sealing import replacing

    try:
        # Renaming onto a link or a device, such as /dev/stdout, would put a file in its place.
        if path.is_symlink() or (path.exists() and not path.is_file()):
            raise InputError(f"cannot write {path}: it is a link, a folder or a device")
        with replacing(path) as file:
            file.write(content)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
