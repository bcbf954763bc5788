"""What each event changes in plans, their subjects and cohorts."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import orjson
from msgspec.structs import replace

from ...errors import Malformed
from ...schemas.base import json_reader
from ...schemas.event_types import ANCHORED, REFUSED
from ..claimed_times import at_latest
from ..outcomes.dating import claimed_time
from ..records import MemoryView, Recorded, View, Write
from . import digests, outcomes, signs, subjects
from .declaration import PLANS
from .freezing import freeze, record
from .records import COHORTS, PLAN_OUTCOMES, RESULTS, TERMS, Position, Registration
from .tracing import with_writer

if TYPE_CHECKING:
    from ..log.events import AppendRefused
    from .events import CohortRegistered, OutcomeAmended, OutcomeObserved, VerificationReported

_TELLING = ("plan.frozen", "plan.recorded", "outcome.observed", "outcome.amended", "verification.reported")


def evolve(view: View, event: Recorded[Any]) -> list[Write]:
    changes = MemoryView(view)
    _STEPS[event.type](changes, event)
    return [with_writer(view, event.run, write) for write in changes.writes()]


def _observe(changes: MemoryView, event: Recorded[OutcomeObserved]) -> None:
    plan_id, arm = event.data.plan_id, event.data.arm
    plan = changes.get(PLAN_OUTCOMES, plan_id)
    if plan is None or outcomes.standing(plan, arm):  # only in a forged log, which `replay` reports
        return
    sign = signs.sign_of(
        event, claimed_time(event), undated=event.data.imported and event.data.observed_at is None
    )
    outcome = outcomes.observed(plan, event)
    changes.put(PLAN_OUTCOMES, plan_id, outcomes.with_outcome(signs.signed(plan, sign), arm, outcome))
    terms = subjects.terms(changes, plan_id)
    known = terms.outcome_digests | {arm or "": outcomes.content_digest(event.data)}
    changes.put(TERMS, plan_id, replace(terms, outcome_digests=known))
    signs.admitted(changes, signs.shown_by(changes, plan_id, plan), sign)


def _amend(changes: MemoryView, event: Recorded[OutcomeAmended]) -> None:
    plan = changes.get(PLAN_OUTCOMES, event.data.plan_id)
    if plan and (before := outcomes.standing(plan, event.data.arm)):
        outcome = outcomes.amended(before, event.data)
        changes.put(PLAN_OUTCOMES, event.data.plan_id, outcomes.with_outcome(plan, event.data.arm, outcome))


def _run_outcome(changes: MemoryView, event: Recorded[Any]) -> None:
    """A run's own outcome is a sign for the plans that it holds, and for the subject of its name."""
    sign = signs.sign_of(event, claimed_time(event))
    for plan_id, plan in subjects.in_run(changes, event.run):
        changes.put(PLAN_OUTCOMES, plan_id, signs.signed(plan, sign))
    signs.admitted(changes, subjects.bare(event.run), sign)


def _report(changes: MemoryView, event: Recorded[VerificationReported]) -> None:
    result = event.data.result
    changes.put(RESULTS, digests.digest(event.sent()["result"]), Position(event.seq))
    changes.put(RESULTS, subjects.likeness(result), Position(event.seq))
    key = subjects.of_result(changes, result)
    signs.admitted(changes, key, signs.sign_of(event, result.finished_at), result)


def _register(changes: MemoryView, event: Recorded[CohortRegistered]) -> None:
    cohort = event.data
    thresholds = cohort.thresholds.model_dump() | event.resolved.get("thresholds", {})
    kept = cohort.filter.model_dump(exclude_none=True)
    terms = Registration(event.seq, kept, thresholds, cohort.margin)
    changes.put(COHORTS, cohort.name, terms)


def _anchor(changes: MemoryView, event: Recorded[Any]) -> None:
    """A stamp covers a start of the log, so the walk ends at the first plan that has one as early."""
    size, stamped_at = event.data.size, event.data.stamped_at
    for plan_id, plan in subjects.in_ledger(changes):
        if plan.seq > size:
            continue
        if plan.stamped_at and plan.stamped_at <= stamped_at:
            return
        # A stamp that covers a sign of the outcome too came after it, whatever the authority's clock says.
        at = max(stamped_at, plan.known_at) if plan.known_at and plan.known_seq <= size else stamped_at
        at = signs.earliest(plan.anchored_at, at) or at
        changes.put(PLAN_OUTCOMES, plan_id, replace(plan, stamped_at=stamped_at, anchored_at=at))


def _refusal(changes: MemoryView, event: Recorded[AppendRefused]) -> None:
    """Whoever sent an outcome knew it, though the ledger turned it away."""
    attempt = event.data.attempt
    kind = attempt.get("type")
    if kind == "outcome.recorded":
        signs.refused(changes, subjects.bare(event.run), event.recorded_at)
    if kind not in _TELLING:
        return
    try:
        data: Any = json_reader(PLANS.events[kind].model(), event.rules)(
            orjson.dumps(attempt.get("data")), ""
        )
    except Malformed:  # it was valid when it was sent, so part of it has been erased since
        return
    at = signs.earliest(attempt.get("occurred_at"), event.recorded_at) or event.recorded_at
    if kind == "verification.reported":
        key, finished_at = subjects.of_result(changes, data.result), data.result.finished_at
        signs.refused(changes, key, min(at, finished_at))
        if finished_at <= event.clock:  # the verifier's own date is no slip of the sender's
            sign = signs.OutcomeSign(at_latest(finished_at, event), event.seq)
            signs.spread(changes, key, subjects.get(changes, key), sign)
    elif kind in ("plan.frozen", "plan.recorded"):
        # The outcome may have been in the plan's own batch, of which only this refusal is left.
        known = any(reason.code == "hindsight.outcome_known" for reason in event.data.reasons)
        named = subjects.named_by(data) if kind == "plan.frozen" else (data.subject, "")
        if known and (subject := subjects.key(*named)):
            signs.refused(changes, subject, event.recorded_at)
    else:
        plan = changes.get(PLAN_OUTCOMES, data.plan_id)
        key = signs.shown_by(changes, data.plan_id, plan) if plan else subjects.awaiting_plan(data.plan_id)
        signs.refused(changes, key, min(at, getattr(data, "observed_at", None) or at))


_STEPS: dict[str, Callable[[MemoryView, Recorded[Any]], None]] = {
    "plan.frozen": freeze,
    "plan.recorded": record,
    "outcome.recorded": _run_outcome,
    "defect.traced": _run_outcome,
    "outcome.observed": _observe,
    "outcome.amended": _amend,
    "verification.reported": _report,
    "cohort.registered": _register,
    ANCHORED: _anchor,
    REFUSED: _refusal,
}
