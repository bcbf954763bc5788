"""The Shadow Score's arithmetic."""

from typing import Literal

from .state import Counts

Level = Literal["perfect", "minor", "moderate", "significant", "critical"]
_UP_TO: tuple[tuple[int, Level], ...] = ((0, "perfect"), (15, "minor"), (30, "moderate"), (50, "significant"))


def shown(counts: Counts) -> float:
    return round(100 * counts.failed / counts.tests, 1) if counts.tests else 0.0


def level(counts: Counts) -> Level:
    """From the exact ratio: one failure in 10,000 shows as 0.0, and is not perfect."""
    return next((name for limit, name in _UP_TO if 100 * counts.failed <= limit * counts.tests), "critical")


def exceeds(counts: Counts, threshold: float) -> bool:
    return shown(counts) > threshold if threshold else counts.failed > 0


def velocity(initial: float, final: float, cycles: int) -> float:
    return round((initial - final) / cycles, 2) if cycles else 0.0
