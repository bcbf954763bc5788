"""Which runs there are, and the verdicts on one."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...projections import gate as gates
from ...projections.gate import Gate, Scope
from ...projections.loops import status as loops
from ...projections.loops.records import LOOPS, Status
from ...projections.loops.status import LoopStatus
from ...projections.plans import status as plans
from ...projections.plans.records import PLAN_OUTCOMES
from ...projections.plans.status import PlanStatus
from ...projections.records import Table
from ...projections.runs import RUNS, Run
from ...projections.shadow import status as shadow
from ...projections.shadow.records import SHADOW_SCORES
from ...projections.shadow.status import ShadowStatus
from ...schemas.errors import NotFound, UsageError
from ..reading import Reading

_LISTED = 10


@dataclass(frozen=True, slots=True)
class RunSummary:
    """A row of the `runs` view."""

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


@dataclass(frozen=True, slots=True)
class RunStatus:
    """A run's verdicts. `refusals` counts the events that were refused; the log has each."""

    run: str
    loop: LoopStatus | None
    shadow: ShadowStatus | None
    plans: tuple[PlanStatus, ...]
    refusals: int


def size(reading: Reading) -> int:
    """The last position."""
    return reading.size


def runs(reading: Reading, as_of: str | None = None) -> list[RunSummary]:
    """Every run, oldest first."""
    reading = reading.as_of(as_of)
    loop_of = _by_run(reading, LOOPS, "objective", "status", "rounds")
    score_of = _by_run(reading, SHADOW_SCORES, "shadow_score", "advisory")
    plan_count = Counter(run for (run,) in reading.rows(PLAN_OUTCOMES, ["run"]))
    summaries = []
    for run, counts in _by_run(reading, RUNS, *RUNS.columns).items():
        if run and counts[0]:
            score, advisory = score_of.get(run, (None, None))
            cells: Any = (
                *counts,
                *loop_of.get(run, (None,) * 3),
                score,
                None if advisory is None else bool(advisory),
                plan_count[run],
            )
            summaries.append(RunSummary(run, *cells))
    return sorted(summaries, key=lambda summary: summary.first_seq)


def status(reading: Reading, run: str | None = None, as_of: str | None = None) -> RunStatus:
    """The verdicts on a run, or on the one that changed last."""
    reading = reading.as_of(as_of)
    run = latest_run(reading) if run is None else run
    refusals = existing(reading, run).refusals
    return RunStatus(
        run, loops.status(reading, run), shadow.status(reading, run), plans.statuses(reading, run), refusals
    )


def gate(
    reading: Reading,
    run: str | None = None,
    max_shadow: float | None = None,
    min_conformance: int | None = None,
    strict: bool = False,
    only: Scope | None = None,
    revision: str | None = None,
) -> Gate:
    """Whether the claims of a run, or of the only one, are proven."""
    if max_shadow is not None and not 0 <= max_shadow <= 100:
        raise UsageError(f"the highest shadow score allowed must be from 0 to 100, not {max_shadow}")
    if min_conformance is not None and not 1 <= min_conformance <= 4:
        raise UsageError(f"the conformance level asked for must be from 1 to 4, not {min_conformance}")
    if only not in (None, "loop", "shadow"):
        raise UsageError(f"only takes loop or shadow, not {only!r}")
    run = the_one(run_names(reading), "be judged") if run is None else run
    existing(reading, run)
    return gates.judge(
        reading,
        run,
        max_shadow=max_shadow,
        min_conformance=min_conformance,
        strict=strict,
        only=only,
        revision=revision,
    )


def latest_run(reading: Reading) -> str:
    """The run that changed last."""
    if run := reading.latest_run():
        return run
    raise NotFound("the ledger has no runs yet")


def run_of_id(reading: Reading, event_id: str) -> str | None:
    """The run of the event with this id, so that a retry goes where its first try went."""
    return next((entry.run for entry in reading.log.find([event_id])), None)


def existing(reading: Reading, run: str) -> Run:
    record = reading.get(RUNS, run) if run else None
    if record is None or not record.events:
        tried = " Its only events were refused; `log` shows them." if record else " `runs` lists them."
        raise NotFound(f"there is no run {run[:256]!r}.{tried}")
    return record


def run_names(reading: Reading) -> list[str]:
    return [str(run) for run, events in reading.rows(RUNS, ("run", "events")) if run and events]


def the_one(candidates: Sequence[str], purpose: str) -> str:
    """The only candidate. With more or none, the caller has to name the run."""
    if len(candidates) == 1:
        return candidates[0]
    if not candidates:
        raise NotFound(f"there is no run that could {purpose}. Start one, or name it with --run.")
    more = f" and {len(candidates) - _LISTED} more" if len(candidates) > _LISTED else ""
    raise UsageError(
        f"{len(candidates)} runs could {purpose}: {', '.join(candidates[:_LISTED])}{more}. "
        "Name one with --run or EVIDENCE_LEDGER_RUN."
    )


def _by_run(reading: Reading, table: Table[Any], *columns: str) -> dict[Any, tuple[Any, ...]]:
    return {row[0]: row[1:] for row in reading.rows(table, ("run", *columns))}
