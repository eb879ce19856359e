"""The curves of an evaluation, drawn without a display."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter, NullLocator

from irisdoor.research.metrics import Floats, Pairs, det_curve

_PERCENT = FuncFormatter(lambda rate, _: f"{100 * rate:g}%")
_BINS = 60


def _axes(title: str, x: str, y: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(5.6, 4), layout="constrained")
    axes = figure.add_subplot(title=title, xlabel=x, ylabel=y)
    axes.grid(alpha=0.3)
    return figure, axes


def _against_fmr(title: str, y: str, impostor_pairs: int) -> tuple[Figure, Axes]:
    figure, axes = _axes(title, "False match rate", y)
    axes.set(xscale="log", xlim=(min(1 / impostor_pairs, 0.1), 1))
    axes.xaxis.set_major_formatter(_PERCENT)
    axes.xaxis.set_minor_formatter(NullFormatter())
    return figure, axes


def _up_to_all(axes: Axes, lowest: float) -> None:
    """A y axis of shares that ends at 100%."""
    span = max(1 - lowest, 0.01)
    axes.set_ylim(1 - 1.03 * span, 1 + 0.03 * span)
    axes.yaxis.set_major_formatter(_PERCENT)


def _steps(pairs: Pairs) -> tuple[Floats, Floats]:
    """The DET curve, carried on to an FMR of 1."""
    fmr, fnmr = det_curve(pairs)
    return np.append(fmr, 1), np.append(fnmr, fnmr[-1])


def det(curves: Mapping[str, Pairs]) -> Figure:
    """Both axes are logarithmic, so a rate of 0 is drawn on a floor of its own."""
    most = max(pairs.impostor.size for pairs in curves.values())
    figure, axes = _against_fmr("DET", "False non-match rate", most)
    floor = 0.5 / max(pairs.genuine.size for pairs in curves.values())
    lines = []
    for pairs in curves.values():
        fmr, fnmr = _steps(pairs)
        # No rate under one in all the pairs was measured.
        first = np.searchsorted(fmr, 1 / pairs.impostor.size, "right") - 1
        fmr = np.maximum(fmr[first:], 1 / pairs.impostor.size)
        lines += axes.step(fmr, np.maximum(fnmr[first:], floor), where="post")
    axes.set(yscale="log", ylim=(0.8 * floor, 1))
    decades = [10.0**-n for n in range(7) if 10.0**-n > 1.5 * floor]
    axes.set_yticks([*decades, floor], [*map(_PERCENT, decades), "none"])
    axes.yaxis.set_minor_locator(NullLocator())
    if len(curves) > 1:
        for text in axes.legend(lines, list(curves), loc="upper right").get_texts():
            text.set_parse_math(False)
    return figure


def roc(pairs: Pairs) -> Figure:
    figure, axes = _against_fmr("ROC", "True match rate", pairs.impostor.size)
    fmr, fnmr = _steps(pairs)
    first = np.searchsorted(fmr, 0, "right") - 1
    axes.step(fmr[first:], 1 - fnmr[first:], where="post")
    _up_to_all(axes, 1 - float(fnmr[first]))
    return figure


def cmc(shares: Floats) -> Figure:
    figure, axes = _axes("CMC", "Rank", "Probes whose eye is within that rank")
    axes.step(np.arange(1, shares.size + 1), shares, where="post")
    _up_to_all(axes, float(shares[0]))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


def histograms(pairs: Pairs) -> Figure:
    figure, axes = _axes("Scores", "Distance", "Pairs")
    genuine, impostor = (each[np.isfinite(each)] for each in (pairs.genuine, pairs.impostor))
    edges = np.histogram_bin_edges(np.concatenate([genuine, impostor[:1], impostor[-1:]]), _BINS)
    for label, scores in (("Same eye", genuine), ("Different eyes", impostor)):
        axes.stairs(np.histogram(scores, edges)[0], edges, fill=True, alpha=0.6, label=label)
    axes.set(ylim=(0.5, max(impostor.size, genuine.size, 10)), yscale="log")
    axes.legend(loc="upper left")
    return figure
