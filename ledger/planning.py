"""Turns a user's documents into plans and outcomes."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import orjson
from pydantic import BaseModel

from ..errors import NotFound, Reason, Refused, UsageError, within
from ..formats import files, strict_json
from ..formats.arguments import as_tuple
from ..formats.files import Document
from ..projections.plans import digests
from ..projections.plans import reads as plans
from ..projections.plans.ave import planner
from ..projections.plans.documents import VerificationResult
from ..projections.plans.events import OutcomeObserved
from ..projections.plans.fields import Maturity
from ..projections.plans.inputs import EvaluatorPlan, PlanInputs, VerifierPool, WorkUnit
from ..schemas.base import Closed, Name, Text, validate, validate_json
from .clerk import Clerk
from .entry import Receipt
from .write.uploads import Attachments

M = TypeVar("M", bound=BaseModel)


@dataclass(frozen=True, slots=True)
class FrozenPlan:
    """`plan` is the document, in IDKMesh's format, or the `data` of a `plan.recorded`.

    `arm` is the choice that the ledger drew to run, if the plan is randomised.
    """

    plan_id: str
    run: str
    receipt: Receipt
    plan: dict[str, Any]
    arm: str | None = None


@dataclass(frozen=True, slots=True)
class Observed:
    """The receipt of a VerificationResult, and by plan id those of the outcomes that it gave."""

    receipt: Receipt
    run: str
    joined: dict[str, Receipt]


class _Request(Closed):
    repository: Name
    maturity: Maturity
    input_refs: list[Text]
    evidence_refs: list[Text]


def frozen_data(
    work_unit: Document,
    evaluator_plan: Document,
    verifier_pool: Document,
    repository: str | None,
    maturity: str,
    input_refs: Iterable[str],
    evidence_refs: Iterable[str],
) -> dict[str, Any]:
    """The `data` of the `plan.frozen` for AVE-core's plan."""
    unit, unit_document = read_document(WorkUnit, work_unit, "work_unit")
    evaluator, evaluator_document = read_document(EvaluatorPlan, evaluator_plan, "evaluator_plan")
    pool, pool_document = read_document(VerifierPool, verifier_pool, "verifier_pool")
    asked = {
        "repository": pool.repository if repository is None else repository,
        "maturity": maturity,
        "input_refs": [*as_tuple(input_refs)],
        "evidence_refs": [*as_tuple(evidence_refs)],
    }
    request = validate_json(_Request, strict_json.encode(asked))
    documents = {
        "work_unit": unit_document,
        "evaluator_plan": evaluator_document,
        "verifier_pool": digests.normalised_pool(pool_document),
    }
    inputs = PlanInputs(work_unit=unit, evaluator_plan=evaluator, verifier_pool=pool)
    return {"plan": planner.build(inputs, documents, **request.model_dump()), "inputs": documents}


def freeze(clerk: Clerk, data: dict[str, Any], run: str | None, event_id: str | None) -> FrozenPlan:
    """Records what `frozen_data` gave. A plan that was frozen before stays in its first run."""
    run, plan_id = run or data["inputs"]["work_unit"]["id"], data["plan"]["plan_id"]
    receipt = clerk.append({"type": "plan.frozen", "run": run, "id": event_id, "data": data})
    return FrozenPlan(plan_id, clerk.read(plans.standing, plan_id=plan_id).run, receipt, data["plan"])


def observe(
    clerk: Clerk,
    given: Document,
    plan_id: str | None,
    measurements: Mapping[str, Any],
    run: str | None,
    event_id: str | None,
    attachments: Attachments | None = None,
) -> Observed:
    """Records a VerificationResult, with any attachments, and joins it."""
    result, document = read_document(VerificationResult, given, "result")
    if taken := {"plan_id", "outcome", "observed_at", "precision", "imported", "arm"} & set(measurements):
        raise UsageError(f"the result supplies {', '.join(sorted(taken))}; leave that out")
    validate(OutcomeObserved, {"plan_id": plan_id or "-", "outcome": "unknown", **measurements})

    named_run = run

    def joining() -> plans.Joining:
        return clerk.read(
            plans.joining,
            work_unit_id=result.work_unit_id,
            revision=result.provenance.source_revision,
            attempt=result.attempt,
            plan_id=plan_id,
            named_run=named_run,
        )

    with suppress(NotFound):
        run = run or joining().run
    run = run or result.work_unit_id
    # The result is committed on its own and first. If its outcome is then refused, as when it predates
    # the plan, the plan must not be left looking pending.
    receipt = clerk.append(
        {"type": "verification.reported", "run": run, "id": event_id, "data": {"result": document}},
        attachments,
    )
    found = joining()
    outcomes = [merged(outcome, measurements) for outcome in found.outcomes]
    drafts = [clerk.draft({"type": "outcome.observed", "run": run, "data": data}) for data in outcomes]
    joined: dict[str, Receipt] = {}
    reasons = list(found.reasons)
    for outcome, answer in zip(outcomes, clerk.backend.append_each(drafts) if drafts else [], strict=True):
        if isinstance(answer, Refused):
            kept = f"The result is recorded (entry {receipt.seq}), and not joined to {outcome['plan_id']}."
            reasons += (Reason(one.code, f"{one.message} {kept}") for one in answer.reasons)
        else:
            joined[outcome["plan_id"]] = answer
    if reasons:
        raise Refused(reasons)
    return Observed(receipt, run, joined)


def merged(outcome: Mapping[str, Any], more: Mapping[str, Any]) -> dict[str, Any]:
    """`more` adds to an outcome's costs, references and limitations, and replaces its other values."""
    data = dict(outcome)
    for name, value in more.items():
        known = data.get(name)
        if isinstance(known, dict) and isinstance(value, dict):
            value = known | value
        elif isinstance(known, list) and isinstance(value, list):
            value = known + value
        data[name] = value
    return data


def read_document(model: type[M], given: Document, name: str) -> tuple[M, dict[str, Any]]:
    """A document as a model, and as JSON. Problems name its file, or else its role."""
    if isinstance(given, str | os.PathLike):
        document = files.read_json(given)
        with within(files.label(given)):
            return validate(model, document), document
    content = strict_json.encode(given, name)
    return validate_json(model, content, name), orjson.loads(content)


def ave_plan(
    work_unit: Document,
    evaluator_plan: Document,
    verifier_pool: Document,
    *,
    repository: str | None = None,
    maturity: str = "N2",
    input_refs: Iterable[str] = (),
    evidence_refs: Iterable[str] = (),
) -> dict[str, Any]:
    """The plan that `Ledger.freeze_plan` would record. This records nothing, so it is never N3 evidence."""
    data = frozen_data(
        work_unit, evaluator_plan, verifier_pool, repository, maturity, input_refs, evidence_refs
    )
    plan: dict[str, Any] = data["plan"]
    return plan
