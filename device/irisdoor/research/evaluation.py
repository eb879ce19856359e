"""One method on one folder of images: every figure, and the scores behind them."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from irisdoor.errors import InputError
from irisdoor.research import datasets, metrics, protocol
from irisdoor.research.datasets import Sample
from irisdoor.research.door_method import DoorMethod, all_pairs
from irisdoor.research.door_trial import DoorTrial, door_trial
from irisdoor.research.extraction import Segmenter, Settings, extract
from irisdoor.research.training.split import held_out

WORST_PAIRS = 10


@dataclass(frozen=True)
class Run:
    """What was asked for, so that a result says how to get it again."""

    folder: Path
    method: str
    options: protocol.Method
    segmentation: str
    held_out: bool
    seed: int
    train_share: float

    def record(self) -> dict[str, Any]:
        return msgspec.to_builtins(self, enc_hook=str)

    def __str__(self) -> str:
        options = " ".join(f"{name}={value}" for name, value in self.record()["options"].items())
        return (
            f"method {self.method}{f' ({options})' if options else ''}, the {self.segmentation}'s "
            f"segmentation, {self.train_share:.0%} to train, seed {self.seed}"
            f"{', held-out subjects' if self.held_out else ''}"
        )


@dataclass(frozen=True)
class Times:
    """CPU times, but for the whole run's. A cached segmentation keeps the time that it took."""

    segment_ms: float
    encode_ms: float
    fit_s: float
    classify_ms: float
    total_cpu_s: float
    wall_s: float


@dataclass(frozen=True)
class Figures:
    """What `--json` prints. Only the door's method has `all_pairs` and `door`."""

    images: int
    eyes: int
    subjects: int
    failed: int
    identification: metrics.Identification
    verification: metrics.Verification
    open_set: metrics.OpenSet
    all_pairs: metrics.Verification | None
    door: DoorTrial | None
    time: Times


@dataclass(frozen=True)
class Pair:
    """A comparison of a sample with another, or with an enrolled eye."""

    probe: Sample
    other: Sample | str
    distance: float


@dataclass(frozen=True)
class Evaluation:
    """`pairs` and the worst of them are all pairs for the door, else probes against eyes."""

    figures: Figures
    pairs: metrics.Pairs
    cmc: metrics.Floats
    worst_genuine: list[Pair]
    worst_impostor: list[Pair]
    failures: list[Sample]
    unreadable: list[str]

    def record(self) -> dict[str, Any]:
        """The figures as plain data, with the headline rates on top."""
        figures = self.figures
        return {
            "rank1": figures.identification.rank1.value,
            "eer": (figures.all_pairs or figures.verification).eer.value,
            **msgspec.to_builtins(figures, str_keys=True),
        }


def load_samples(folder: Path, *, held_out_only: bool = False) -> list[Sample]:
    """The folder's samples, provided that there are enough to measure something."""
    samples = [
        each for each in datasets.load(folder) if not held_out_only or held_out(each.subject)
    ]
    eyes = datasets.by_eye(samples)
    if len(eyes) < 2 or len(samples) == len(eyes):
        which = "held-out images" if held_out_only else "images"
        raise InputError(
            f"{folder}: too few {which} ({len(samples)}, of {len(eyes)} eyes). It takes two "
            "eyes, and two images of one of them, laid out as SUBJECT/EYE/image."
        )
    return samples


def evaluate(
    samples: Sequence[Sample],
    method: protocol.Method,
    settings: Settings,
    segmenter: Segmenter | None = None,
) -> Evaluation:
    start = time.perf_counter()
    [extracted] = extract(samples, [method.describe], settings, segmenter)
    start_cpu = time.process_time()
    features, eyes = extracted.features, datasets.identities(samples)
    trial = protocol.closed_set(samples, features, method, settings)
    open_set = protocol.open_set(samples, features, method, settings)
    is_door = isinstance(method, DoorMethod)
    door = door_trial(samples, features, settings) if is_door else None

    others: Sequence[Sample | str]
    rows: metrics.Integers
    if is_door:
        matrix, probes, others = all_pairs(features, settings.jobs), samples, samples
        rows = columns = eyes
    else:
        matrix, probes = trial.distances, [samples[n] for n in trial.probes]
        others = sorted(datasets.by_eye(samples))
        rows, columns = trial.truth, np.arange(len(others))
    pairs = metrics.pairs(matrix, rows, columns)
    same = rows[:, None] == columns

    failures = [sample for sample, each in zip(samples, features, strict=True) if each is None]
    per_image_s = extracted.segment_s + extracted.encode_s
    figures = Figures(
        images=len(samples),
        eyes=int(eyes.max()) + 1,
        subjects=len({sample.subject for sample in samples}),
        failed=len(failures),
        identification=trial.identification(),
        verification=metrics.verification(trial.pairs()),
        open_set=open_set,
        all_pairs=metrics.verification(pairs) if is_door else None,
        door=door,
        time=Times(
            segment_ms=1e3 * extracted.segment_s,
            encode_ms=1e3 * extracted.encode_s,
            fit_s=trial.fit_s,
            classify_ms=1e3 * trial.classify_s / trial.probes.size,
            total_cpu_s=per_image_s * len(samples) + time.process_time() - start_cpu,
            wall_s=time.perf_counter() - start,
        ),
    )
    nearest = pairs.impostor[:WORST_PAIRS].max()
    return Evaluation(
        figures,
        pairs,
        metrics.cmc_curve(trial.distances, trial.truth, trial.named),
        _listed(matrix, same, probes, others)[::-1][:WORST_PAIRS],
        _listed(matrix, ~same & (matrix <= nearest), probes, others)[:WORST_PAIRS],
        failures,
        extracted.unreadable,
    )


def _listed(
    matrix: metrics.Floats,
    chosen: NDArray[np.bool_],
    probes: Sequence[Sample],
    others: Sequence[Sample | str],
) -> list[Pair]:
    """The chosen cells that could be compared, nearest first."""
    cells = np.argwhere(chosen & np.isfinite(matrix))
    found = (Pair(probes[row], others[column], float(matrix[row, column])) for row, column in cells)
    return sorted(found, key=lambda pair: pair.distance)
