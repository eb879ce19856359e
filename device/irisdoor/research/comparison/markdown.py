"""Tables, and the wording of whether a claim held."""

from collections.abc import Callable, Iterable, Sequence

from irisdoor.research.comparison.trials import Both, Score
from irisdoor.research.metrics import Estimate
from irisdoor.research.summary import percent

CLAIM_HEADER = ("Claim", "Paper", "Ours, door's segmentation", "Ours, paper's segmentation")


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def with_interval(rate: Estimate | None) -> str:
    if rate is None:
        return "-"
    return f"{percent(rate.value)} ({100 * rate.low:.1f} to {100 * rate.high:.1f})"


def slashed(both: Both, cell: Callable[[Score], str]) -> str:
    return " / ".join(map(cell, both))


def rank1(both: Both) -> str:
    return slashed(both, lambda score: percent(score.rank1))


def eer(both: Both) -> str:
    return slashed(both, lambda score: percent(score.eer))


def d_prime(both: Both) -> str:
    return slashed(both, lambda score: f"{score.d_prime:.2f}")


def judged(figure: str, reached: bool) -> str:
    return f"{figure}: {'reproduced' if reached else '**not reproduced**'}"


def at_least(claim: str, paper: float, ours: Iterable[float], form: str = ".2%") -> list[str]:
    return [claim, f"{paper:{form}}", *(judged(f"{each:{form}}", each >= paper) for each in ours)]


def at_most(claim: str, paper: float, ours: Iterable[float], form: str = ".2%") -> list[str]:
    return [claim, f"{paper:{form}}", *(judged(f"{each:{form}}", each <= paper) for each in ours)]
