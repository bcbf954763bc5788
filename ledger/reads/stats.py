"""Figures across the protocols, and everything else that the report shows."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from ...projections.loops import status as loops
from ...projections.loops.records import Loop
from ...projections.plans.cohorts import reads as cohorts
from ...projections.plans.cohorts.comparison import Comparison
from ...projections.plans.cohorts.members import Member
from ...projections.plans.cohorts.promotion import Promotion
from ...projections.runs import RUNS
from ...projections.stats import attention, facts, figures, grouping
from ...projections.stats.facts import MeasuredRun
from ...projections.stats.figures import Stats
from ...projections.stats.reads import records_of
from ...projections.stats.selection import chosen
from ..history import StoredHistory
from .stories import Story, story

_STORY_CHARACTERS = 12_000_000
"""Timelines are gathered up to about this size, which is more than a page has room for."""
_MOST_STORIES = 1000
"""A timeline costs ten times a run's figures. A filter brings those of other runs."""
_MOST_REGISTERED = 5


@dataclass(frozen=True, slots=True)
class Assessment:
    """A cohort's comparison and promotion conditions, with the plans that it counts."""

    comparison: Comparison
    promotion: Promotion
    plan_ids: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Survey:
    """The ledger at its entry `size`. `runs` are in the order in which a full page should keep them.

    `stories` has the first of them, and under "" the entries about the whole ledger. `assessments`
    are by the newest of the `registered` cohorts, and last by the default thresholds.
    """

    size: int
    recorded_at: str | None
    runs: tuple[MeasuredRun, ...]
    stories: dict[str, Story]
    stray_refusals: int
    plans: tuple[Member, ...]
    assessments: tuple[Assessment, ...]
    registered: int


def stats(
    history: StoredHistory,
    by: str = "family",
    as_of: str | None = None,
    then_by: str | None = None,
    aliases: dict[str, str] | None = None,
    since: str | None = None,
    until: str | None = None,
    labels: dict[str, str] | None = None,
    status: str | None = None,
) -> Stats:
    """Loops, shadow scores, outcomes and costs for each group of the runs that pass the filters."""
    by, then_by = grouping.field(by), None if then_by is None else grouping.field(then_by)
    history = history.as_of(as_of)
    runs = chosen(history, since, until, labels, status)
    spelled = grouping.speller(aliases or {})
    return figures.stats((facts.of_run(*kept, spelled) for kept in records_of(history, runs)), by, then_by)


def survey(
    history: StoredHistory,
    as_of: str | None = None,
    since: str | None = None,
    until: str | None = None,
    labels: dict[str, str] | None = None,
    status: str | None = None,
) -> Survey:
    """All that the report shows, from one look at the ledger."""
    history = history.as_of(as_of)
    wanted = chosen(history, since, until, labels, status)
    runs, plans = attention.by_priority(_facts(history, wanted)), cohorts.members(history, wanted)
    own = history.get(RUNS, "") if wanted is None else None
    registered = cohorts.registered_names(history)
    # A registered cohort is judged on its own filter, or not at all.
    judged = registered[:_MOST_REGISTERED] if wanted is None else []
    return Survey(
        size=history.size,
        recorded_at=history.entry(history.size).recorded_at if history.size else None,
        runs=tuple(runs),
        stories=_stories(history, [*([""] if own else []), *(run.run for run in runs)]),
        stray_refusals=own.refusals if own else 0,
        plans=tuple(plans),
        assessments=tuple(_assessment(history, plans, name) for name in (*judged, None)),
        registered=len(registered),
    )


def _assessment(history: StoredHistory, plans: list[Member], name: str | None) -> Assessment:
    counted = cohorts.within(history, plans, name)
    judged = tuple(plan.plan_id for plan in counted if plan.evidence == "pre_outcome" or plan.drawn)
    comparison = cohorts.comparison_of(history, counted, name)
    return Assessment(comparison, cohorts.judged(history, counted, name, {}), judged)


def _facts(history: StoredHistory, runs: set[str] | None) -> list[MeasuredRun]:
    spelled = grouping.speller({})
    return [
        facts.of_run(name, records, spelled, *_blemishes(history, name, records.loop))
        for name, records in list(records_of(history, runs))
    ]


def _blemishes(history: StoredHistory, run: str, loop: Loop | None) -> tuple[tuple[str, ...], int]:
    """A complete loop's warnings, and how many of its findings were waived. They take further rows."""
    if loop is None or loop.status != "complete":
        return (), 0
    status = loops.status(history, run) if loop.policy.is_set else None  # only a policy lists who may waive
    warnings = status.warnings if status else loops.warnings_of(history, run, loop)
    waived = sum(finding.fate == "waived" for finding in status.all_findings) if status else 0
    return tuple(warning.code for warning in warnings), waived


def _stories(history: StoredHistory, runs: Iterable[str]) -> dict[str, Story]:
    stories, room = {}, _STORY_CHARACTERS
    for run in islice(runs, _MOST_STORIES):
        stories[run] = story(history, run)
        if (room := room - sum(moment.size for moment in stories[run].moments)) < 0:
            break
    return stories
