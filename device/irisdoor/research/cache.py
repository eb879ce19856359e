"""Segmentations kept between runs. They are biometric data, so only their owner may read them."""

import hashlib
import io
import os
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from irisdoor.iris.geometry import Image

Value = TypeVar("Value")


def default_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "irisdoor/evaluate"


@dataclass(frozen=True)
class Cache:
    """What one version of one segmenter found, filed under each image's pixels."""

    folder: Path

    @classmethod
    def open(cls, root: Path, segmenter: str, sources: Iterable[Path]) -> "Cache":
        """The cache for the code and models under `sources`. Other versions' are deleted."""
        folder = root / segmenter / _version(sources)
        for level in (root, folder.parent, folder):
            level.mkdir(mode=0o700, parents=True, exist_ok=True)
            level.chmod(0o700)
        for other in set(folder.parent.iterdir()) - {folder}:
            shutil.rmtree(other, ignore_errors=True)
        return cls(folder)

    def recall(self, image: Image, kind: type[Value], compute: Callable[[Image], Value]) -> Value:
        """What `compute` gives for the image. An entry that cannot be read is made again."""
        path = self.folder / hashlib.sha256(f"{image.shape}".encode() + image.tobytes()).hexdigest()
        with suppress(OSError, zlib.error, msgspec.DecodeError):
            data = zlib.decompress(path.read_bytes())
            return msgspec.msgpack.decode(data, type=kind, dec_hook=_load_array)
        value = compute(image)
        data = zlib.compress(msgspec.msgpack.encode(value, enc_hook=_dump_array), 1)
        # A full disk costs only the time of segmenting again.
        with suppress(OSError):
            with tempfile.NamedTemporaryFile(dir=self.folder, delete=False) as draft:
                draft.write(data)
            Path(draft.name).replace(path)
        return value


def _version(sources: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for source in sources:
        for path in [source, *sorted(source.rglob("*"))]:
            if path.is_file() and "__pycache__" not in path.parts:
                digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def _dump_array(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    stream = io.BytesIO()
    np.save(stream, value, allow_pickle=False)
    return stream.getvalue()


def _load_array(_: type, data: bytes) -> Any:
    return np.load(io.BytesIO(data), allow_pickle=False)
