"""Which figures the page draws. A chart with nothing to show is None."""

from markupsafe import Markup

from . import charts
from .cohorts import Cohorts, Traced
from .index import link
from .sections import MOST_ROUNDS, Bucket, Row, Sections

_LEVELS = ("perfect", "minor", "moderate", "significant", "critical")
_MOST_ROWS = 8


def draw(sections: Sections, cohorts: Cohorts) -> dict[str, Markup | None]:
    families = sections.by["family"].rows
    return {
        "overclaimed": _shares("Loops with a refused completion, by family", families, "overclaimed"),
        "rounds": _rounds(sections),
        "levels": _levels(sections),
        "hardening": _hardening(families),
        "cohort": _cohort(
            "Rates of the pre-outcome cohort", cohorts.featured.rates if cohorts.featured else {}
        ),
        "sizes": _cohort("Disagreement, by target size", cohorts.by_size),
        "by_score": _shares("Escaped defects, by shadow score", sections.by["score"].rows, "escaped_defect"),
        "by_loop": _shares("Escaped defects, by loop", sections.by["loop"].rows, "escaped_defect"),
    }


def _shares(title: str, rows: list[Row], measure: str) -> Markup | None:
    shares = [charts.Share(row.name, getattr(row.figures, measure), link(row.tag, measure)) for row in rows]
    measured = [share for share in shares if share.rate.of][:_MOST_ROWS]
    return charts.shares(title, measured) if measured else None


def _cohort(title: str, rates: dict[str, Traced]) -> Markup | None:
    measured = [charts.Share(name, one.rate, one.counted) for name, one in rates.items() if one.rate.of]
    return charts.shares(title, measured[:_MOST_ROWS]) if measured else None


def _rounds(sections: Sections) -> Markup | None:
    if not sections.rounds:
        return None
    names = [*map(str, range(1, MOST_ROUNDS)), f"{MOST_ROUNDS}+"]
    return charts.columns("Complete loops, by rounds", names, {"accent": _columns(sections.rounds, names)})


def _levels(sections: Sections) -> Markup | None:
    if not sections.final_levels:
        return None
    first, final = (_columns(levels, [*_LEVELS]) for levels in (sections.first_levels, sections.final_levels))
    return charts.columns("First and final scores, by level", _LEVELS, {"pale": first, "accent": final})


def _hardening(rows: list[Row]) -> Markup | None:
    shifts = [
        charts.Shift(row.name, first.mean, final.mean, final.of, link(row.tag, "of:perfect"))
        for row in rows
        for first, final in [(row.figures.first_score, row.figures.final_score)]
        if first.mean is not None and final.mean is not None
    ]
    return charts.shifts("Mean first and final score, by family", shifts[:_MOST_ROWS]) if shifts else None


def _columns(buckets: dict[str, Bucket], names: list[str]) -> list[charts.Column]:
    found = (buckets.get(name) for name in names)
    return [charts.Column(one.share.count, link(one.tag)) if one else charts.Column(0, None) for one in found]
