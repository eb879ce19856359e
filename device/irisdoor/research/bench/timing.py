"""A benchmark's rows, and the stopwatch."""

import statistics
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

Item = TypeVar("Item")


class Row(NamedTuple):
    """One measurement. A target is a ceiling, except in the unit "x", where it is a floor."""

    name: str
    value: float
    unit: str
    target: float | None = None

    @property
    def met(self) -> bool | None:
        if self.target is None:
            return None
        return (
            self.value >= self.target
            if self.unit in ("x", "% found")
            else self.value <= self.target
        )


def median_ms(work: Callable[[Item], object], items: Sequence[Item], least: int = 30) -> float:
    """The median wall time of one call, warm, over at least `least` calls."""
    work(items[0])
    times = []
    for number in range(max(least, len(items))):
        start = time.perf_counter()
        work(items[number % len(items)])
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)
