"""The methods by name, with the options that a user gave."""

from collections.abc import Mapping
from importlib.util import find_spec

import msgspec

from irisdoor.errors import InputError
from irisdoor.research.door_method import DoorMethod
from irisdoor.research.extraction import Segmenter
from irisdoor.research.protocol import Method

_EXTRA = ("joblib", "matplotlib", "pywt", "scipy", "skimage", "sklearn")


def require_extra(purpose: str) -> None:
    if not all(find_spec(module) for module in _EXTRA):
        raise InputError(
            f"{purpose} needs the research extra. Install it with "
            "`pip install 'irisdoor[research]'`, or in a clone with `make setup`."
        )


def choose(
    name: str, options: Mapping[str, str], *, own_segmentation: bool = False
) -> tuple[Method, Segmenter | None]:
    """The method, and its paper's segmenter if that is asked for."""
    if name == "door":
        if options or own_segmentation:
            raise InputError("--set and --segmentation paper apply to the papers' methods only.")
        return DoorMethod(), None
    require_extra(f"The method {name}")
    from irisdoor.research.papers import PAPERS

    kind, segmenter = PAPERS[name]
    try:
        method = msgspec.convert(options, kind, strict=False)
    except msgspec.ValidationError as error:
        defaults = " ".join(f"{k}={v}" for k, v in msgspec.to_builtins(kind()).items())
        raise InputError(f"--set: {error}\nThe options of {name}: {defaults}") from error
    return method, segmenter if own_segmentation else None
