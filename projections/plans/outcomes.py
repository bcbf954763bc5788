"""An outcome's values, and how an amendment changes them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from ..outcomes.dating import claimed_time
from ..records import Recorded, View
from . import digests
from .records import COSTS, PLAN_OUTCOMES, Outcome, Plan

if TYPE_CHECKING:
    from .events import OutcomeAmended, OutcomeObserved

_VALUES = {"outcome", "actual_choice_id", "verified_utility", "escaped_defect", "high_risk_escape"}
_RANKS = {"succeeded": 2, "unknown": 1}  # `unknown` leaves the denominator, which a failure does not


def standing(plan: Plan, arm: str | None) -> Outcome | None:
    """The outcome that an event with this `arm` is about."""
    return plan.outcome if arm is None else plan.arm(arm)


def with_outcome(plan: Plan, arm: str | None, outcome: Outcome) -> Plan:
    if arm is None:
        return replace(plan, outcome=outcome)
    others = (other for other in plan.arms if other.actual_choice_id != arm)
    return replace(plan, arms=(*others, replace(outcome, actual_choice_id=arm)))


def observed(plan: Plan, event: Recorded[OutcomeObserved]) -> Outcome:
    # It is never before the plan, though the planner's clock may run ahead of ours, and a time be rounded.
    at = claimed_time(event) or (None if event.data.imported else event.clock)
    return _with_values(Outcome(event.seq, at and max(at, plan.captured_at)), event.data)


def amended(before: Outcome, amendment: OutcomeAmended) -> Outcome:
    after = _with_values(before, amendment)
    return replace(
        after,
        amendments=before.amendments + 1,
        improving_amendments=before.improving_amendments + _improves(before, after),
    )


def changes_nothing(view: View, amendment: OutcomeAmended) -> bool:
    plan = view.get(PLAN_OUTCOMES, amendment.plan_id)
    before = standing(plan, amendment.arm) if plan else None
    return before is not None and _with_values(before, amendment) == before


def content_digest(outcome: OutcomeObserved) -> str:
    """The same for two spellings of one outcome."""
    return digests.digest([_values(outcome), outcome.observed_at, outcome.evidence_refs, outcome.limitations])


def _values(given: OutcomeObserved | OutcomeAmended) -> dict[str, Any]:
    values = {name: getattr(given, name) for name in _VALUES}
    if given.actual_cost:
        values |= {name: getattr(given.actual_cost, name) for name in COSTS}
    if given.high_risk_escape:
        values["escaped_defect"] = True
    return {name: value for name, value in values.items() if value is not None}


def _with_values(outcome: Outcome, given: OutcomeObserved | OutcomeAmended) -> Outcome:
    outcome = replace(outcome, **_values(given))
    if outcome.high_risk_escape and not outcome.escaped_defect:  # the defect was withdrawn
        return replace(outcome, high_risk_escape=False)
    return outcome


def _improves(before: Outcome, after: Outcome) -> bool:
    """Whether anything that was recorded now looks better. A first measurement improves nothing."""
    lower_is_better = ("escaped_defect", "high_risk_escape", *COSTS)
    return (
        _RANKS.get(after.outcome, 0) > _RANKS.get(before.outcome, 0)
        or _less(before.verified_utility, after.verified_utility)
        or any(_less(getattr(after, name), getattr(before, name)) for name in lower_is_better)
    )


def _less(one: float | None, other: float | None) -> bool:
    return one is not None and other is not None and one < other
