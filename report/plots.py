"""Which figures the page draws, and where each mark goes. `charts.html` lays them out as boxes and text."""

from collections.abc import Sequence
from typing import NamedTuple

from ..formats.figures import counted, percent
from ..projections.plans.cohorts.comparison import Compared
from ..projections.plans.cohorts.rates import Rate
from .cohorts import Cohorts, LinkedRate
from .index import link
from .sections import MOST_CHARTED, MOST_ROUNDS, Breakdown, Bucket, Sections

_LEVELS = ("perfect", "minor", "moderate", "significant", "critical")
_SCALES = (5, 10, 20, 40, 60, 80, 100)


class Mark(NamedTuple):
    """A dot on a band, in percent. `origin` is a second dot, where the value began."""

    label: str
    said: str
    link: str
    value: float
    low: float
    high: float
    origin: float | None = None


class Dots(NamedTuple):
    """`end` is where the scale ends, and `left_out` counts the groups that there was no room for."""

    marks: Sequence[Mark]
    end: int
    left_out: int


class Gap(NamedTuple):
    """A difference in points, with the interval that holds at every look, on a scale from -`end` to `end`."""

    value: float
    low: float
    high: float
    margin: float | None
    end: int


class Columns(NamedTuple):
    """For each label, a count of runs from each series, with its link."""

    groups: dict[str, list[tuple[int, str | None]]]
    tallest: int


def draw(sections: Sections, cohorts: Cohorts) -> dict[str, Dots | Columns | None]:
    """A chart with nothing to show is None."""
    rounds = [*map(str, range(1, MOST_ROUNDS)), f"{MOST_ROUNDS}+"]
    return {
        "overclaimed": _shares(sections.worst("family", "overclaimed"), "overclaimed"),
        "rounds": _columns(rounds, sections.rounds),
        "levels": _columns(_LEVELS, sections.first_levels, sections.final_levels),
        "hardening": _hardening(sections.by["family"]),
        "cohort": traced(cohorts.featured.rates if cohorts.featured else {}),
        "sizes": traced(cohorts.by_size),
        "calibration": traced(cohorts.calibration),
        "held": _shares(sections.worst("model", "held", is_good=True), "held"),
        "missed": _shares(sections.worst("evaluator", "missed"), "missed"),
        "by_score": _shares(sections.by["score"], "escaped_defect"),
        "by_loop": _shares(sections.by["loop"], "escaped_defect"),
    }


def _shares(breakdown: Breakdown, measure: str) -> Dots | None:
    rates = ((row, getattr(row.figures, measure)) for row in breakdown.rows)
    marks = [_share(row.name, rate, row.link(measure)) for row, rate in rates if rate.of]
    return _dots(marks, breakdown.left_out)


def traced(rates: dict[str, LinkedRate]) -> Dots | None:
    marks = [_share(name, one.rate, one.counted) for name, one in rates.items() if one.rate.of]
    return Dots(marks, _end(marks), 0) if marks else None


def gap(group: Compared, margin: float | None) -> Gap:
    ends = (group.interval.anytime_low, group.interval.anytime_high) if group.interval else (-1, 1)
    value, low, high = (100 * share for share in (group.difference or 0, *ends))
    widest = max(-low, high, 110 * (margin or 0))
    return Gap(
        value, low, high, margin and 100 * margin, next((end for end in _SCALES if end >= widest), 100)
    )


def _share(label: str, rate: Rate, address: str) -> Mark:
    value, low, high = (100 * (share or 0) for share in (rate.rate, rate.low, rate.high))
    return Mark(label, f"{percent(rate.rate)} · {rate.count:,} of {rate.of:,}", address, value, low, high)


def _hardening(breakdown: Breakdown) -> Dots | None:
    marks = []
    for row in breakdown.rows:
        first, final = row.figures.first_score.mean, row.figures.final_score.mean
        if first is not None and final is not None:
            said = f"{first:.1f}% → {final:.1f}% · {counted(row.figures.final_score.of, 'run')}"
            low, high = sorted((first, final))
            marks.append(Mark(row.name, said, row.link("of:perfect"), final, low, high, first))
    return _dots(marks, breakdown.left_out)


def _dots(marks: Sequence[Mark], left_out: int) -> Dots | None:
    shown = marks[:MOST_CHARTED]
    return Dots(shown, _end(shown), left_out + len(marks) - len(shown)) if shown else None


def _end(marks: Sequence[Mark]) -> int:
    highest = max(mark.high for mark in marks)
    return next((end for end in _SCALES if end >= highest), 100)


def _columns(names: Sequence[str], *series: dict[str, Bucket]) -> Columns | None:
    if not series[-1]:
        return None
    groups: dict[str, list[tuple[int, str | None]]] = {
        name: [(one[name].share.count, link(one[name].tag)) if name in one else (0, None) for one in series]
        for name in names
    }
    return Columns(groups, max(count for counts in groups.values() for count, _ in counts))
