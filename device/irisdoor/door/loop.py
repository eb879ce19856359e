"""The camera's loop: wait for somebody, run one visit, report the outcome."""

import itertools
from collections.abc import Callable
from typing import Protocol

from irisdoor.config import Config
from irisdoor.door.attempt import Attempt, Guidance, Identified, Refused
from irisdoor.door.events import Admitted, Denied, Guiding, Orders, Report, Watching
from irisdoor.door.lamps import DARK, Lamps
from irisdoor.door.presence import Presence
from irisdoor.errors import HardwareError, StorageError
from irisdoor.hardware.camera import Camera
from irisdoor.hardware.clock import Clock
from irisdoor.hardware.leases import INFRARED, Outputs
from irisdoor.iris.matcher import Matcher

# Trades the wait before a visit starts against idle power.
GLANCE_EVERY_S = 0.4
# A visit ends early when its eye has been out of sight this long.
WALKED_AWAY_S = 2.0


class Members(Protocol):
    """The gallery as a visit needs it. Each call answers for the gallery as it is now."""

    def attempt(self) -> Attempt: ...

    def matcher(self) -> Matcher: ...

    def objection(self, person: str) -> str | None:
        """Why this person may not enter now, or None if they may."""

    def problems(self) -> list[str]:
        """What keeps some or all members out. Asked between visits."""


class Loop:
    """Holds no relay: it reports, and the policy decides."""

    def __init__(
        self,
        camera: Camera,
        outputs: Outputs,
        clock: Clock,
        config: Config,
        members: Members,
        report: Callable[[Report], Orders],
    ) -> None:
        self._camera = camera
        self._lamps = Lamps(outputs, clock)
        self._clock = clock
        self._settings = config.door
        self._members = members
        self._report = report
        self._presence = Presence()
        self._banks = itertools.cycle(sorted(INFRARED.intersection(config.pins.wired())) or [None])
        self._orders = Orders(may_visit=False, summoned=False)

    def turn(self) -> bool:
        """Take one glance, and run a visit if one is due. False when a recording has ended."""
        began_s = self._clock.now()
        looking = self._orders.may_visit and self._settings.start == "presence"
        bank = next(self._banks) if looking else None
        try:
            glance = self._lamps.expose(frozenset({bank}) if bank else DARK, self._camera.glance)
        finally:
            self._lamps.show(DARK)
        if glance is None:
            return False
        self._orders = self._report(Watching(tuple(self._members.problems())))
        if self._orders.may_visit and (
            self._orders.summoned or (looking and self._presence.notices(glance, bank))
        ):
            self.visit()
        else:
            self._clock.sleep(began_s + GLANCE_EVERY_S - self._clock.now())
        return True

    def visit(self) -> None:
        """Judge whoever is there. Exactly one outcome is reported, even if the camera fails."""
        outcome: Admitted | Denied = Denied("the visit was cut short")
        try:
            outcome = self._judge()
        except StorageError as error:
            outcome = Denied(str(error))
        except HardwareError as error:
            outcome = Denied(str(error))
            raise
        finally:
            self._lamps.show(DARK)
            self._orders = self._report(outcome)

    def _judge(self) -> Admitted | Denied:
        attempt, began_s = self._members.attempt(), self._clock.now()
        eye_seen_s, advice = None, None
        while (now_s := self._clock.now()) - began_s < self._settings.visit_s:
            if eye_seen_s is not None and now_s - eye_seen_s > WALKED_AWAY_S:
                break
            if not self._report(Guiding(advice)).may_visit:
                return Denied("the visit was cut short by an admin")
            self._clock.sleep(attempt.pause_s(self._clock.now()))
            for switch in self._lamps.show(attempt.lights(self._clock.now())):
                attempt.switched(switch.lit, switch.earliest_s, switch.latest_s)
            if (frame := self._camera.capture()) is None:
                break
            seen_s, seen = frame.start_s, attempt.see(frame, self._members.matcher())
            del frame  # 12 MB, which need not be held beside the next frame
            match seen:
                case Identified() as member:
                    return self._admit(member, seen_s)
                case Refused() as refusal:
                    return self._deny(refusal, eye_seen=True)
                case Guidance() as guidance:
                    advice = guidance.advice and str(guidance.advice)
                    eye_seen_s = self._clock.now() if guidance.eye_seen else eye_seen_s
        return self._deny(attempt.conclude(), eye_seen=eye_seen_s is not None)

    def _admit(self, member: Identified, seen_s: float) -> Admitted | Denied:
        if objection := self._members.objection(member.person):
            return Denied(objection, member.person)
        return Admitted(member.person, seen_s, member.note)

    def _deny(self, refusal: Refused, *, eye_seen: bool) -> Denied:
        if eye_seen:
            self._presence.forget()
        return Denied(refusal.reason, refusal.person)
