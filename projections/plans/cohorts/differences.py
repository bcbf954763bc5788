"""How much better the selection did than the baseline, with 95% intervals.

Each kind of sample gives its evidence against any supposed difference in success. Against the true one,
that evidence ever reaches 20 in at most 1 cohort of 20 (Ville's inequality). So the differences with less
form an interval that holds at every look. Evidence depends on the counts alone, and not on their order.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from .rates import CONVINCING, Z, edge, log_evidence, rate

_NEGLIGIBLE = 1e-15
_STUDENT = (12.706205, 4.302653, 3.182446, 2.776445, 2.570582)
"""The 97.5th percentile of Student's t, for 1 to 5 degrees of freedom."""


class Pairs(NamedTuple):
    """Subjects on which both ran: only the selection succeeded, only the baseline, or they did alike."""

    won: int
    lost: int
    tied: int

    @property
    def difference(self) -> float | None:
        return (self.won - self.lost) / sum(self) if any(self) else None

    def log_evidence(self, against: float) -> float:
        """The wealth of Cover's universal portfolio (Cover 1991; Orabona and Jun 2024).

        It comes to this. Toss a coin for each tie, so that a pair is won with the chance (1 + against) / 2.
        Then take the mean, over all tosses, of the evidence against that rate.
        """
        won, lost, share = self.won, self.lost, (1 + against) / 2
        tied = self.tied if against else 0  # against no difference, the ties cancel out
        odds = (1 - share) / share

        def step(heads: int) -> float:
            """From the term for this many heads to the next. It only falls, so the terms have one peak."""
            return odds * (tied - heads) * (won + heads + 1) / ((heads + 1) * (lost + tied - heads))

        peak, total = bisect_left(range(tied), True, key=lambda heads: step(heads) < 1), 1.0
        for factors in (map(step, range(peak, tied)), (1 / step(heads) for heads in reversed(range(peak)))):
            term = 1.0
            for factor in factors:
                total += (term := term * factor)
                if term < _NEGLIGIBLE:
                    break
        ways = math.lgamma(tied + 1) - math.lgamma(peak + 1) - math.lgamma(tied - peak + 1)
        at_peak = ways - tied * math.log(2) + log_evidence(won + peak, won + lost + tied, share)
        return at_peak + math.log(total)

    def once(self, side: int) -> float:
        """An end of Tango's score interval (1998), for one look."""
        won, lost, size = self.won, self.lost, sum(self)

        def is_out(difference: float) -> bool:
            linear = (2 * size - won + lost) * difference - won - lost
            root = math.sqrt(max(0.0, linear**2 + 8 * size * lost * difference * (1 - difference)))
            variance = size * ((root - linear) / (2 * size) + difference * (1 - difference))
            return (won - lost - size * difference) ** 2 > Z**2 * variance

        return edge(self.difference or 0.0, side, is_out)


class Arms(NamedTuple):
    """Subjects on which one ran: the selection's successes and tries, and then the baseline's."""

    ours: int
    our_tries: int
    theirs: int
    their_tries: int

    @property
    def difference(self) -> float | None:
        if not (self.our_tries and self.their_tries):
            return None
        return self.ours / self.our_tries - self.theirs / self.their_tries

    def log_evidence(self, against: float) -> float:
        """Robbins' mixture (1970) for both rates at once, at the likeliest two that are this far apart."""
        ours, our_tries, theirs, their_tries = self

        def is_past_the_likeliest(base: float) -> bool:
            own = base + against
            slope = (ours - our_tries * own) * base * (1 - base)
            return slope + (theirs - their_tries * base) * own * (1 - own) < 0

        if against:
            base = edge(max(0.0, -against), min(1.0, 1 - against), is_past_the_likeliest)
        else:
            base = (ours + theirs) / (our_tries + their_tries)
        return log_evidence(ours, our_tries, base + against) + log_evidence(theirs, their_tries, base)

    def once(self, side: int) -> float:
        """An end of Newcombe's hybrid score interval (1998), for one look."""
        ours, theirs = rate(self.ours, self.our_tries), rate(self.theirs, self.their_tries)
        ends = (ours.high, theirs.low) if side > 0 else (ours.low, theirs.high)
        reach = ((end or 0.0) - (one.rate or 0.0) for end, one in zip(ends, (ours, theirs), strict=True))
        return (self.difference or 0.0) + side * math.hypot(*reach)


Sample = Pairs | Arms


def is_beyond(sample: Sample, limit: float, side: int) -> bool:
    """Whether the interval that holds at every look lies above `limit`, or with the `side` -1 below it."""
    seen = sample.difference
    return seen is not None and side * (seen - limit) > 0 and sample.log_evidence(limit) >= CONVINCING


def anytime(sample: Sample, side: int) -> float:
    """The lower end of that interval, or with the `side` 1 its upper end."""
    return edge(sample.difference or 0.0, side, lambda limit: sample.log_evidence(limit) >= CONVINCING)


def paired_reach(ours: Sequence[float], theirs: Sequence[float]) -> float | None:
    """Half of Student's interval for the mean difference of pairs. None with fewer than two."""
    differences = [one - other for one, other in zip(ours, theirs, strict=True)]
    if len(differences) < 2:
        return None
    return _student(len(differences) - 1) * math.sqrt(_variance_of_mean(differences))


def unpaired_reach(ours: Sequence[float], theirs: Sequence[float]) -> float | None:
    """Half of Welch's interval (1947) for the difference of two means. None unless each has two values."""
    if min(len(ours), len(theirs)) < 2:
        return None
    parts = [(_variance_of_mean(values), len(values) - 1) for values in (ours, theirs)]
    if not (variance := sum(part for part, _ in parts)):
        return 0.0
    return _student(1 / sum((part / variance) ** 2 / free for part, free in parts)) * math.sqrt(variance)


def _variance_of_mean(values: Sequence[float]) -> float:
    mean, size = fmean(values), len(values)
    return math.fsum((value - mean) ** 2 for value in values) / (size * (size - 1))


def _student(freedom: float) -> float:
    """Few degrees of freedom are rounded down. More take Fisher's series (Abramowitz and Stegun 26.7.5)."""
    if freedom < len(_STUDENT) + 1:
        return _STUDENT[max(1, int(freedom)) - 1]
    series = (
        (Z**3 + Z) / 4,
        (5 * Z**5 + 16 * Z**3 + 3 * Z) / 96,
        (3 * Z**7 + 19 * Z**5 + 17 * Z**3 - 15 * Z) / 384,
        (79 * Z**9 + 776 * Z**7 + 1482 * Z**5 - 1920 * Z**3 - 945 * Z) / 92160,
    )
    return Z + sum(term / freedom**power for power, term in enumerate(series, 1))
