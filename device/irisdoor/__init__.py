"""Iris recognition for a door: `encode` an image, then compare with `distances` or an `Index`."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from irisdoor.iris.pipeline import encode
    from irisdoor.iris.search import Index, distances
    from irisdoor.iris.template import Template

__all__ = ["Index", "Template", "distances", "encode"]

_MODULES = {"Index": "search", "Template": "template", "distances": "search", "encode": "pipeline"}


def __getattr__(name: str) -> Any:
    """Load on first use, so that the guard and the quick commands never import Numba."""
    if name not in _MODULES:
        raise AttributeError(f"module 'irisdoor' has no attribute {name!r}")
    return getattr(importlib.import_module(f"irisdoor.iris.{_MODULES[name]}"), name)
