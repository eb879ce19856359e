"""Work spread over the cores, with a progress bar."""

from collections.abc import Callable, Iterable, Sequence
from importlib.util import find_spec
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# Under this many items, starting processes and loading kernels in each costs more than it saves.
_WORTH_PROCESSES = 500


def spread(
    work: Callable[[Item], Outcome],
    items: Sequence[Item],
    label: str,
    jobs: int | None,
    *,
    threads: bool = False,
) -> list[Outcome]:
    """`work` of each item, in order, on `jobs` cores: all for None, one without joblib."""
    outcomes: Iterable[Outcome] = map(work, items)
    if jobs != 1 and (threads or len(items) >= _WORTH_PROCESSES) and find_spec("joblib"):
        from joblib import Parallel, delayed

        pool = Parallel(jobs or -1, prefer="threads" if threads else None, return_as="generator")
        outcomes = pool(delayed(work)(item) for item in items)
    return list(tqdm(outcomes, label, len(items), leave=False, disable=None))
