"""One eye followed through a burst, with all the evidence that it has given."""

from collections import deque
from enum import StrEnum

from irisdoor.config.liveness import Check, Liveness
from irisdoor.iris.geometry import Image
from irisdoor.iris.lbp import encode_strip
from irisdoor.iris.liveness.closeup import Closeup
from irisdoor.iris.liveness.glints import Challenge, Side, find_glints
from irisdoor.iris.liveness.prints import looks_printed
from irisdoor.iris.liveness.pupil import LONGEST_LEAD_S, MIN_FRAMES, Reflex, Sample
from irisdoor.iris.liveness.stretch import Stretch
from irisdoor.iris.matcher import Matcher, same_eye
from irisdoor.iris.pipeline import Eye
from irisdoor.iris.strip import Strip

LOST_AFTER_S = 0.8  # longer than a blink
BLINK_BELOW = 0.75  # of the most iris that this eye has shown
HALF_SHUT = 0.5  # of the whole iris; below it a lid over the pupil may pass for weak black
PRINT_VOTES = 3  # the lead in frames that settles the print check either way
STRETCH_VOTES = 2  # the lead in frames that shows a living iris; twice that shows ink
IGNORED_PULSES = 2  # that make a spoof


class Spoof(StrEnum):
    """How an artefact gave itself away."""

    PRINT = "spoof: the eye looks printed"
    GLINT = "spoof: the glint does not follow the lights"
    BACKWARDS = "spoof: the glint moves against the lights (are the banks' pins swapped?)"
    PUPIL = "spoof: the pupil does not react to light"
    RIGID = "spoof: the iris does not stretch with the pupil"


class Track:
    """Evidence counts only from frames whose iris is the one that began the track."""

    def __init__(self, first: Eye, time_s: float, settings: Liveness, matcher: Matcher) -> None:
        self._anchor, self._settings = first.template, settings
        self.seen_s = time_s
        self.claims: str | None = None  # whom both this eye and the visit as a whole have matched
        self.risk = 0.0  # its share of the recording risk, once it claims somebody
        self.challenge = Challenge()
        self._draw = -1
        self._widest = 0.0
        self._print_votes = self._stretch_votes = 0
        self._samples: deque[Sample] = deque(maxlen=32)
        self._reflexes: list[Reflex] = []
        self.rematch(matcher)

    def rematch(self, matcher: Matcher) -> None:
        """Forget whom this eye matched, because the gallery has changed."""
        self._whole, self._stretched = matcher.visit(), matcher.visit()
        self.owner: str | None = None
        self._stretched_owner: str | None = None

    def follows(self, eye: Eye) -> bool:
        """Is this the same iris?"""
        return same_eye(self._anchor, eye.template)

    def has_baseline(self, now_s: float) -> bool:
        """Has the pupil been seen enough lately for a pulse to show anything?"""
        return sum(s.time_s >= now_s - LONGEST_LEAD_S for s in self._samples) >= MIN_FRAMES

    def pulse(self, onset_s: float) -> None:
        """The visible light has come on."""
        self._reflexes.append(Reflex(onset_s, self._samples))

    def add(self, image: Image, eye: Eye, time_s: float, lit: tuple[int, Side] | None) -> None:
        """Take in a frame. `lit` is the draw that alone lit the eye, and its bank."""
        self.seen_s = time_s
        runs = self._settings.runs
        if self.owner is None:
            self.owner = self._whole.judge([eye.template]).owner
        shown = float(eye.strip.mask.mean())
        self._widest = max(self._widest, shown)
        if shown < BLINK_BELOW * self._widest:
            return
        if runs(Check.PRINT) and abs(self._print_votes) < PRINT_VOTES:
            printed = looks_printed(image, eye.segmentation)
            self._print_votes += int(shown >= HALF_SHUT) if printed else -1
        closeup = Closeup.of(image, eye.segmentation)
        if runs(Check.GLINT) and lit and lit[0] > self._draw:
            self._draw = lit[0]
            self.challenge.add(find_glints(closeup), lit[1])
        if runs(Check.PUPIL) and not self._reacted():
            sample = Sample(time_s, lit[1] if lit else None, closeup.dilation, closeup, eye.strip)
            self._samples.append(sample)
            if self._reflexes and (stretch := self._reflexes[-1].add(sample)):
                self._weigh(stretch, eye.strip)

    def _weigh(self, stretch: Stretch, strip: Strip) -> None:
        self._stretch_votes += stretch.living - stretch.rigid
        if stretch.living and self._stretched_owner is None:
            # Round a wide hole the living part is the attacker's own, so it must match by itself.
            living = Strip(strip.pixels, strip.mask & stretch.mask(strip.mask.shape))
            self._stretched_owner = self._stretched.judge([encode_strip(living)]).owner

    def _reacted(self) -> bool:
        return self._stretch_votes >= STRETCH_VOTES and self._stretched_owner is not None

    def awaited(self, person: str, *, exempt: bool) -> list[Check]:
        """The checks that this eye has yet to pass as this person's."""
        own = self.owner == self.claims == person
        passed = {
            Check.GLINT: own and self.challenge.passed(self.risk),
            Check.PUPIL: (own and exempt) or (self._reacted() and self._stretched_owner == person),
            Check.PRINT: own and self._print_votes <= -PRINT_VOTES,
        }
        return [check for check in Check if self._settings.runs(check) and not passed[check]]

    def spoof(self, *, exempt: bool, final: bool = False) -> Spoof | None:
        """What this eye has failed. If no more frames will come, less evidence is enough."""
        if self._print_votes >= (1 if final and self.claims else PRINT_VOTES):
            return Spoof.PRINT
        if self.claims is None:
            return None
        if self.challenge.failed:
            backwards = self.challenge.backwards == self.challenge.misses
            return Spoof.BACKWARDS if backwards and not self.challenge.moves else Spoof.GLINT
        if self._stretch_votes <= -2 * STRETCH_VOTES:
            return Spoof.RIGID
        ignored = sum(reflex.ignored for reflex in self._reflexes)
        if not exempt and ignored >= IGNORED_PULSES:
            return Spoof.PUPIL
        return None
