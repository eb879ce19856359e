"""Runs the two TFLite networks that ship in `weights/`."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from irisdoor.iris.geometry import Floats

if sys.version_info < (3, 12):
    from tflite_runtime.interpreter import Interpreter
else:
    from ai_edge_litert.interpreter import Interpreter

WEIGHTS = Path(__file__).with_name("weights")

_lock = threading.Lock()  # an interpreter owns its buffers


@contextmanager
def _quiet_stderr() -> Iterator[None]:
    """TFLite announces its delegate from C, and has no switch for that. Its errors still raise."""
    with Path(os.devnull).open("wb") as sink:
        saved = os.dup(2)
        os.dup2(sink.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(saved, 2)
            os.close(saved)


@lru_cache(maxsize=6)
def _interpreter(name: str, shape: tuple[int, ...]) -> tuple[Any, int]:
    interpreter = Interpreter(model_path=str(WEIGHTS / f"{name}.tflite"), num_threads=1)
    interpreter.resize_tensor_input(0, (1, *shape, 1))
    with _quiet_stderr():
        interpreter.allocate_tensors()
    return interpreter, interpreter.get_output_details()[0]["index"]


def infer(name: str, view: Floats) -> Floats:
    """One network's (rows, columns, channels) answer to a 2-D view."""
    with _lock:
        interpreter, output = _interpreter(name, view.shape)
        interpreter.set_tensor(0, view[None, :, :, None])
        interpreter.invoke()
        return interpreter.get_tensor(output)[0]
