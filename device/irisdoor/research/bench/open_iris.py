"""Times open-iris's encoder and matcher. Its own Python runs this file, without irisdoor.

It is handed our contours and masks in .npz files, and prints two medians in milliseconds.
"""

import statistics
import sys
import time
from pathlib import Path
from typing import Any

import iris
import numpy as np
from iris.io import dataclasses as values


def _round(contour: Any) -> Any:
    """A point for each degree, as open-iris's own contours have."""
    places = np.arange(360) * len(contour) / 360
    known = np.arange(len(contour))
    return np.stack([np.interp(places, known, axis, period=len(contour)) for axis in contour.T], 1)


def _encode(stages: list[Any], eye: Any) -> Any:
    pupil, limbus = _round(eye["pupil"]), _round(eye["limbus"])
    made = stages[0].run(
        values.IRImage(img_data=eye["image"], eye_side="left"),
        values.NoiseMask(mask=~eye["mask"]),
        values.GeometryPolygons(pupil_array=pupil, iris_array=limbus, eyeball_array=_frame(eye)),
        values.EyeOrientation(angle=0.0),
    )
    for stage in stages[1:]:
        made = stage.run(made)
    return made


def _frame(eye: Any) -> Any:
    height, width = eye["image"].shape
    return np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)


def main(folder: Path) -> None:
    stages = [iris.LinearNormalization(), iris.ConvFilterBank(), iris.IrisEncoder()]
    matcher = iris.HammingDistanceMatcher()
    encoding, matching = [], []
    for path in sorted(folder.glob("*.npz")):
        eye = dict(np.load(path))
        start = time.perf_counter()
        template = _encode(stages, eye)
        middle = time.perf_counter()
        matcher.run(template, template)
        encoding.append(middle - start)
        matching.append(time.perf_counter() - middle)
    sys.stdout.write(f"{1000 * statistics.median(encoding)} {1000 * statistics.median(matching)}\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
