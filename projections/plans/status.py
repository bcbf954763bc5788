"""The verdict on each plan of a run: was it frozen before its outcome?"""

from dataclasses import dataclass, field
from datetime import timedelta

from ...errors import Reason
from ...formats import times
from ..records import View
from . import subjects
from .records import EvidenceClass, Plan, Timing


@dataclass(frozen=True, slots=True)
class PlanStatus:
    """`outcome` and `escaped_defect` are the latest values. `warnings` says why an N3 plan is unproven.

    `arm` is the choice that the ledger drew to run.
    `arms` has the outcome of each choice that was observed on its own. `days_late` changes no verdict.
    """

    plan_id: str
    maturity: str
    selected_choice_id: str | None
    baseline_choice_id: str | None
    outcome: str | None
    escaped_defect: bool | None
    timing: Timing
    evidence: EvidenceClass
    warnings: tuple[Reason, ...]
    arms: dict[str, str] = field(default_factory=dict)
    days_late: float | None = None
    arm: str | None = None


def statuses(view: View, run: str) -> tuple[PlanStatus, ...]:
    """Oldest first."""
    return tuple(reversed([status(plan_id, plan) for plan_id, plan in subjects.in_run(view, run)]))


def status(plan_id: str, plan: Plan) -> PlanStatus:
    outcome = plan.own_outcome
    return PlanStatus(
        plan_id=plan_id,
        maturity=plan.maturity,
        selected_choice_id=plan.selected_choice_id,
        baseline_choice_id=plan.baseline_choice_id,
        outcome=outcome.outcome if outcome else None,
        escaped_defect=outcome.escaped_defect if outcome else None,
        timing=plan.timing,
        evidence=plan.evidence,
        warnings=tuple(_warnings(plan)),
        arms={str(arm.actual_choice_id): arm.outcome for arm in plan.arms},
        days_late=days_late(plan.captured_at, plan.frozen_at) if plan.maturity == "N3" else None,
        arm=plan.drawn_choice,
    )


def days_late(captured_at: str, frozen_at: str) -> float | None:
    """How long after its own date a plan reached the ledger, if that is over a day."""
    days = (times.parse(frozen_at) - times.parse(captured_at)) / timedelta(days=1)
    return round(days, 1) if days > 1 else None


def _warnings(plan: Plan) -> list[Reason]:
    warnings = []
    if plan.maturity == "N3" and plan.work_unit_id is None:
        message = "the plan came with no inputs or work_unit_id, so a known outcome cannot be ruled out."
        warnings.append(Reason("plan.no_subject", message))
    if plan.maturity == "N3" and plan.timing in ("declared", "hindsight"):
        warnings.append(Reason("hindsight.frozen_late", _lateness(plan)))
    if plan.gates_intact is False:
        warnings.append(Reason("plan.gates_broken", "the plan selects although its inputs fail a hard gate."))
    if plan.contradicted and plan.outcome:
        message = (
            f"the outcome is {plan.outcome.outcome}, but the first attempt's result {plan.first_attempt}."
        )
        warnings.append(Reason("outcome.contradicts_result", message))
    return warnings


def _lateness(plan: Plan) -> str:
    if plan.known_at and plan.known_at <= plan.frozen_at:
        return f"its outcome existed at {plan.known_at}, and the plan was recorded at {plan.frozen_at}."
    return "its outcome came in the same batch, or was imported with no time, so it may have been known."
