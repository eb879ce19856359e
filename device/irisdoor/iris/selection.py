"""Which of a person's frames to enrol, and which eye each shows."""

from collections.abc import Sequence
from dataclasses import dataclass

from irisdoor.errors import RefusedError
from irisdoor.iris.matcher import same_eye
from irisdoor.iris.pipeline import Eye

FRAMES_AN_EYE = 5  # more add little to a merged template, and each is stored

# Quality scores. A frame that agrees with no other must be better to stand for an eye by itself.
_WORTH_KEEPING = 0.05
_TRUSTED_ALONE = 0.15


@dataclass(frozen=True)
class Selection:
    """Positions in the eyes that were offered. Good frames that were not needed are in neither."""

    groups: list[list[int]]  # the best frames of each eye, best first
    skipped: dict[int, str]  # what is wrong with each frame that cannot be used


def select(eyes: Sequence[Eye]) -> Selection:
    """Sort frames into at most two eyes and keep the best of each."""
    ranked = sorted(range(len(eyes)), key=lambda position: -eyes[position].quality.score)
    piles = _sort_by_eye(eyes, [p for p in ranked if eyes[p].quality.score >= _WORTH_KEEPING])
    sure = [
        pile for pile in piles if len(pile) > 1 or eyes[pile[0]].quality.score >= _TRUSTED_ALONE
    ]
    # Among more than two, a frame that matches no other is a stray.
    kept = [pile for pile in sure if len(pile) > 1] if len(sure) > 2 else sure
    if len(kept) > 2 or (sure and not kept):
        raise RefusedError(f"These images show {len(sure)} different eyes, and a person has two.")

    skipped = {
        p: f"too poor to enrol ({eyes[p].quality.advice or 'take it again'})" for p in ranked
    }
    skipped |= {pile[0]: "matches none of the other pictures" for pile in sure}
    usable = {position for pile in kept for position in pile}
    return Selection(
        [pile[:FRAMES_AN_EYE] for pile in kept],
        {position: why for position, why in skipped.items() if position not in usable},
    )


def _sort_by_eye(eyes: Sequence[Eye], ranked: Sequence[int]) -> list[list[int]]:
    """Piles of one eye each, largest first. A frame joins those that it matches.

    Two piles become one only through a frame that matches half of the best frames of each, so a
    single stray match never mixes two eyes.
    """
    piles: list[list[int]] = []
    for position in ranked:
        template = eyes[position].template
        joined, apart = [position], []
        for pile in piles:
            matches = [same_eye(template, eyes[p].template) for p in pile[:FRAMES_AN_EYE]]
            if 2 * sum(matches) >= len(matches):
                joined += pile
            else:
                apart.append(pile)
        piles = [*apart, sorted(joined, key=lambda p: -eyes[p].quality.score)]
    return sorted(piles, key=lambda pile: (-len(pile), -eyes[pile[0]].quality.score))
