"""What freezing a plan changes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from ..outcomes.records import RUN_OUTCOMES
from ..records import MemoryView, Recorded
from . import digests, signs, subjects
from .records import (
    ALIASES,
    CLAIMS,
    LATEST,
    ORDER,
    PLAN_OUTCOMES,
    SUBJECTS,
    TERMS,
    Link,
    Plan,
    PlanTerms,
    Previous,
    Side,
)

if TYPE_CHECKING:
    from .documents import AdaptivePlan
    from .events import PlanFrozen, PlanRecorded
    from .inputs import PlanInputs


def freeze(changes: MemoryView, event: Recorded[PlanFrozen]) -> None:
    document, inputs, sent = event.data.plan, event.data.inputs, event.sent()
    plan_id, input_digest = document.plan_id, document.binding.input_digest
    plan = _with_inputs(_plan(event), inputs, sent["inputs"]["work_unit"]) if inputs else _plan(event)
    choices = tuple(choice.id for choice in document.eligible_choices)
    verifier = inputs.evaluator_plan.verifier.id if inputs else None
    changes.put(TERMS, plan_id, PlanTerms(digests.digest(sent["plan"]), input_digest, choices, verifier))
    _file(changes, event, plan_id, plan, subjects.aliases(event.data))


def record(changes: MemoryView, event: Recorded[PlanRecorded]) -> None:
    given = event.data
    plan = Plan(
        run=event.run,
        seq=event.seq,
        policy=given.policy,
        version=given.version,
        maturity=given.maturity,
        repository="",
        work_unit_id=given.subject,
        source_revision="",
        captured_at=event.occurred_at or event.clock,
        frozen_at=event.clock,
        selected_choice_id=given.choice,
        baseline_choice_id=given.baseline,
        gates_passed=True,
        probability=given.probability,
        labels=given.labels or None,
        drawn=side_drawn(event.hash) if given.randomize else None,
    )
    if given.randomize:
        changes.put(CLAIMS, subjects.draw(given.subject, given.policy), Link(given.plan_id))
    changes.put(TERMS, given.plan_id, PlanTerms(given.digest, given.digest, (given.choice, given.baseline)))
    _file(changes, event, given.plan_id, plan, ())


def side_drawn(entry_hash: str) -> Side:
    """The last bit of the plan's own hash, which covers 16 bytes that the ledger picks at random."""
    return "selection" if int(entry_hash, 16) % 2 else "baseline"


def _file(
    changes: MemoryView, event: Recorded[Any], plan_id: str, plan: Plan, aliases: Sequence[str]
) -> None:
    """Links the plan to its run and its subject, and gives it the signs that came before it."""
    plan = replace(plan, before_in_run=subjects.listed(changes, LATEST, event.run))
    changes.put(LATEST, event.run, Previous(plan_id))
    if previous := changes.get(ORDER, ""):
        changes.put(ORDER, str(event.seq), previous)
    changes.put(ORDER, "", Previous(plan_id))
    # An outcome that was refused for want of this plan shows that it came first.
    known_at = subjects.get(changes, subjects.awaiting_plan(plan_id)).refused_at
    if key := subjects.of_plan(plan):
        for alias in aliases:
            _adopt(changes, key, alias, event)
        subject = subjects.get(changes, key)
        refused_at = signs.earliest(subject.refused_at, known_at)
        changes.put(SUBJECTS, key, replace(subject, latest_plan=plan_id, refused_at=refused_at))
        plan = replace(plan, before_in_subject=subject.latest_plan, first_attempt=subject.first_attempt)
        known_at = signs.earliest(subject.known_at, refused_at)
        if plan.maturity == "N3" and plan.gates_passed:
            changes.put(CLAIMS, subjects.claim(key, plan.policy, plan.version), Link(plan_id))
    if of_run := changes.get(RUN_OUTCOMES, event.run):
        known_at = signs.earliest(known_at, of_run.observed_at)
    if known_at:  # the sign is earlier in the log, whatever the clock read then
        plan = signs.signed(plan, signs.OutcomeSign(min(known_at, plan.frozen_at), event.seq))
    changes.put(PLAN_OUTCOMES, plan_id, plan)


def _plan(event: Recorded[PlanFrozen]) -> Plan:
    plan = event.data.plan
    work_unit_id, revision = subjects.named_by(event.data)
    return Plan(
        run=event.run,
        seq=event.seq,
        policy=plan.policy.id,
        version=plan.policy.version,
        maturity=plan.policy.maturity,
        repository=plan.binding.repository,
        work_unit_id=work_unit_id,
        source_revision=revision,
        captured_at=plan.binding.captured_at,
        frozen_at=event.clock,
        selected_choice_id=plan.recommendation.selected_choice_id,
        baseline_choice_id=plan.recommendation.baseline_choice_id,
        gates_passed=all(gate.status == "pass" for gate in plan.hard_gates),
        target_size=_selected_size(plan),
    )


def _selected_size(plan: AdaptivePlan) -> int | None:
    """A portfolio has exactly the target size, so a plan with no inputs may still tell it."""
    selected = plan.recommendation.selected_choice_id
    size = next((c.metrics.get("verifier_count") for c in plan.eligible_choices if c.id == selected), None)
    return size if type(size) is int and 0 < size < 2**31 else None


def _with_inputs(plan: Plan, inputs: PlanInputs, work_unit: object) -> Plan:
    from .ave import gates, selection  # a refusal of any event loads this module, and needs no planner

    security = inputs.work_unit.security
    plan = replace(
        plan,
        risk_class=security.risk_class if security else None,
        domain=inputs.verifier_pool.task_domain,
        target_size=selection.target_size(inputs.work_unit),
    )
    if (plan.policy, plan.version) != digests.AVE:
        return plan
    passed = all(gate.passed for gate in gates.check(inputs, work_unit, plan.repository))
    selects = plan.selected_choice_id is not None
    return replace(
        plan,
        gates_intact=passed or not selects,
        simple_choice_id=selection.simple_choice(inputs) if selects and plan.maturity == "N3" else None,
    )


def _adopt(changes: MemoryView, key: str, alias: str, event: Recorded[Any]) -> None:
    """What was known under the alias is known of the subject from now on."""
    if changes.get(ALIASES, alias):
        return
    changes.put(ALIASES, alias, Link(key))
    waiting = subjects.get(changes, alias)
    if waiting.refused_at:
        signs.refused(changes, key, waiting.refused_at)
    if waiting.known_at:
        seq = waiting.outcome_seq or event.seq
        sign = signs.OutcomeSign(waiting.known_at, seq, 0 if waiting.undated else None)
        if waiting.outcome_seq or event.rules < 3:  # those rules took a refused result for a recorded one
            signs.admitted(changes, key, sign)
        else:
            signs.spread(changes, key, subjects.get(changes, key), sign)
