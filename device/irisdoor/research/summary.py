"""An evaluation's figures in words, for the terminal and for the report."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from irisdoor.research.door_trial import DoorTrial
from irisdoor.research.evaluation import Figures, Times
from irisdoor.research.metrics import Estimate, Verification


class Row(NamedTuple):
    label: str
    value: str
    interval: str = ""
    counts: str = ""


def percent(rate: float) -> str:
    return f"{rate:.2%}"


def overview(figures: Figures) -> str:
    return (
        f"{figures.images:,} images of {figures.eyes:,} eyes of {figures.subjects:,} subjects; "
        f"{figures.failed:,} failed to encode"
    )


def sections(figures: Figures) -> Iterator[tuple[str, list[Row]]]:
    if figures.all_pairs:
        yield _verification("All pairs, one image against one", figures.all_pairs)
    if figures.door:
        yield "A door at default settings, half of the subjects enrolled", _door(figures.door)
    named, open_set = figures.identification, figures.open_set
    yield (
        "Naming each test image's eye",
        [
            _rate("Rank-1", named.rank1),
            _rate("Macro precision", named.precision),
            _rate("Macro recall", named.recall),
            _rate("Macro F1", named.f1),
        ],
    )
    yield _verification("Each test image against each enrolled eye", figures.verification)
    yield (
        f"Open set: {open_set.member_probes:,} members' and "
        f"{open_set.stranger_probes:,} strangers' probes",
        _at_rates("FNIR at FPIR", open_set.fnir),
    )
    yield "Time", _times(figures.time)


def as_lines(figures: Figures) -> Iterator[str]:
    yield f"{overview(figures)}. In brackets: 95% confidence."
    for title, rows in sections(figures):
        yield from ("", title)
        for row in rows:
            interval = f"({row.interval})" if row.interval else ""
            yield f"  {row.label:<33}{row.value:>9}  {interval:<22}{row.counts}".rstrip()


def _rate(label: str, rate: Estimate | None) -> Row:
    if rate is None:
        return Row(label, "-", "too few trials")
    counts = f"{rate.count:,} of {rate.total:,}" if rate.total else ""
    return Row(label, percent(rate.value), f"{percent(rate.low)} to {percent(rate.high)}", counts)


def _at_rates(label: str, rates: Mapping[float, Estimate | None]) -> list[Row]:
    return [_rate(f"{label} {100 * at:g}%", rate) for at, rate in rates.items()]


def _verification(title: str, figures: Verification) -> tuple[str, list[Row]]:
    rows = [_rate("EER", figures.eer), *_at_rates("FNMR at FMR", figures.fnmr)]
    if d := figures.d_prime:
        rows.append(Row("d'", f"{d.value:.2f}", f"{d.low:.2f} to {d.high:.2f}"))
    counts = f"{figures.genuine_pairs:,} same-eye pairs, {figures.impostor_pairs:,} others"
    return f"{title}: {counts}", rows


def _door(trial: DoorTrial) -> list[Row]:
    rows = [_rate("Subjects who enrol", trial.subjects_enrolled)]
    for frames, visits in (("1 frame", trial.one_frame), ("3 frames", trial.three_frames)):
        rows += [
            _rate(f"Members admitted, {frames}", visits.members_admitted),
            _rate(f"Members misnamed, {frames}", visits.members_misnamed),
            _rate(f"Strangers admitted, {frames}", visits.strangers_admitted),
        ]
    return rows


def _times(time: Times) -> list[Row]:
    return [
        Row("Image to features, median CPU", f"{time.segment_ms + time.encode_ms:.1f} ms"),
        Row("Training, CPU", f"{time.fit_s:.1f} s"),
        Row("Naming one image, CPU", f"{time.classify_ms:.2f} ms"),
        Row("This run, by the clock", f"{time.wall_s:.1f} s"),
    ]
