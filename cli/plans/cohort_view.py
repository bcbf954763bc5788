"""Cohorts in words, and as rows for a spreadsheet."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, astuple, fields
from typing import get_args

from ...formats.figures import amount, duration
from ...projections.plans.cohorts.comparison import Compared
from ...projections.plans.cohorts.members import RATES
from ...projections.plans.cohorts.promotion import Promotion
from ...projections.plans.cohorts.rates import Rate
from ...projections.plans.cohorts.summary import Bounds, Cohort, Group, LeadTime, Quantity
from ...projections.plans.records import COSTS, Timing
from .. import terminal
from ..output import flat
from .view import TONES

_DESCRIPTIVE = "These figures are descriptive: they support no causal claim, and promote nothing."
_INTERVALS = (
    'Intervals are 95% Wilson, for one look. Those "at every look" hold while you watch the data come in.'
)
_CLASSES = {
    "pre_outcome": "recorded before any sign of the outcome",
    "unproven": "not shown to precede the outcome; not N3 evidence",
    "dry_run": "N1 and N2; not N3 evidence",
}
_STATUS_TONES: dict[str, terminal.Tone] = {"met": "good", "unmet": "bad", "short_of_data": "warn"}
_RAN = {
    "selection": "the selection",
    "baseline": "the baseline",
    "other": "another choice",
    "unstated": "not stated",
}
_NAMES = ("policy", "version", "evidence")
_COUNTS = (
    "plans",
    "joined",
    "missing_outcomes",
    "abstained",
    "amendments",
    "improving_amendments",
    "contradicted",
)
_ARMS = ("selection_success", "baseline_success")
_TIMINGS = get_args(Timing)
_PARTS: dict[str, type[Rate | Bounds | Quantity | LeadTime]] = {
    **dict.fromkeys(RATES, Rate),
    "success_bounds": Bounds,
    **dict.fromkeys(("verified_utility", *COSTS), Quantity),
    "lead_time": LeadTime,
}


def show_cohort(cohort: Cohort) -> None:
    if not cohort.groups:
        terminal.say("No plans match. `plan record` or `plan freeze` records one.")
        return
    for group in cohort.groups:
        terminal.say(title_of(group), TONES[group.evidence])
        terminal.fields(_figures(group))
        terminal.say()
    terminal.say(f"{_INTERVALS} {_DESCRIPTIVE}", "dim")


def title_of(group: Group | Compared) -> str:
    split = "".join(f", {_words(name)} {value or 'unknown'}" for name, value in group.by.items())
    return f"{group.policy} {group.version}{split}: {group.evidence} ({_CLASSES[group.evidence]})"


def show_promotion(promotion: Promotion) -> None:
    for policy in promotion.policies:
        name = f"{policy.policy} {policy.version}".strip()  # with no plan yet, the version may be unknown
        terminal.say(f"{name}, pre_outcome plans: {policy.plans}", "title")
        for one in policy.conditions:
            found, status = one.measured, _words(one.status)
            if one.status != "short_of_data":
                status += ", settled" if one.settled else ", for now"
            interval = (
                f" (at every look: {found.anytime_low:.0%} to {found.anytime_high:.0%})" if found.of else ""
            )
            text = f"{_words(one.id)}: {one.detail}{interval}"
            terminal.labelled(status, text, _STATUS_TONES[one.status], indent=2, width=16)
    source = f"those of the cohort {promotion.cohort}" if promotion.cohort else "the defaults"
    settled = (
        "A status is settled once its 95% interval, which holds at every look, is clear of the threshold."
    )
    terminal.say(f"The thresholds are {source}. {settled} {_DESCRIPTIVE}", "dim")


def as_rows(cohort: Cohort, by: Sequence[str]) -> tuple[list[str], list[list[object]]]:
    """The heads and the rows of a flat table. New columns go last, so that the others keep their places."""
    parts = [f"{name}_{field.name}" for name, kind in _PARTS.items() for field in fields(kind)]
    arms = [f"{name}_{field.name}" for name in _ARMS for field in fields(Rate)]
    timings = [f"timings_{timing}" for timing in _TIMINGS]
    measured = sorted(parts + timings, key=lambda head: "anytime" in head)
    heads = [*_NAMES, *by, *_COUNTS, *measured, *arms, "selection_ran", "frozen_late", "brier"]
    return heads, [list(map(_cells(group).get, heads)) for group in cohort.groups]


def _cells(group: Group) -> dict[str, object]:
    whole = asdict(group)
    cells = flat({**whole, **whole["costs"], "timings": dict.fromkeys(_TIMINGS, 0) | group.timings})
    return {**cells, **group.by, "brier": group.forecasts.brier if group.forecasts else None}


def _figures(group: Group) -> Iterator[tuple[str, object]]:
    yield "plans", f"{group.plans} ({group.joined} joined, {group.missing_outcomes} with no outcome)"
    yield "abstained", str(group.abstained)
    yield "timing", ", ".join(f"{count} {timing}" for timing, count in group.timings.items())
    if group.frozen_late and group.evidence != "dry_run":
        yield "frozen late", f"{group.frozen_late}, over a day after their own date"
    yield "disagreement", spelled_rate(group.disagreement)
    sizes = group.disagreement_by_target_size
    for size in sizes if any(size.target_size for size in sizes) else ():
        yield f"  at target size {size.target_size or 'unknown'}", spelled_rate(size.disagreement)
    yield "selection ran", f"in {group.selection_ran} of {group.plans} plans, as far as is recorded"
    yield "selection's success", spelled_rate(group.selection_success)
    yield "baseline's success", spelled_rate(group.baseline_success)
    if forecasts := group.forecasts:
        constant = f"a constant would score {forecasts.base_brier:.3f}"
        yield (
            "Brier score",
            f"{forecasts.brier:.3f} on {forecasts.scored} plans; lower is better, and {constant}",
        )
        for band in forecasts.calibration:
            yield f"  said {band.predicted:.0%}", spelled_rate(band.observed)
    if not group.joined:
        return
    yield "what really ran", ", ".join(f"{_RAN[name]} in {count}" for name, count in group.ran.items())
    yield "  its success", spelled_rate(group.success)
    if group.success.of < group.plans:
        bounds = group.success_bounds
        yield "  over all plans", f"{bounds.low:.1%} to {bounds.high:.1%}, as the missing and unknown go"
    yield "  escaped defect", spelled_rate(group.escaped_defect)
    yield "  high-risk escape", spelled_rate(group.high_risk_escape)
    for name, one in {"verified_utility": group.verified_utility, **group.costs}.items():
        if one.mean is not None:
            yield f"  {_words(name)}", f"mean {amount(one.mean)}, measured for {one.measured} of {one.of}"
    if lead := group.lead_time:
        least, median, most = map(duration, astuple(lead))
        yield "lead time", f"median {median}, from {least} to {most}"
    if group.amendments:
        yield "amendments", f"{group.amendments}, of which {group.improving_amendments} improved a result"
    if group.contradicted:
        yield "contradicted", f"{group.contradicted}, by the first attempt's VerificationResult"


def spelled_rate(rate: Rate) -> str:
    if not rate.of:
        return "no data"
    always = f"at every look {rate.anytime_low:.1%} to {rate.anytime_high:.1%}"
    return f"{rate.rate:.1%} ({rate.count} of {rate.of}; {rate.low:.1%} to {rate.high:.1%}), {always}"


def _words(name: str) -> str:
    return name.replace("_", " ")
