"""The nine hard gates. Nothing makes up for one that fails."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ....formats.unicode import lower
from .. import digests
from ..fields import is_revision

if TYPE_CHECKING:
    from ..inputs import PlanInputs


@dataclass(frozen=True, slots=True)
class GateResult:
    id: str
    passed: bool
    reason: str


def check(inputs: PlanInputs, work_unit: object, repository: str) -> list[GateResult]:
    """Every gate, sorted by id. `work_unit` is that document as it was parsed, for its digest."""
    gates = [*_bindings(inputs, digests.work_unit_digest(work_unit), repository), *_policies(inputs)]
    return sorted(gates, key=lambda gate: gate.id)


def _bindings(inputs: PlanInputs, digest: str, repository: str) -> list[GateResult]:
    unit, bound, pool = inputs.work_unit, inputs.evaluator_plan.binding, inputs.verifier_pool
    revisions = (unit.provenance.source_revision, bound.source_revision, pool.source_revision)
    return [
        _gate(
            "exact-work-unit-digest",
            _fold(bound.work_unit_digest) == digest,
            "The EvaluatorPlan is bound to the WorkUnit's digest.",
            f"The EvaluatorPlan is bound to {_show(bound.work_unit_digest)}, but the WorkUnit is {digest}.",
        ),
        _gate(
            "work-unit-id-version-binding",
            unit.version is not None
            and (bound.work_unit_id, bound.work_unit_version) == (unit.id, unit.version),
            "The EvaluatorPlan is bound to the WorkUnit's id and version.",
            f"The EvaluatorPlan is bound to {_show(bound.work_unit_id)} version "
            f"{_show(bound.work_unit_version)}, but the WorkUnit is {unit.id} version {_show(unit.version)}.",
        ),
        _gate(
            "source-revision-binding",
            is_revision(revisions[0]) and len(set(map(_fold, revisions))) == 1,
            "The WorkUnit, the EvaluatorPlan and the pool name one revision.",
            "One 40-digit revision is needed, but the WorkUnit names {}, the EvaluatorPlan {} "
            "and the pool {}.".format(*map(_show, revisions)),
        ),
        _gate(
            "verifier-pool-binding",
            (pool.repository, pool.work_unit_id) == (repository, unit.id),
            "The pool names this repository and WorkUnit.",
            f"The pool names {_show(pool.work_unit_id)} in {pool.repository}, not {unit.id} in {repository}.",
        ),
    ]


def _policies(inputs: PlanInputs) -> list[GateResult]:
    unit, evaluator, budget = inputs.work_unit, inputs.evaluator_plan, inputs.work_unit.budget
    required = {validator.id for validator in unit.validators if validator.required}
    dropped = sorted(required - set(evaluator.required_validator_ids))
    return [
        _gate(
            "work-unit-v0.2",
            unit.schema_version == "0.2",
            "The WorkUnit's schema_version is 0.2.",
            f"The WorkUnit's schema_version is {_show(unit.schema_version)}, not 0.2.",
        ),
        _gate(
            "evaluator-sovereignty",
            evaluator.policy.require_verifier_distinct_from_worker is True,
            "The EvaluatorPlan requires a verifier other than the worker.",
            "The EvaluatorPlan's require_verifier_distinct_from_worker is not true.",
        ),
        _gate(
            "zero-project-spend",
            budget.project_spend_usd_max == 0 and budget.paid_fallback_allowed is False,
            "The WorkUnit allows no project spend and no paid fallback.",
            "The WorkUnit's budget must have project_spend_usd_max 0 and paid_fallback_allowed false.",
        ),
        _gate(
            "independent-verification-policy",
            unit.verification_policy.independent_from_worker is True,
            "The WorkUnit requires verification that is independent of the worker.",
            "The WorkUnit's independent_from_worker is not true.",
        ),
        _gate(
            "required-validator-binding",
            not dropped,
            "The EvaluatorPlan requires every validator that the WorkUnit does.",
            f"The EvaluatorPlan does not require {_show(', '.join(dropped))}, which the WorkUnit does.",
        ),
    ]


def _gate(name: str, passed: bool, if_passed: str, if_failed: str) -> GateResult:
    return GateResult(name, passed, if_passed if passed else if_failed)


def _fold(text: str | None) -> str:
    return lower((text or "").strip())


def _show(value: object) -> str:
    return "none" if value is None else str(value)[:256]
