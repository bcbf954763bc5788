"""Imports IDKMesh's plans, outcome records and VerificationResults.

Their events need no ids, since the rules know a plan, an outcome or a result that they have seen.
"""

from contextlib import suppress
from functools import partial
from typing import Any

from ...errors import Denied, NotFound
from ...projections.plans import reads as plans
from ...projections.plans.documents import AdaptivePlan, VerificationResult
from ...projections.plans.events import OutcomeObserved
from ...projections.plans.outcome_documents import read_outcome
from ...schemas.base import validate
from .source import RecognisedFile, SourceFile, Target

_PLANS, _RESULTS, _OUTCOMES = 10, 11, 12
_AN_INPUT = "it is an input of a plan. `plan freeze` takes it."
_COMPANIONS = (
    ({"verifier_candidates"}, "verifier pool", _AN_INPUT),
    ({"binding", "required_validator_ids"}, "EvaluatorPlan", _AN_INPUT),
    ({"objective", "validators"}, "WorkUnit", _AN_INPUT),
    ({"work_unit_id", "worker"}, "ResultManifest", "it is the worker's own report, and no verification."),
    ({"summary_id", "counts"}, "cohort summary", "`cohort` computes it from the plans and outcomes."),
    ({"plans", "outcomes"}, "cohort request", "import the files that it lists, and run `cohort`."),
)


def recognise(source: SourceFile) -> RecognisedFile | None:
    document = source.json
    if not isinstance(document, dict):
        return None
    kind, keys = document.get("kind"), document.keys()
    if kind == "idkmesh-adaptive-policy-plan" or keys >= {"plan_id", "recommendation"}:
        plan = validate(AdaptivePlan, document)
        load = partial(_load_of_plan, "plan.frozen", plan.plan_id, {"plan": document})
        return RecognisedFile("plan", load, (_PLANS, plan.binding.captured_at))
    if (
        kind == "idkmesh-adaptive-policy-outcome"
        or "observed_process" in keys
        or keys >= {"plan_id", "outcome"}
    ):
        data = read_outcome(document) | {"imported": True}
        outcome = validate(OutcomeObserved, data)
        return RecognisedFile(
            "outcome", partial(_load_outcome, outcome, data), (_OUTCOMES, outcome.observed_at or "")
        )
    if "work_unit_id" in keys and keys & {"verifier", "decision_support", "result_manifest_id"}:
        result = validate(VerificationResult, document)
        load = partial(_load_result, result, document)
        return RecognisedFile("VerificationResult", load, (_RESULTS, result.finished_at))
    if "outcome" in keys and keys & {"actual_choice_id", "observed_at", "escaped_defect", "actual_cost"}:
        return RecognisedFile(
            "observation", None, note="it names no plan. Use `outcome observe PLAN --observation FILE`."
        )
    return next(
        (RecognisedFile(name, None, note=note) for needed, name, note in _COMPANIONS if keys >= needed), None
    )


def _load_result(result: VerificationResult, document: dict[str, Any], target: Target) -> None:
    run = target.run or result.work_unit_id
    target.append({"type": "verification.reported", "run": run, "data": {"result": document}})


def _load_outcome(outcome: OutcomeObserved, data: dict[str, Any], target: Target) -> None:
    with suppress(NotFound, Denied):
        # This ledger's own export holds amended values and notes, and is still no second outcome.
        exported = target.backend.read(plans.outcome_record, plan_id=outcome.plan_id)
        if validate(OutcomeObserved, read_outcome(exported)).model_dump() == outcome.model_dump():
            return
    _load_of_plan("outcome.observed", outcome.plan_id, data, target)


def _load_of_plan(event_type: str, plan_id: str, data: dict[str, Any], target: Target) -> None:
    """A plan that is frozen already keeps its run."""
    run = target.run or plan_id
    with suppress(NotFound):
        run = target.backend.read(plans.standing, plan_id=plan_id).run
    target.append({"type": event_type, "run": run, "data": data})
