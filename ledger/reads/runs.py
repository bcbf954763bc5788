"""Which runs there are, and the verdicts on one."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from ...errors import NotFound, Reason
from ...projections.history import in_batches
from ...projections.log import redactions
from ...projections.loops import status as loops
from ...projections.loops.records import LOOPS, Status
from ...projections.loops.status import LoopStatus
from ...projections.outcomes import status as outcomes
from ...projections.outcomes.status import OutcomeStatus
from ...projections.plans import status as plans
from ...projections.plans.records import PLAN_OUTCOMES
from ...projections.plans.status import PlanStatus
from ...projections.records import Table
from ...projections.runs import RUNS, existing
from ...projections.shadow import status as shadow
from ...projections.shadow.records import SHADOW_SCORES
from ...projections.shadow.status import ShadowStatus
from ..history import StoredHistory
from . import prompts


@dataclass(frozen=True, slots=True)
class RunSummary:
    """A row of the `runs` view, and whether its loop was abandoned."""

    run: str
    events: int
    refusals: int
    first_seq: int
    last_seq: int
    started_at: str
    updated_at: str
    objective: str | None
    loop_status: Status | None
    rounds: int | None
    shadow_score: float | None
    advisory: bool | None
    plans: int
    abandoned: bool = False


@dataclass(frozen=True, slots=True)
class RunStatus:
    """A run's verdicts. `refusals` counts the events that were refused; the log has each."""

    run: str
    loop: LoopStatus | None
    shadow: ShadowStatus | None
    plans: tuple[PlanStatus, ...]
    refusals: int
    outcome: OutcomeStatus | None = None
    usage: dict[str, float | None] | None = None
    notes: tuple[Reason, ...] = ()
    last_seq: int = 0
    """The position of its latest accepted entry, which is the next event's `expected_seq`."""


def size(history: StoredHistory) -> int:
    """The last position."""
    return history.size


def runs(
    history: StoredHistory,
    as_of: str | None = None,
    since: str | None = None,
    until: str | None = None,
    labels: dict[str, str] | None = None,
    status: str | None = None,
) -> list[RunSummary]:
    """Every run that passes the filters, oldest first."""
    from ...projections.stats.selection import chosen

    history = history.as_of(as_of)
    wanted = in_batches("run", chosen(history, since, until, labels, status))

    def rows(table: Table[Any], *columns: str) -> Iterator[tuple[Any, ...]]:
        return chain.from_iterable(
            history.rows(table, ("run", *columns), some, ordered=False) for some in wanted
        )

    def by_run(table: Table[Any], *columns: str) -> dict[str, tuple[Any, ...]]:
        return {row[0]: row[1:] for row in rows(table, *columns)}

    loop_of = by_run(LOOPS, "objective", "status", "rounds", "abandoned")
    score_of = by_run(SHADOW_SCORES, "shadow_score", "advisory")
    plan_count = Counter(run for (run,) in rows(PLAN_OUTCOMES))
    summaries = []
    for run, counts in by_run(
        RUNS, "events", "refusals", "first_seq", "last_seq", "started_at", "updated_at"
    ).items():
        if run and counts[0]:
            score, advisory = score_of.get(run, (None, None))
            objective, *loop, abandoned = loop_of.get(run, (None,) * 4)
            cells: Any = (
                *counts,
                objective and prompts.objective(history, run, objective),
                *loop,
                score,
                None if advisory is None else bool(advisory),
                plan_count[run],
                bool(abandoned),
            )
            summaries.append(RunSummary(run, *cells))
    return sorted(summaries, key=lambda summary: summary.first_seq)


def status(history: StoredHistory, run: str | None = None, as_of: str | None = None) -> RunStatus:
    """The verdicts on a run, or on the one that changed last."""
    history = history.as_of(as_of)
    run = latest_run(history) if run is None else run
    known, loop = existing(history, run), loops.status(history, run)
    return RunStatus(
        run,
        loop and replace(loop, objective=prompts.objective(history, run, loop.objective)),
        shadow.status(history, run),
        plans.statuses(history, run),
        known.refusals,
        outcomes.status(history, run),
        outcomes.usage(history, run),
        redaction_notes(history, run),
        known.last_seq,
    )


def redaction_notes(history: StoredHistory, run: str) -> tuple[Reason, ...]:
    if not run or not (redacted := redactions.redacted(history)):
        return ()
    known = existing(history, run)
    span = range(known.first_seq, max(known.last_seq, known.standing_refusal) + 1)
    return redactions.note([seq for seq in redacted if seq in span and history.entry(seq).run == run])


def latest_run(history: StoredHistory) -> str:
    """The run that changed last."""
    if run := history.latest_run():
        return run
    raise NotFound("the ledger has no runs yet. `loop start` begins one, as does a guarded agent's edit.")


def run_of_id(history: StoredHistory, event_id: str) -> str | None:
    """The run of the event with this id, so that a retry goes where its first try went."""
    return next((entry.run for entry in history.log.find([event_id])), None)
