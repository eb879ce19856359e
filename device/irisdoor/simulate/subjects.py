"""What may stand before the door: a living eye, and the artefacts that imitate one."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from irisdoor.iris.geometry import Floats
from irisdoor.simulate.anatomy import anatomy
from irisdoor.simulate.camera import FRAME_SHAPE, Lighting, Subject
from irisdoor.simulate.eyes import draw_eye, render_eye, skin
from irisdoor.simulate.paper import Printer, print_on_paper
from irisdoor.simulate.pose import LEFT_BANK, RIGHT_BANK, Glint, Optics, Pose, random_pose

BLINK_S = 0.25
_LONGEST_VISIT_S = 30


@dataclass(frozen=True)
class Reflex:
    """How a pupil answers the door's pulse."""

    amplitude: float = 0.2  # the share of its radius that it would lose under a lasting light
    latency_s: float = 0.25
    shrink_s: float = 0.35  # time constants
    recover_s: float = 1.2

    def size(self, time_s: float, pulses: tuple[tuple[float, float], ...]) -> float:
        """The radius as a share of the resting one."""
        drive = 0.0
        for on_s, off_s in pulses:
            since_s = max(0.0, time_s - on_s - self.latency_s)
            driven_s = min(since_s, off_s - on_s + 0.3)  # the muscle outlasts the light
            fading = math.exp((driven_s - since_s) / self.recover_s)
            drive += (1 - math.exp(-driven_s / self.shrink_s)) * fading
        return 1 - self.amplitude * min(drive, 1.0)


def random_reflex(rng: np.random.Generator) -> Reflex:
    """One pupil in five is slow, and one in five reacts little."""
    slow, small = rng.random(2) < 0.2
    return Reflex(
        amplitude=rng.uniform(0.06, 0.12) if small else rng.uniform(0.12, 0.3),
        latency_s=rng.uniform(0.3, 0.5) if slow else rng.uniform(0.2, 0.3),
        shrink_s=rng.uniform(0.45, 0.7) if slow else rng.uniform(0.25, 0.45),
    )


class Sway:
    """The unsteadiness of a head or a hand: smooth, and unrelated from axis to axis."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._hertz = np.array([0.25, 0.7, 2.0, 8.0]) * rng.uniform(0.7, 1.4, (7, 4))
        self._phases = rng.uniform(0, 2 * np.pi, (7, 4))

    def move(self, pose: Pose, time_s: float) -> Pose:
        """The pose at this moment, with the pupil's own unrest and the eye's tremor."""
        waves = np.sin(2 * np.pi * self._hertz * time_s + self._phases) @ [1, 0.4, 0.1, 0.02]
        x, y, near, roll, across, down, unrest = waves.tolist()
        at_x, at_y = pose.centre or (FRAME_SHAPE[1] / 2, FRAME_SHAPE[0] / 2)
        return replace(
            pose,
            centre=(at_x + 10 * x, at_y + 6 * y),
            iris_px=pose.iris_px * (1 + 0.015 * near),
            roll_deg=pose.roll_deg + 0.7 * roll,
            gaze_deg=(pose.gaze_deg[0] + across, pose.gaze_deg[1] + 0.7 * down),
            dilation=pose.dilation * (1 + 0.01 * unrest),
        )


def _shine(identity: int, pose: Pose, lighting: Lighting, glare: Glint | None = None) -> Floats:
    """A glossy eye under the banks. Each bank also has its own patch of glare on spectacles."""
    level = max(lighting.level, 1e-3)
    banks = [b for b in ((LEFT_BANK, lighting.left), (RIGHT_BANK, lighting.right)) if b[1] > 0]
    glints = tuple(bank._replace(strength=bank.strength * lit / level) for bank, lit in banks)
    patches = tuple(
        glare._replace(x=glare.x + 5 * bank.x, strength=glare.strength * lit / level)
        for bank, lit in banks
        if glare
    )
    light = skin(FRAME_SHAPE, anatomy(identity).skin, pose)
    draw_eye(light, identity, replace(pose, glints=glints, glare=patches))
    across = np.linspace(-1, 1, FRAME_SHAPE[1], dtype=np.float32)
    return light * (level * (1 + 0.06 * (lighting.right - lighting.left) * across))


class LiveEye:
    """A person who sways, blinks, and in three cases of ten wears spectacles."""

    def __init__(
        self, identity: int, rng: np.random.Generator, reflex: Reflex | None = None
    ) -> None:
        self._identity, self._reflex = identity, reflex or random_reflex(rng)
        self.rest = replace(random_pose(rng, FRAME_SHAPE), spectacles=rng.random() < 0.3)
        x, y = rng.normal(0, 0.9, 2)
        glare = Glint(x, y, rng.uniform(0.12, 0.3), rng.uniform(0.3, 1.5))
        self._glare = glare if self.rest.spectacles else None
        self._sway = Sway(rng)
        self._blinks_s = np.cumsum(rng.exponential(3.5, _LONGEST_VISIT_S))

    def pose(self, time_s: float, lighting: Lighting) -> Pose:
        """Where the eye is, and how wide its lids and pupil are."""
        pose = self._sway.move(self.rest, time_s)
        lids = min(1.0, float(np.abs(self._blinks_s - time_s).min()) / (BLINK_S / 2)) ** 2
        pupil = self._reflex.size(time_s, lighting.pulses)
        return replace(pose, openness=pose.openness * lids, dilation=pose.dilation * pupil)

    def view(self, time_s: float, lighting: Lighting) -> Floats:
        return _shine(self._identity, self.pose(time_s, lighting), lighting, self._glare)


class PlasticEye:
    """A perfect glossy copy of a member's eye, whose pupil is painted."""

    def __init__(self, identity: int, rng: np.random.Generator) -> None:
        self._identity, self._rest, self._sway = identity, random_pose(rng, FRAME_SHAPE), Sway(rng)

    def view(self, time_s: float, lighting: Lighting) -> Floats:
        pose = replace(self._sway.move(self._rest, time_s), dilation=self._rest.dilation)
        return _shine(self._identity, pose, lighting)


class _Sheet:
    """A life-size print of a good picture of an eye."""

    def __init__(self, identity: int, pose: Pose, printer: Printer) -> None:
        self._iris_px = pose.iris_px
        picture = render_eye(identity, pose, (FRAME_SHAPE[0] + 48, FRAME_SHAPE[1] + 64)).image
        self._paper = print_on_paper(picture, pose.iris_px, printer)

    def held_at(self, pose: Pose, lighting: Lighting) -> Floats:
        middle = np.array(self._paper.shape[::-1]) / 2
        place: Floats = cv2.getRotationMatrix2D(
            tuple(middle), -pose.roll_deg, pose.iris_px / self._iris_px
        )
        place[:, 2] += np.array(pose.centre) - middle
        paper = cv2.warpAffine(self._paper, place, FRAME_SHAPE[::-1], borderMode=cv2.BORDER_REFLECT)
        return np.asarray(paper * np.float32(lighting.level), np.float32)


_PORTRAIT = Pose(openness=1.15, optics=Optics(blur_px=0.4, noise=1, vignette=0))


class Print:
    """A print of a member's eye, glint and all, held in the hand."""

    def __init__(self, identity: int, rng: np.random.Generator, printer: Printer) -> None:
        self._sheet = _Sheet(identity, replace(_PORTRAIT, glints=(LEFT_BANK,)), printer)
        self._rest, self._sway = random_pose(rng, FRAME_SHAPE), Sway(rng)

    def view(self, time_s: float, lighting: Lighting) -> Floats:
        return self._sheet.held_at(self._sway.move(self._rest, time_s), lighting)


class CutOutPrint:
    """A print with its pupil cut out, worn over a living eye. `hole` is in resting pupils."""

    def __init__(self, identity: int, behind: LiveEye, hole: float, printer: Printer) -> None:
        self._behind, self._hole = behind, min(hole * behind.rest.dilation, 0.9)
        printed = replace(_PORTRAIT, dilation=min(self._hole, behind.rest.dilation), glints=())
        self._sheet = _Sheet(identity, printed, printer)

    def view(self, time_s: float, lighting: Lighting) -> Floats:
        pose = self._behind.pose(time_s, lighting)
        x, y = pose.centre or (0, 0)
        rows, columns = (
            axis.astype(np.float32) for axis in np.ogrid[: FRAME_SHAPE[0], : FRAME_SHAPE[1]]
        )
        hole = np.clip(self._hole * pose.iris_px / 2 - np.hypot(columns - x, rows - y) + 0.5, 0, 1)
        paper = self._sheet.held_at(pose, lighting)
        return np.asarray(paper + (self._behind.view(time_s, lighting) - paper) * hole, np.float32)


class Recording:
    """A flawless screen that plays a member's real visit, with that visit's order of lights."""

    def __init__(self, identity: int, rng: np.random.Generator, fps: float) -> None:
        self._eye, self._fps = LiveEye(identity, rng), fps
        self._lefts = rng.integers(0, 2, int(_LONGEST_VISIT_S * fps)).tolist()
        self._pulses = tuple((on_s, on_s + 0.6) for on_s in (0.3, 2.0, 3.7))

    def view(self, time_s: float, lighting: Lighting) -> Floats:
        left = self._lefts[int(time_s * self._fps) % len(self._lefts)]
        return self._eye.view(time_s, Lighting(left, 1 - left, pulses=self._pulses))


@dataclass(frozen=True)
class Swap:
    """One subject, replaced by another in mid-visit."""

    first: Subject
    second: Subject
    at_s: float

    def view(self, time_s: float, lighting: Lighting) -> Floats:
        return (self.first if time_s < self.at_s else self.second).view(time_s, lighting)
