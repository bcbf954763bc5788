"""A proportion with its denominator and two 95% intervals.

The Wilson score interval holds for one look at the data. The other holds at every look at once, so it
may be watched as outcomes come in (Robbins 1970; Howard, Ramdas, McAuliffe and Sekhon 2021).
"""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache

Z = 1.959963984540054  # the normal distribution's 97.5th percentile
CONVINCING = math.log(20)
"""By Ville's inequality, the evidence against the true rate ever reaches 20 in at most 1 cohort of 20."""


@dataclass(frozen=True, slots=True)
class Rate:
    """`low` and `high` are Wilson's. All but the counts are None where `of` is 0."""

    count: int
    of: int
    rate: float | None
    low: float | None
    high: float | None
    anytime_low: float | None = None
    anytime_high: float | None = None


@lru_cache(maxsize=4096)
def rate(count: int, of: int) -> Rate:
    return Rate(count, of, count / of, *_intervals(count, of)) if of else Rate(count, of, None, None, None)


def _intervals(count: float, of: int) -> tuple[float, float, float, float]:
    centre = (count + Z**2 / 2) / (of + Z**2)
    half = Z * math.sqrt(count * (of - count) / of + Z**2 / 4) / (of + Z**2)
    # At the ends the bound is exactly 0 or 1, which rounding would miss.
    low, high = centre - half if count else 0.0, centre + half if count < of else 1.0
    lowest, highest = (
        edge(count / of, end, lambda share: log_evidence(count, of, share) >= CONVINCING) for end in (0, 1)
    )
    return low, high, lowest, highest


def of_answers(answers: Sequence[bool | None]) -> Rate:
    """True is counted, False is in the denominator alone, and None is left out."""
    return rate(answers.count(True), len(answers) - answers.count(None))


def of_clusters(clusters: Collection[Sequence[bool]]) -> Rate:
    """Every answer is counted. But those of one cluster may be copies, so the intervals take only their mean.

    A mean varies no more than one answer does, so they still hold. They are stretched to reach the rate.
    """
    count, of = sum(map(sum, clusters)), sum(map(len, clusters))
    if of == len(clusters):
        return rate(count, of)
    ends = _intervals(math.fsum(sum(one) / len(one) for one in clusters), len(clusters))
    low, high, lowest, highest = (
        pick(end, count / of) for pick, end in zip((min, max) * 2, ends, strict=True)
    )
    return Rate(count, of, count / of, low, high, lowest, highest)


def log_evidence(count: float, of: int, against: float) -> float:
    """The logarithm of E(p) = 1 / ((n + 1) C(n, s) p^s (1 - p)^(n - s))."""
    mixed = math.lgamma(count + 1) + math.lgamma(of - count + 1) - math.lgamma(of + 2)
    return mixed - _log_power(against, count) - _log_power(1 - against, of - count)


def edge(inside: float, outside: float, is_out: Callable[[float], bool]) -> float:
    """Bisects between a value that is not ruled out and an end of the scale, neither of which is tried."""
    while abs(inside - outside) > 1e-10:
        middle = (inside + outside) / 2
        inside, outside = (inside, middle) if is_out(middle) else (middle, outside)
    return float(outside)


def _log_power(base: float, exponent: float) -> float:
    if base <= 0:
        return -math.inf if exponent else 0.0
    return exponent * math.log(base)
