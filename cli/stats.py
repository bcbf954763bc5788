"""`stats`: the report's figures, in the terminal."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, NamedTuple

import click

from ..formats.figures import counted, dollars, mean, percent
from ..formats.inert import clipped
from ..projections.plans.cohorts.rates import Rate
from ..projections.stats.figures import Figures, Mean, Spend, Stats
from . import output, terminal
from .filters import pairs, run_filters
from .ledgers import open_ledger
from .options import as_of_option, listing_options


class _Table(NamedTuple):
    title: str
    columns: dict[str, str]
    note: str


_TABLES = (
    _Table(
        "Loops",
        {"completed": "completed", "blocked": "blocked", "overclaimed": "overclaimed", "rounds": "rounds"},
        "Overclaimed: a completion was refused. Rounds: the mean of complete loops.",
    ),
    _Table(
        "Shadow scores",
        {"first_score": "first", "final_score": "final", "perfect": "ended at 0%", "advisory": "advisory"},
        "First and final are means. Advisory scores enter only their own column.",
    ),
    _Table(
        "Outcomes",
        {"held": "complete held", "succeeded": "succeeded", "escaped_defect": "escaped defect"},
        "Of the runs whose outcome tells. Held: a complete loop neither failed nor let a defect out.",
    ),
    _Table(
        "Tokens of a complete loop",
        {"input_tokens": "input tokens", "output_tokens": "output tokens"},
        "Means of the complete loops in which every output and evaluation measured it.",
    ),
)
_EVALUATORS = _Table(
    "Evaluators",
    {"missed": "missed", "false_alarms": "false alarms"},
    "Missed: it approved, and a sealed test or a later outcome showed a defect. It is of the approvals "
    "that were put to such a test. Blocked work seldom gets an outcome, so false alarms are mostly unseen.",
)
_LATER = ("anytime_", "held", "missed", "false_alarms", "tokens", "cost_usd", "partly_measured", "spend_")
"""These columns of the CSV go last, so that the first ones keep their places."""


@click.command()
@click.option(
    "--by",
    default="family",
    metavar="FIELD",
    help="family (the default), model, evaluator, month, label, label:NAME, loop or score.",
)
@click.option("--then-by", metavar="FIELD", help="Split each group again.")
@click.option(
    "--alias",
    "aliases",
    multiple=True,
    callback=pairs,
    metavar="PATTERN=NAME",
    help="Count the models that match, such as *gpt-5*, as one. Repeatable.",
)
@run_filters
@as_of_option
@listing_options
def stats(form: str | None, **request: Any) -> None:
    """Compare models, evaluators, labels or months.

    It shows loops, shadow scores, outcomes and costs for each group of runs. --by loop and --by score group
    runs by what they claimed, to set that against what happened.
    """
    found = open_ledger().stats(**request)
    if form == "json":
        output.print_json(found)
    elif form == "csv":
        columns = sorted(_flat(found.total), key=lambda name: any(part in name for part in _LATER))
        rows = ([*_names(found, group), *map(_flat(group).get, columns)] for group in found.groups)
        output.print_csv([*_fields(found), *columns], rows)
    elif not found.total.runs and any(request[name] for name in ("since", "until", "labels", "status")):
        terminal.say("No run matches these filters.")
    else:
        _show(found)


def _flat(figures: Figures) -> dict[str, Any]:
    cells = output.flat(asdict(figures))
    return {name: cell for name, cell in cells.items() if name not in ("group", "subgroup")}


def _fields(found: Stats) -> list[str]:
    return [found.by, found.then_by] if found.then_by else [found.by]


def _names(found: Stats, group: Figures) -> list[str | None]:
    return [group.group, group.subgroup] if found.then_by else [group.group]


def _show(found: Stats) -> None:
    fields, total = _fields(found), found.total
    terminal.say(f"{counted(total.runs, 'run')}, by {' and '.join(fields)}")
    named = [
        (["(none)" if name is None else clipped(name, 60) for name in _names(found, one)], one)
        for one in found.groups
    ]
    named.append((["(all)", ""][: len(fields)], total))
    tables, lacking = list(_TABLES), "loop, shadow score or known outcome"
    if "evaluator" in fields:
        tables, lacking = [_EVALUATORS], "approval with a sealed test or an outcome"
    elif total.spend.is_known:
        _show_spend(fields, [(names, one.spend) for names, one in named if one.spend.is_known], total.spend)
        lacking = ""
    if not (tables := [table for table in tables if _has_any(total, table)]) and lacking:
        terminal.say(f"There is no {lacking} to compare yet.")
    for table in tables:
        rows = (
            (*names, *(_cell(column, getattr(group, column)) for column in table.columns))
            for names, group in named
            if _has_any(group, table)
        )
        terminal.say()
        terminal.say(table.title, "title")
        terminal.table((*fields, *table.columns.values()), rows, indent=2)
        terminal.say(table.note, "dim", indent=2)
    if tables:
        terminal.say()
        terminal.say(" ".join(_notes(total)), "dim")


def _show_spend(fields: list[str], named: list[tuple[list[str], Spend]], total: Spend) -> None:
    def cell(cost: float | None, count: int) -> str | None:
        return None if cost is None else f"{dollars(cost)} ({count:,})"

    rest = ["unmeasured"] if total.unmeasured else []
    rows = (
        (
            *names,
            cell(one.per_completion_usd, one.completions),
            cell(one.per_success_usd, one.successes),
            cell(one.per_run_usd, one.measured),
            dollars(one.total_usd or 0),
            *([cell(one.unmeasured_usd, one.unmeasured) if one.unmeasured else None] * len(rest)),
        )
        for names, one in named
    )
    terminal.say()
    terminal.say("Spend, failures included", "title")
    terminal.table((*fields, "a completion", "a success", "a run", "in all", *rest), rows, indent=2)
    notes = ["All that the measured runs cost, divided by the number in brackets."]
    if total.without_outcome and total.successes:
        notes.append(f"Completions with no outcome, which count as no success: {total.without_outcome:,}.")
    if total.unmeasured:
        notes.append(
            'Unmeasured loops have a step that gave no cost, so what they booked counts only under "in all". '
            "Give 0 for a step that was free, or whose cost is on another event."
        )
    terminal.say(" ".join(notes), "dim", indent=2)


def _notes(total: Figures) -> Iterator[str]:
    yield "In square brackets is the 95% Wilson interval."
    if total.held.of and (unknown := total.completed.count - total.held.of):
        yield f"Complete loops with no outcome, and so in no rate of outcomes: {unknown:,}."
    if total.partly_measured:
        yield f"Complete loops with usage for only some steps, and so in no mean: {total.partly_measured:,}."


def _has_any(group: Figures, table: _Table) -> bool:
    return any(getattr(group, column).of for column in table.columns)


def _cell(name: str, figure: Rate | Mean) -> str | None:
    if not figure.of:
        return None
    if isinstance(figure, Rate):
        interval = f"{percent(figure.low)[:-1]}-{percent(figure.high)}"
        return f"{percent(figure.rate)} ({figure.count}/{figure.of}) [{interval}]"
    return f"{mean(name, figure.mean or 0)} ({figure.of})"
