"""Image files, as people have them, into grey arrays."""

import re
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFile, ImageOps, UnidentifiedImageError

from irisdoor.errors import InputError

# Both leave room for the largest camera sold for a Pi (9152x6944), stored uncompressed.
MAX_PIXELS = 64_000_000
MAX_FILE_BYTES = 256_000_000

_KINDS = "JPEG, PNG, BMP, TIFF or PGM"
_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "PPM")
_SUFFIXES = {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".pgm", ".ppm"}
_LITTER = {"thumbs.db", "ehthumbs.db", "desktop.ini", ".ds_store", "__macosx", "@eadir"}
_SENSOR_BITS = (8, 10, 12, 14, 16, 32)
_TOO_MANY_PIXELS = f"the image is too large: the limit is {MAX_PIXELS // 10**6} megapixels"


def read_image(path: Path | str) -> NDArray[np.uint8]:
    """The picture in a file: upright, grey, (height, width). InputError names a bad file."""
    path = Path(path)
    try:
        _check_file(path)
        # Pillow warns of odd metadata, which is harmless, and of size, which is checked here.
        # Given a name and not a stream, it maps a plain TIFF and scrambles a rotated one.
        with warnings.catch_warnings(action="ignore"), path.open("rb") as stream:
            image = Image.open(stream, formats=_FORMATS)
            if image.width * image.height > MAX_PIXELS:
                raise InputError(f"{path}: {_TOO_MANY_PIXELS}")
            return _grey(image, path)
    except Image.DecompressionBombError as error:
        raise InputError(f"{path}: {_TOO_MANY_PIXELS}") from error
    except UnidentifiedImageError as error:
        raise InputError(f"{path}: not a {_KINDS} image, or truncated or damaged") from error
    except (OSError, ValueError, SyntaxError, TypeError, EOFError) as error:
        cause = getattr(error, "strerror", None) or f"the image is truncated or damaged ({error})"
        raise InputError(f"{path}: {cause}") from error


def list_images(paths: Iterable[Path | str]) -> list[Path]:
    """The files named, and the images in and below the folders named, frame2 before frame10.

    What file managers leave behind (Thumbs.db, .DS_Store, ._name.jpg) is passed over, also where
    a shell glob has named it. A missing path, or a folder without an image, is an InputError.
    """
    named = [Path(path) for path in paths]
    found: list[Path] = []
    try:
        for path in named:
            if _is_litter(path):
                continue
            if not path.is_dir():
                path.stat()
                found.append(path)
            elif inside := list(_walk(path, set())):
                found += inside
            else:
                raise InputError(f"{path}: the folder holds no {_KINDS} image")
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from error
    if named and not found:
        raise InputError(f"{named[0]}: not a {_KINDS} image")
    return found


def _check_file(path: Path) -> None:
    size = path.stat().st_size
    if not path.is_file():
        raise InputError(f"{path}: not a file")
    if size == 0:
        raise InputError(f"{path}: the file is empty")
    if size > MAX_FILE_BYTES:
        raise InputError(f"{path}: the file is too large: the limit is {MAX_FILE_BYTES / 1e6:g} MB")


def _grey(image: ImageFile.ImageFile, path: Path) -> NDArray[np.uint8]:
    deep_colour = any(re.search(r"RGBA?;16", str(tile[3])) for tile in image.tile)
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith(("I", "F")):
        return _eight_bits(np.asarray(image))
    # Of 16-bit colour Pillow keeps the high byte, which leaves a 10-bit picture four greys.
    if deep_colour:
        deep = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_ANYDEPTH)
        if deep is not None:
            return _eight_bits(deep)
    return np.array(image.convert("L"))


def _eight_bits(pixels: NDArray[Any]) -> NDArray[np.uint8]:
    # Cameras put 10 or 12 bits in the low end of a 16-bit file, and the file does not say so.
    # The smallest usual depth that holds the brightest pixel is taken as the sensor's.
    deep = np.nan_to_num(pixels, posinf=0).clip(min=0)
    brightest = deep.max()
    if deep.dtype.kind == "f" and brightest <= 1:
        return np.rint(deep * 255).astype(np.uint8)
    bits = next((bits for bits in _SENSOR_BITS if brightest < 2**bits), _SENSOR_BITS[-1])
    return (deep // 2 ** (bits - 8)).clip(max=255).astype(np.uint8)


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Links are followed, but no folder is entered twice."""
    if (real := folder.resolve()) in seen:
        return
    seen.add(real)
    for path in sorted(folder.iterdir(), key=_natural_order):
        if path.name.startswith(".") or _is_litter(path):
            continue
        if path.is_dir():
            yield from _walk(path, seen)
        elif path.suffix.lower() in _SUFFIXES:
            yield path


def _is_litter(path: Path) -> bool:
    return path.name.lower() in _LITTER or path.name.startswith("._")


def _natural_order(path: Path) -> tuple[list[str | int], str]:
    parts = re.split(r"([0-9]+)", path.name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name
