"""One visit: frames in, and out a person, a refusal or advice. It has no pin, file or clock.

Each turn the loop waits `pause_s`, asks `lights`, reports `switched`, and hands a frame to `see`.
"""

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass
from random import Random, SystemRandom

from irisdoor.config.liveness import Check, Liveness
from irisdoor.door.attempt_lights import Lights
from irisdoor.hardware.camera import Frame
from irisdoor.hardware.signals import Output
from irisdoor.iris.liveness.glints import SEARCH_REACH
from irisdoor.iris.liveness.track import LOST_AFTER_S, Track
from irisdoor.iris.matcher import Matcher, Reason, Verdict, Visit
from irisdoor.iris.pipeline import Eye, find_eyes
from irisdoor.iris.quality import Advice

TROUBLE_AFTER_S = 2.0  # without a match or a glint by now, find out whether the light is at fault
TROUBLE_MISSES = 3
MAX_TRACKS = 6
EXEMPT_NOTE = "pupil check waived for this person"

# When nobody was named, the later of these says more.
_TELLING = (Reason.NO_EYE, Reason.TOO_FEW_BITS, Reason.UNKNOWN, Reason.AMBIGUOUS)


@dataclass(frozen=True)
class Guidance:
    """Nothing is decided yet."""

    advice: Advice | None
    eye_seen: bool


@dataclass(frozen=True)
class Identified:
    """This person is here, alive. Whether they may enter is for the caller to decide."""

    person: str
    distance: float
    note: str = ""


@dataclass(frozen=True)
class Refused:
    """The visit is over. `person` is whose iris was shown, for the log and nothing else."""

    reason: str
    person: str | None = None
    spoof: bool = False


class Retries:
    """Spreads the recording risk over every try at passing as one person.

    The k-th try since that person last passed gets 1 / (k (k + 1)) of it, and these sum to 1. So
    retries make the challenge a few frames longer, for that person alone, and never lock it.
    """

    def __init__(self) -> None:
        self._tries: Counter[str] = Counter()

    def next_share(self, person: str) -> float:
        """Count a try, and return its share of the risk."""
        self._tries[person] += 1
        return 1 / (self._tries[person] * (self._tries[person] + 1))

    def passed(self, person: str) -> None:
        """The person has been here alive."""
        del self._tries[person]


class Attempt:
    """Tracks eyes, matches them, and runs the liveness checks on the eye that matched."""

    def __init__(
        self,
        settings: Liveness,
        retries: Retries,
        pupil_exempt: Container[str] = (),
        rng: Random | None = None,
    ) -> None:
        self._settings, self._retries, self._exempt = settings, retries, pupil_exempt
        self._checked = any(settings.runs(check) for check in Check)
        self._lights = Lights(rng or SystemRandom(), alternate=settings.runs(Check.GLINT))
        self._visit: Visit | None = None
        self._matcher: Matcher | None = None
        self._eyes: list[Eye] = []
        self._tracks: list[Track] = []
        self._match: Identified | None = None
        self._unmatched = Reason.NO_EYE
        self._refused: Refused | None = None
        self._first_s: float | None = None

    def pause_s(self, now_s: float) -> float:
        """How long to wait, less than a frame, so that the next switch spoils no frame."""
        return self._lights.pause_s(now_s)

    def lights(self, now_s: float) -> frozenset[Output]:
        """Which of the two banks and the visible LED should be lit now."""
        if self._match and self._settings.runs(Check.PUPIL) and not self._is_exempt():
            awaited = self._awaited(self._match.person) or []
            if Check.PUPIL in awaited and any(t.has_baseline(now_s) for t in self._tracks):
                self._lights.pulse(now_s)
        if self._in_trouble(now_s):
            self._lights.black_out(now_s)
        return self._lights.wanted(now_s)

    def switched(self, lit: frozenset[Output], earliest_s: float, latest_s: float) -> None:
        """What is really lit, since some moment between these two. Call it every turn."""
        if self._lights.switched(lit, earliest_s, latest_s):
            for track in self._tracks:
                track.pulse(earliest_s)

    def see(self, frame: Frame, matcher: Matcher) -> Guidance | Identified | Refused:
        """Judge the next frame. After a refusal, every frame gets that refusal."""
        if self._refused:
            return self._refused
        if self._first_s is None:
            self._first_s = frame.start_s
        eyes = find_eyes(frame.image, self._eyes)
        self._eyes = eyes or self._eyes
        self._lights.saw(frame, *_cornea_rows(self._eyes, len(frame.image)))
        verdict = self._judge(eyes, matcher)
        if verdict.reason is Reason.AMBIGUOUS:
            self._refused = Refused(verdict.reason.value)
            return self._refused
        if self._checked:
            self._follow(frame, eyes, matcher)
            self._refused = self._spoof(final=False)
        guidance = Guidance(eyes[0].quality.advice if eyes else None, bool(eyes))
        return self._refused or self._identified() or guidance

    def conclude(self) -> Refused:
        """Time is up, or the recording has ended: the most telling reason."""
        self._refused = self._refused or self._spoof(final=True) or self._unproven()
        return self._refused

    def _judge(self, eyes: Sequence[Eye], matcher: Matcher) -> Verdict:
        if self._visit is None or matcher is not self._matcher:
            self._matcher, self._visit, self._match = matcher, matcher.visit(), None
            for track in self._tracks:
                track.rematch(matcher)
        verdict = self._visit.judge([eye.template for eye in eyes])
        if verdict.owner is not None and verdict.distance is not None:
            self._match = Identified(verdict.owner, verdict.distance)
        elif verdict.reason in _TELLING:
            self._unmatched = max(self._unmatched, verdict.reason, key=_TELLING.index)
        return verdict

    def _follow(self, frame: Frame, eyes: list[Eye], matcher: Matcher) -> None:
        time_s = frame.start_s + frame.readout_s / 2
        self._tracks = [t for t in self._tracks if time_s - t.seen_s <= LOST_AFTER_S]
        free = list(self._tracks)
        for eye in eyes:
            rows = _cornea_rows([eye], len(frame.image))
            if self._lights.unlit(frame, *rows):
                continue
            if track := next((t for t in free if t.follows(eye)), None):
                free.remove(track)
            elif len(self._tracks) < MAX_TRACKS:
                track = Track(eye, time_s, self._settings, matcher)
                self._tracks.append(track)
            else:
                continue
            track.add(frame.image, eye, time_s, self._lights.on(frame, *rows))
            if self._match and track.claims != track.owner == (person := self._match.person):
                track.claims = person
                track.risk = self._settings.recording_risk * self._retries.next_share(person)

    def _is_exempt(self) -> bool:
        return self._match is not None and self._match.person in self._exempt

    def _in_trouble(self, now_s: float) -> bool:
        if any(t.claims and t.challenge.misses >= TROUBLE_MISSES for t in self._tracks):
            return True
        if not self._checked or self._first_s is None or now_s < self._first_s + TROUBLE_AFTER_S:
            return False
        glinting = any(t.challenge.hits for t in self._tracks)
        return not glinting and (self._settings.runs(Check.GLINT) or self._match is None)

    def _awaited(self, person: str) -> list[Check] | None:
        """What the most advanced eye that matched this person has yet to pass."""
        tracks = [t for t in self._tracks if t.claims == t.owner == person]
        lacking = (t.awaited(person, exempt=self._is_exempt()) for t in tracks)
        return min(lacking, key=len, default=None)

    def _identified(self) -> Identified | None:
        match = self._match
        if match is None or not self._checked:
            return match
        if self._awaited(match.person) != []:
            return None
        self._retries.passed(match.person)
        waived = self._settings.runs(Check.PUPIL) and self._is_exempt()
        return Identified(match.person, match.distance, EXEMPT_NOTE if waived else "")

    def _spoof(self, *, final: bool) -> Refused | None:
        for track in self._tracks:
            if spoof := track.spoof(exempt=self._is_exempt(), final=final):
                # In such light a living eye fails too, and nobody should be called a cheat.
                if exposure := self._lights.bad_exposure():
                    return Refused(exposure, track.claims)
                return Refused(_joined(spoof.value, self._lights.fault()), track.claims, spoof=True)
        return None

    def _unproven(self) -> Refused:
        fault = self._lights.fault()
        if self._match is None:
            return Refused(_joined(self._unmatched.value, fault))
        awaited = self._awaited(self._match.person)
        reason = "liveness not shown: " + (
            ", ".join(awaited) if awaited else "no one eye stayed in view"
        )
        return Refused(_joined(reason, fault), self._match.person)


def _joined(reason: str, fault: str | None) -> str:
    return f"{reason}; {fault}" if fault else reason


def _cornea_rows(eyes: Sequence[Eye], height: int) -> tuple[float, float]:
    """The first and last row on which a glint may lie; without an eye, the frame's middle."""
    spans = [
        (eye.segmentation.pupil_circle.y, SEARCH_REACH * eye.segmentation.limbus_circle.radius)
        for eye in eyes
    ] or [(height / 2, height / 20)]
    return min(y - reach for y, reach in spans), max(y + reach for y, reach in spans)
