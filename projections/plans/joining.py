"""The outcome that a VerificationResult gives a plan."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...errors import Reason
from . import subjects
from .records import Plan, PlanTerms

if TYPE_CHECKING:
    from .documents import VerificationResult

_OUTCOMES = {"passed": "succeeded", "failed": "failed"}


def outcome_from(result: VerificationResult, plan_id: str, plan: Plan, terms: PlanTerms) -> dict[str, Any]:
    """The `data` of an `outcome.observed`. A verifier that reached no verdict leaves the outcome unknown."""
    outcome: dict[str, Any] = {
        "plan_id": plan_id,
        "outcome": _OUTCOMES.get(result.status, "unknown"),
        "observed_at": result.finished_at,
    }
    if result.verifier and (choice := _choice_of(result.verifier.id, plan, terms)):
        outcome["actual_choice_id"] = choice
    if result.resources and result.resources.compute_units is not None:
        outcome["actual_cost"] = {"compute_units": result.resources.compute_units}
    if result.id:
        outcome["evidence_refs"] = [f"verification-result:{result.id}"]
    return outcome


def mismatch(plan_id: str, plan: Plan, work_unit_id: str, revision: str) -> list[Reason]:
    """A plan with no subject has only its revision to match."""
    if subjects.key(plan.work_unit_id or work_unit_id, plan.source_revision) == subjects.key(
        work_unit_id, revision
    ):
        return []
    message = (
        f"the result is for {work_unit_id!r} at {revision[:40]}, but the plan {plan_id} is for "
        f"{plan.work_unit_id or 'work'!r} at {plan.source_revision}. The result is recorded, and not joined."
    )
    return [Reason("outcome.plan_mismatch", message)]


def no_plan(plan_id: str) -> Reason:
    message = f"no plan {plan_id!r} is frozen. A plan has to be recorded before its outcome."
    return Reason("hindsight.no_plan", message)


def later_attempt() -> Reason:
    message = "the result is recorded, but a plan's outcome is its first attempt's, and the ledger has none."
    return Reason("outcome.later_attempt", f"{message} Observe that attempt's result, or give the outcome.")


def _choice_of(verifier: str, plan: Plan, terms: PlanTerms) -> str | None:
    if verifier == terms.baseline_verifier:
        return plan.baseline_choice_id
    return alone if (alone := f"portfolio:{verifier}") in terms.choices else None
