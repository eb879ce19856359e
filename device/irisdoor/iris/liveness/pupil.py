"""The pupil's reflex: steady before a pulse of visible light, and smaller after it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import median

from irisdoor.iris.liveness.closeup import Closeup
from irisdoor.iris.liveness.glints import Side
from irisdoor.iris.liveness.stretch import Stretch, measure_stretch
from irisdoor.iris.strip import Strip

LEAD_S = 0.3  # the baseline starts this long before the pulse
LONGEST_LEAD_S = 1.0  # or as far back as this, when frames are few
LATENCY_S = 0.18  # and ends this long after its start, sooner than any pupil reacts
RESPONSE_S = 1.5  # by now the slowest pupil has shrunk
MIN_FRAMES = 3
MIN_FALL = 0.03  # of the pupil's radius
MIN_FALL_IRIS = 0.01  # of the iris's radius: about a pixel, so that the stretch can be measured
IGNORED_BELOW = 0.7  # of the fall needed; a pupil that does more gets another pulse
UNREST_PER_S = 0.015  # iris radii


@dataclass(frozen=True, eq=False)
class Sample:
    """One eye in one frame."""

    time_s: float
    side: Side | None  # the bank that lit it, if one did alone
    dilation: float
    closeup: Closeup
    strip: Strip


class Reflex:
    """One eye's answer to one pulse."""

    def __init__(self, onset_s: float, earlier: Sequence[Sample]) -> None:
        self.onset_s = onset_s
        recent = [s for s in earlier if s.time_s >= onset_s - LONGEST_LEAD_S]
        close = sum(s.time_s >= onset_s - LEAD_S for s in recent)
        self._baseline = recent[-max(close, MIN_FRAMES) :]
        self._after: list[Sample] = []
        self._compared = 0
        self._best: float | None = None  # the deepest fall so far, over the one needed

    def add(self, sample: Sample) -> Stretch | None:
        """Once the pupil has shrunk, what the texture did between the baseline and this frame."""
        since_s = sample.time_s - self.onset_s
        if not -LEAD_S <= since_s <= RESPONSE_S:
            return None
        (self._baseline if since_s <= LATENCY_S else self._after).append(sample)
        if not self._shrunk():
            return None
        # The two banks shade the iris's relief differently. Baseline frames take turns, so that
        # one bad frame cannot decide.
        alike = [s for s in self._baseline if s.side == sample.side] or self._baseline
        self._compared += 1
        before = alike[-(self._compared % len(alike))]
        return measure_stretch(
            before.closeup, sample.closeup, before.strip.mask & sample.strip.mask
        )

    @property
    def ignored(self) -> bool:
        """The pupil was watched for most of the time that it had, and came nowhere near."""
        watched = len(self._after) >= 2 * MIN_FRAMES and self._after[-1].time_s > self.onset_s + 1.2
        return watched and self._best is not None and self._best < IGNORED_BELOW

    def _shrunk(self) -> bool:
        if len(self._baseline) < MIN_FRAMES or len(self._after) < 2:
            return False
        rest = median(s.dilation for s in self._baseline)
        needed = max(MIN_FALL * rest, MIN_FALL_IRIS)
        fall = rest - max(s.dilation for s in self._after[-2:])
        self._best = max(self._best or 0.0, fall / needed)
        # A pupil that was shrinking already is not answering this pulse.
        return fall - self._drift() * (self._after[-1].time_s - self.onset_s) >= needed

    def _drift(self) -> float:
        """How fast the pupil shrank before it could react, if faster than its usual unrest."""
        pairs = combinations(self._baseline, 2)
        rates = [(a.dilation - b.dilation) / max(b.time_s - a.time_s, 1e-3) for a, b in pairs]
        rate = median(rates)
        return max(0.0, min(rate, 2 * (rate - UNREST_PER_S)))
