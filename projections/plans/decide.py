"""May this plan, outcome, result or cohort be added? The rules hold across all runs of a ledger."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...errors import Reason
from .. import claimed_times
from ..outcomes.dating import claimed_time
from ..quoting import shortlist
from ..records import Recorded, View
from . import digests, joining, outcomes, subjects
from .records import CLAIMS, COHORTS, PLAN_OUTCOMES, RESULTS, Plan

if TYPE_CHECKING:
    from .documents import AdaptivePlan
    from .events import CohortRegistered, OutcomeAmended, OutcomeObserved, PlanFrozen, PlanRecorded

_OF_A_PLAN = ("outcome.observed", "outcome.amended")


def home(view: View, event: Recorded[Any]) -> str | None:
    plan = view.get(PLAN_OUTCOMES, event.data.plan_id) if event.type in _OF_A_PLAN else None
    return plan.run if plan else None


def repeats(view: View, event: Recorded[Any]) -> int | None:
    match event.type:
        case "plan.frozen":
            return _same_plan(view, event)
        case "plan.recorded":
            plan = view.get(PLAN_OUTCOMES, event.data.plan_id)
            is_same = plan and subjects.terms(view, event.data.plan_id).digest == event.data.digest
            return plan.seq if plan and is_same else None
        case "outcome.observed":
            return _same_outcome(view, event.data)
        case "verification.reported":
            known = view.get(RESULTS, digests.digest(event.sent()["result"]))
            return known.seq if known else None
        case "cohort.registered":
            return _same_cohort(view, event.data)
    return None


def resembles(view: View, event: Recorded[Any]) -> int | None:
    if event.type == "verification.reported":
        known = view.get(RESULTS, subjects.likeness(event.data.result))
        return known.seq if known else None
    plan = view.get(PLAN_OUTCOMES, event.data.plan_id) if event.type == "outcome.observed" else None
    outcome = outcomes.standing(plan, event.data.arm) if plan else None
    return outcome.seq if outcome else None


def decide(view: View, event: Recorded[Any]) -> list[Reason]:
    match event.type:
        case "plan.frozen":
            return _plan(view, event)
        case "plan.recorded":
            return _prediction(view, event.data)
        case "verification.reported":
            return claimed_times.not_future("finished_at", event.data.result.finished_at, event)
        case "cohort.registered":
            return _cohort(view, event.data.name)
    observed_at = getattr(event.data, "observed_at", None)
    reasons = claimed_times.not_future("observed_at", observed_at, event)
    plan = view.get(PLAN_OUTCOMES, event.data.plan_id)
    if plan is None:
        return [joining.no_plan(event.data.plan_id), *reasons]
    reasons += _outcome(view, plan, event) if event.type == "outcome.observed" else _amendment(plan, event)
    return reasons + _actual_choice(view, event.data)


def _plan(view: View, event: Recorded[PlanFrozen]) -> list[Reason]:
    plan = event.data.plan
    reasons = [Reason("plan.not_shadow", message) for message in _overreach(plan)]
    reasons += claimed_times.not_future("captured_at", plan.binding.captured_at, event)
    if not _inputs_match(event):
        message = "the inputs do not give the plan's input_digest. Send the documents that it was made from."
        reasons.append(Reason("plan.inputs_mismatch", message))
    reasons += _taken(view, plan.plan_id)
    unit, revision = subjects.named_by(event.data)
    # A plan with no subject is admitted, and can never be more than `unproven`.
    if plan.policy.maturity == "N3" and (key := subjects.key(unit, revision)):
        keys, policy = [key, *subjects.aliases(event.data)], (plan.policy.id, plan.policy.version)
        reasons += _hindsight(view, plan.plan_id, f"{unit!r} at {revision[:12]}", keys, *policy)
    return reasons


def _prediction(view: View, plan: PlanRecorded) -> list[Reason]:
    reasons = _taken(view, plan.plan_id)
    if plan.maturity == "N3":
        keys = [subjects.bare(plan.subject)]
        reasons += _hindsight(view, plan.plan_id, repr(plan.subject), keys, plan.policy, plan.version)
    drawn = view.get(CLAIMS, subjects.draw(plan.subject, plan.policy)) if plan.randomize else None
    if drawn and not reasons:
        message = f"{plan.policy} has had its one draw for {plan.subject!r}, in {drawn.to}. That one stands."
        reasons.append(Reason("hindsight.second_plan", message))
    return reasons


def _taken(view: View, plan_id: str) -> list[Reason]:
    if (frozen := view.get(PLAN_OUTCOMES, plan_id)) is None:
        return []
    message = f"the plan {plan_id!r} is frozen in entry {frozen.seq}, with other content or subject."
    return [Reason("plan.already_frozen", f"{message} A frozen plan never changes.")]


def _overreach(plan: AdaptivePlan) -> list[str]:
    problems = []
    powers = [name for name, held in plan.authority.items() if held and name != "advisory_only"]
    if plan.mode != "shadow":
        problems.append(f"the plan's mode is {plan.mode[:40]!r}. Only shadow plans are recorded.")
    if powers or not plan.authority.get("advisory_only"):
        claimed = shortlist(powers, 10) or "more than advice"
        problems.append(
            f"the plan claims authority ({claimed}). Only advisory_only may be true, and must be."
        )
    choice = plan.recommendation
    if choice.expected_cost and choice.expected_cost.project_spend_usd:
        problems.append("the plan expects to spend project money. Its project_spend_usd must be 0.")
    failed = [gate.id for gate in plan.hard_gates if gate.status == "fail"]
    if failed and choice.selected_choice_id is not None:
        problems.append(f"the plan selects although the gate {failed[0][:80]!r} failed. It has to abstain.")
    listed = {None, *(listed.id for listed in plan.eligible_choices)}
    roles = {"selects": choice.selected_choice_id, "has the baseline": choice.baseline_choice_id}
    for role, named in roles.items():
        if named not in listed:
            problems.append(f"the plan {role} {named!r:.200}, which is not among its eligible_choices.")
    return problems


def _inputs_match(event: Recorded[PlanFrozen]) -> bool:
    if event.data.inputs is None:
        return True
    plan, inputs = event.data.plan, event.sent()["inputs"]
    versions = dict.fromkeys((digests.AVE_VERSION, plan.policy.version))
    return any(digests.input_digest(inputs, version) == plan.binding.input_digest for version in versions)


def _hindsight(
    view: View, plan_id: str, subject: str, keys: list[str], policy: str, version: str
) -> list[Reason]:
    """For an N3 plan. `keys` are its subject's, and then those of its aliases."""
    reasons = []
    outcomes_at = (subjects.get(view, key).outcome_seq for key in keys)
    if seq := next(filter(None, outcomes_at), None):
        message = f"the outcome of {subject} is known (entry {seq}), so no plan for it is N3 evidence."
        reasons.append(Reason("hindsight.outcome_known", f"{message} Freeze it as N2, a dry run."))
    staked = view.get(CLAIMS, subjects.claim(keys[0], policy, version))
    if staked and staked.to != plan_id:
        message = f"{policy} {version} has an N3 plan for {subject} already: {staked.to}."
        reasons.append(Reason("hindsight.second_plan", f"{message} That one stands. Freeze others as N2."))
    return reasons


def _outcome(view: View, plan: Plan, event: Recorded[OutcomeObserved]) -> list[Reason]:
    reasons = []
    if (claimed := claimed_time(event)) and claimed_times.at_latest(claimed, event) < plan.captured_at:
        message = f"the outcome was observed at {claimed}, before the plan was captured ({plan.captured_at})."
        reasons.append(Reason("hindsight.outcome_predates_plan", f"{message} It cannot be this plan's."))
    arm = event.data.arm
    if known := plan.outcome if arm is None else plan.stated_result_of(arm):
        whose = "the plan" if arm is None else f"the choice {arm!r:.200}"
        message = f"{whose} has another outcome, in entry {known.seq}. Amend that one to correct it."
        reasons.append(Reason("outcome.duplicate", message))
    digest = subjects.terms(view, event.data.plan_id).digest
    if event.data.plan_digest not in (None, digest):
        message = f"plan_digest is {event.data.plan_digest}, but the frozen plan's is {digest}."
        reasons.append(Reason("outcome.plan_mismatch", f"{message} The outcome is of another plan."))
    return reasons


def _amendment(plan: Plan, event: Recorded[OutcomeAmended]) -> list[Reason]:
    if outcome := outcomes.standing(plan, event.data.arm):
        return claimed_times.not_before(event, "the outcome", outcome.observed_at)
    whose = "the plan" if event.data.arm is None else "that arm"
    advice = "Name an arm that has one." if plan.arms else "Observe one first."
    return [Reason("outcome.not_observed", f"{whose} has no outcome to amend. {advice}")]


def _actual_choice(view: View, outcome: OutcomeObserved | OutcomeAmended) -> list[Reason]:
    choice = outcome.arm or outcome.actual_choice_id
    if choice in (None, *subjects.terms(view, outcome.plan_id).choices):
        return []
    message = f"the plan does not list the choice {choice!r:.200}."
    return [Reason("outcome.unknown_choice", f"{message} Name one that `plan show` lists, or leave it out.")]


def _cohort(view: View, name: str) -> list[Reason]:
    if (cohort := view.get(COHORTS, name)) is None:
        return []
    message = f"the cohort {name!r} was registered in entry {cohort.seq}, and its terms are fixed."
    return [Reason("cohort.already_registered", f"{message} Use a new name.")]


def _same_plan(view: View, event: Recorded[PlanFrozen]) -> int | None:
    """A copy may leave the subject out. It may not add or change one, which would raise or move the plan."""
    plan_id = event.data.plan.plan_id
    frozen = view.get(PLAN_OUTCOMES, plan_id)
    same = (
        frozen is not None
        and subjects.terms(view, plan_id).digest == digests.digest(event.sent()["plan"])
        and subjects.key(*subjects.named_by(event.data)) in (None, subjects.of_plan(frozen))
        and _inputs_match(event)
    )
    return frozen.seq if frozen and same else None


def _same_outcome(view: View, outcome: OutcomeObserved) -> int | None:
    plan = view.get(PLAN_OUTCOMES, outcome.plan_id)
    if plan is None or (known := outcomes.standing(plan, outcome.arm)) is None:
        return None
    terms = subjects.terms(view, outcome.plan_id)
    same = terms.outcome_digests.get(outcome.arm or "") == outcomes.content_digest(outcome)
    return known.seq if same and outcome.plan_digest in (None, terms.digest) else None


def _same_cohort(view: View, cohort: CohortRegistered) -> int | None:
    known = view.get(COHORTS, cohort.name)
    terms = (cohort.filter.model_dump(exclude_none=True), cohort.thresholds.model_dump(), cohort.margin)
    return known.seq if known and (known.filter, known.thresholds, known.margin) == terms else None
