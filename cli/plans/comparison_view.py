"""A comparison in words, and as rows for a spreadsheet."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, fields

from ...formats.figures import counted, points
from ...projections.plans.cohorts import phrases
from ...projections.plans.cohorts.comparison import (
    NO_PAIRS,
    Compared,
    Comparison,
    CostDifference,
    Draws,
    Interval,
)
from ...projections.plans.cohorts.rates import Rate
from ...projections.plans.records import COSTS
from .. import terminal
from ..output import flat
from .cohort_view import spelled_rate, title_of

_WHOLE = (
    *(
        "verdict",
        "direction",
        "causal",
        "cohort",
        "margin",
        "margin_registered",
        "narrowed",
        "plans",
        "pairs",
    ),
    *("difference", "only_selection", "only_baseline", "e_value", "amended", "repeats"),
)
_PARTS: dict[str, type[Interval | Rate | Draws | CostDifference]] = {
    "interval": Interval,
    **dict.fromkeys(("selection", "baseline"), Rate),
    **dict.fromkeys(("trial_selection", "trial_baseline"), Draws),
    **{f"costs_{name}": CostDifference for name in COSTS},
}


def show_comparison(comparison: Comparison) -> None:
    groups = comparison.groups
    if said := phrases.terms(comparison):
        terminal.say(said, "dim")
    if len(groups) > 1:
        _show_table(groups)
    elif groups:
        _show_one(groups[0])
    else:
        terminal.say(NO_PAIRS, "warn")
        terminal.say(phrases.WHAT_TO_RECORD, "dim")
    for note in dict.fromkeys(note for group in groups for note in phrases.notes(group)):
        terminal.say(note, "dim")
    if comparison.other_classes:
        left_out = counted(comparison.other_classes, "plan")
        terminal.say(
            f"Left out: {left_out} of other evidence classes, which --evidence all shows apart.", "dim"
        )


def as_rows(comparison: Comparison, by: Sequence[str]) -> tuple[list[str], list[list[object]]]:
    """The heads and the rows of a flat table."""
    parts = (f"{name}_{field.name}" for name, kind in _PARTS.items() for field in fields(kind))
    heads, whole = ["policy", "version", "evidence", *by, *_WHOLE, *parts], asdict(comparison)
    cells = ({**whole, **flat(group), **group["by"]} for group in whole["groups"])
    return heads, [list(map(row.get, heads)) for row in cells]


def _show_one(group: Compared) -> None:
    terminal.say(title_of(group), "title")
    terminal.labelled(f"{group.verdict}:", group.detail, phrases.tone(group), indent=2)
    terminal.fields(_figures(group))
    terminal.say()


def _figures(group: Compared) -> Iterator[tuple[str, str]]:
    if group.trial is None:
        yield "pairs", f"{group.pairs:,} of {counted(group.plans, 'plan')}"
        if not group.pairs:
            return
    yield "selection", spelled_rate(group.selection)
    yield "baseline", spelled_rate(group.baseline)
    yield from phrases.figures(group)


def _show_table(groups: Sequence[Compared]) -> None:
    """A row for each group, and then a table for each cost that was measured."""
    classes = ["evidence"] * any(group.evidence != "pre_outcome" for group in groups)
    named = ("policy", *groups[0].by, *classes)

    def names(group: Compared) -> list[object]:
        return [f"{group.policy} {group.version}", *group.by.values(), *[group.evidence] * len(classes)]

    heads = (*named, "of", "verdict", "selection", "baseline", "points", "one look", "every look")
    terminal.table(heads, ([*names(group), *_success(group)] for group in groups))
    for name in (name for name in COSTS if any(name in group.costs for group in groups)):
        terminal.say()
        terminal.say(f"Mean {phrases.cost_name(name)}", "title")
        costs = ((one, one.costs[name]) for one in groups if name in one.costs)
        rows = ([*names(one), phrases.measured(one, cost), *phrases.cost(name, cost)] for one, cost in costs)
        terminal.table((*named, "measured in", "selection", "baseline", "difference", "one look"), rows)
    terminal.say()
    for group in groups:
        if group.trial or group.amended or group.repeats:
            named_as = ", ".join(map(terminal.plain, (*names(group), _size(group))))
            amended = f" Amended: {group.amended:,}." * bool(group.amended)
            repeats = f" Left out, as the work has an earlier pair: {group.repeats:,}." * bool(group.repeats)
            terminal.say(f"{named_as}: {group.detail}{amended}{repeats}")


def _size(group: Compared) -> str:
    if group.trial:
        return counted(group.plans, "draw")
    unpaired = f" in {counted(group.plans, 'plan')}" if group.plans > group.pairs else ""
    return counted(group.pairs, "pair") + unpaired


def _success(group: Compared) -> Iterator[str | None]:
    yield _size(group)
    yield phrases.verdict(group)
    yield from (f"{rate.rate:.1%}" if rate.of else None for rate in (group.selection, group.baseline))
    yield None if group.difference is None else points(group.difference)
    yield from phrases.intervals(group.interval) if group.interval else (None, None)
