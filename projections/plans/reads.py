"""Questions about one plan and its outcome."""

from dataclasses import dataclass, replace
from typing import Any

from ...errors import NotFound, Reason, UsageError
from ..history import History
from ..outcomes.records import RUN_OUTCOMES
from ..quoting import shortlist
from . import export, status, subjects
from . import joining as joins
from .ave.explanation import Explanation, explain
from .records import PLAN_OUTCOMES, Plan
from .status import PlanStatus

_LISTED = 10
_WANTED = {"any": "plan", "open": "open plan", "joined": "plan with an outcome"}
_HINTS = {
    "any": "`plan record` or `plan freeze` records one, and `runs` lists the runs that have any.",
    "open": "`outcome amend` corrects an outcome.",
    "joined": "`outcome observe` records one.",
}


@dataclass(frozen=True, slots=True)
class Standing:
    run: str
    status: PlanStatus


@dataclass(frozen=True, slots=True)
class PlanDetail:
    """`plan` is the frozen document, or the `data` of a `plan.recorded`.

    Only an AVE-core plan with its inputs has an `explanation`.
    """

    plan_id: str
    run: str
    work_unit_id: str | None
    source_revision: str
    frozen_at: str
    known_at: str | None
    status: PlanStatus
    explanation: Explanation | None
    plan_digest: str
    plan: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Joining:
    """The run of a subject's plans, the outcomes that its first attempt gives them, and any obstacle."""

    run: str | None
    outcomes: tuple[dict[str, Any], ...] = ()
    reasons: tuple[Reason, ...] = ()


def standing(history: History, plan_id: str) -> Standing:
    """A plan's run, timing and evidence class."""
    frozen = _existing(history, plan_id)
    return Standing(frozen.run, status.status(plan_id, frozen))


def plan(history: History, plan_id: str) -> PlanDetail:
    """A frozen plan, with the reasons for its choice."""
    from .ave import recheck

    frozen = _existing(history, plan_id)
    event = history.event(frozen.seq)
    sent, verdict, explanation = event.sent(), status.status(plan_id, frozen), None
    is_document = event.type == "plan.frozen"
    if is_document and recheck.is_derivable(event.data):
        explanation = explain(event.data.inputs, sent["inputs"]["work_unit"], frozen.repository)
        verdict = replace(verdict, warnings=(*verdict.warnings, *recheck.recheck(event)))
    return PlanDetail(
        plan_id=plan_id,
        run=frozen.run,
        work_unit_id=frozen.work_unit_id,
        source_revision=frozen.source_revision,
        frozen_at=frozen.frozen_at,
        known_at=frozen.known_at,
        status=verdict,
        explanation=explanation,
        plan_digest=subjects.terms(history, plan_id).digest,
        plan=sent["plan"] if is_document else event.data.model_dump(exclude_none=True),
    )


def outcome_record(history: History, plan_id: str) -> dict[str, Any]:
    """A plan's outcome as IDKMesh's record, with the latest values."""
    frozen = _existing(history, plan_id)
    if not frozen.source_revision:
        raise UsageError(f"the plan {plan_id!r} is not in IDKMesh's format. `plan show` has its outcomes.")
    if (outcome := frozen.outcome) is None:
        raise NotFound(f"the plan {plan_id!r} has no outcome yet. `outcome observe` records one.")
    events = [history.event(outcome.seq)]
    if outcome.amendments:
        amendments = history.events(frozen.run, ("outcome.amended",), after=outcome.seq)
        events += (event for event in amendments if (event.data.plan_id, event.data.arm) == (plan_id, None))
    return export.outcome_record(plan_id, frozen, subjects.terms(history, plan_id), outcome, events)


def plan_for(history: History, wanted: str, run: str | None = None, event_id: str | None = None) -> str:
    """The only plan of a run, or of the ledger, that is `open`, `joined` or `any`.

    If none is, it is the only plan there is: a retry goes there, and a refusal says what is wrong.
    """
    if wanted not in _WANTED:
        raise UsageError(f"wanted is one of {', '.join(_WANTED)}, not {wanted[:40]!r}")
    first_try = history.event_with_id(event_id) if event_id else None
    if first_try and first_try.type in ("outcome.observed", "outcome.amended"):
        return str(first_try.data.plan_id)
    rows = list(history.rows(PLAN_OUTCOMES, ("plan_id", "outcome"), {"run": run} if run else None))
    fitting = [row for row in rows if wanted == "any" or (row[1] is None) == (wanted == "open")]
    candidates = [str(row[0]) for row in (rows if len(rows) == 1 else fitting)]
    if len(candidates) == 1:
        return candidates[0]
    place = f"the run {run!r}" if run else "the ledger"
    if not candidates:
        lacking = wanted if rows else "any"
        raise NotFound(f"{place} has no {_WANTED[lacking]}. {_HINTS[lacking]}")
    listed = shortlist(candidates, _LISTED)
    raise UsageError(f"{place} has more than one {_WANTED[wanted]}: {listed}. Name one.")


def choices_for(history: History, names: list[str]) -> dict[str, dict[str, tuple[str, ...]]]:
    """For each of these subjects of `plan record`, its plans with their choices, oldest first."""
    found = {name: [plan_id for plan_id, _ in subjects.plans(history, subjects.bare(name))] for name in names}
    return {
        name: {one: subjects.terms(history, one).choices for one in ids[::-1]} for name, ids in found.items()
    }


def amends_run(history: History, run: str) -> bool:
    """Whether an amendment that names only this run is of the run's own outcome, and of no plan's."""
    has_joined = any(one.outcome or one.arms for _, one in subjects.in_run(history, run))
    return not has_joined and history.get(RUN_OUTCOMES, run) is not None


def joining(
    history: History,
    work_unit_id: str,
    revision: str,
    attempt: int = 1,
    plan_id: str | None = None,
    named_run: str | None = None,
) -> Joining:
    """What a subject's first attempt gives each of its open plans, and the plan that was named.

    If the subject has no plan, naming a run names its only plan, provided that is open.
    """

    key = subjects.key(work_unit_id, revision) or ""
    plans = dict(reversed(list(subjects.plans(history, key))))
    if named_run and not plans and plan_id is None:
        plan_id = _sole_open_plan(history, named_run)
    run = next((one.run for one in reversed(plans.values())), None)
    plans = {name: one for name, one in plans.items() if one.outcome is None}
    if plan_id is not None:
        if (named := history.get(PLAN_OUTCOMES, plan_id)) is None:
            return Joining(run, reasons=(joins.no_plan(plan_id),))
        if reasons := joins.mismatch(plan_id, named, work_unit_id, revision):
            return Joining(run, reasons=tuple(reasons))
        run = named.run
        if named.outcome is None or attempt == 1:  # a later attempt is no second outcome
            plans[plan_id] = named
    seq = subjects.get(history, key).first_attempt_seq
    if not seq:
        is_open = any(one.outcome is None for one in plans.values())
        return Joining(run, reasons=(joins.later_attempt(),) if is_open else ())
    result = history.event(seq).data.result
    outcomes = (
        joins.outcome_from(result, name, one, subjects.terms(history, name)) for name, one in plans.items()
    )
    return Joining(run, tuple(outcomes))


def _sole_open_plan(history: History, run: str) -> str | None:
    for plan_id, frozen in subjects.in_run(history, run):
        return plan_id if frozen.before_in_run is None and frozen.outcome is None else None
    return None


def _existing(history: History, plan_id: str) -> Plan:
    if frozen := history.get(PLAN_OUTCOMES, plan_id):
        return frozen
    raise NotFound(f"there is no plan {plan_id[:256]!r}. `status` lists a run's plans.")
