"""Which of a person's frames to enrol, and which eye each shows."""

from collections.abc import Sequence
from dataclasses import dataclass

from irisdoor.errors import RefusedError
from irisdoor.iris.matcher import same_eye
from irisdoor.iris.pipeline import Eye

FRAMES_AN_EYE = 5  # more add little to a merged template, and each is stored

# A frame that agrees with no other is enrolled as an eye of its own only when it is this good.
_TRUSTED_ALONE = 0.2
_WORTH_KEEPING = 0.05


@dataclass(frozen=True)
class Selection:
    """Positions in the eyes that were offered."""

    groups: list[list[int]]  # the best frames of each eye, best first
    skipped: dict[int, str]  # why each other frame was left out


def select(eyes: Sequence[Eye]) -> Selection:
    """Sort frames into at most two eyes and keep the best of each."""
    skipped: dict[int, str] = {}
    groups: list[list[int]] = []
    for position in sorted(range(len(eyes)), key=lambda p: -eyes[p].quality.score):
        eye = eyes[position]
        if eye.quality.score < _WORTH_KEEPING:
            skipped[position] = _poor(eye)
            continue
        linked = [
            g for g in groups if any(same_eye(eye.template, eyes[p].template) for p in g[:20])
        ]
        groups = [g for g in groups if g not in linked] + [
            [p for g in linked for p in g] + [position]
        ]
    for group in groups:
        group.sort(key=lambda p: -eyes[p].quality.score)
    groups.sort(key=lambda group: (-len(group), -eyes[group[0]].quality.score))

    sure = [g for g in groups if len(g) > 1 or eyes[g[0]].quality.score >= _TRUSTED_ALONE]
    if len(sure) > 2 and (len(sure[2]) > 1 or len(sure[1]) == 1):
        raise RefusedError(f"These images show {len(sure)} different eyes, and a person has two.")
    kept = [group[:FRAMES_AN_EYE] for group in sure[:2]]
    for group in groups:
        if group in sure[:2]:
            skipped |= dict.fromkeys(group[FRAMES_AN_EYE:], "better pictures of this eye were kept")
        else:
            skipped[group[0]] = (
                "matches none of the other pictures" if group in sure else _poor(eyes[group[0]])
            )
    return Selection(kept, skipped)


def _poor(eye: Eye) -> str:
    return f"too poor to enrol ({eye.quality.advice or 'take it again'})"
