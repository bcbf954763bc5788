"""A plan's outcome as IDKMesh's outcome record."""

from collections.abc import Iterable
from typing import Any

from ..records import Recorded
from . import digests
from .records import COSTS, Outcome, Plan, PlanTerms

EVIDENCE_ONLY = {
    "evidence_only": True,
    **dict.fromkeys(("dispatch", "execute", "approve", "merge", "repository_write"), False),
}
_NOT_CAUSAL = "The shadow choice was not run as an experiment, so this supports no causal claim."


def outcome_record(
    plan_id: str, plan: Plan, terms: PlanTerms, outcome: Outcome, events: Iterable[Recorded[Any]]
) -> dict[str, Any]:
    """With the latest values. `events` are the outcome and its amendments."""
    references, limitations = [], []
    for event in events:
        references += event.data.evidence_refs
        limitations += event.data.limitations
        if event.type == "outcome.amended":
            limitations.append(f"Amended at {digests.short_time(event.recorded_at)}: {event.data.reason}")
    body = {
        "plan_id": plan_id,
        "plan_digest": terms.digest,
        "binding": {
            "repository": plan.repository,
            "source_revision_sha": plan.source_revision,
            "input_digest": terms.input_digest,
        },
        "observed_process": _process(outcome),
        "comparison": _comparison(plan, outcome.actual_choice_id),
        "evidence_refs": sorted(set(references)),
        "limitations": list(dict.fromkeys((*limitations, _NOT_CAUSAL, *_caveats(plan, outcome)))),
        "authority": dict(EVIDENCE_ONLY),
    }
    return {
        "schema_version": "0.1",
        "kind": "idkmesh-adaptive-policy-outcome",
        "evaluator_version": "0.1",
        "record_id": f"adaptive-outcome-{terms.digest[-12:]}-{digests.digest(body)[-12:]}",
        **body,
    }


def _process(outcome: Outcome) -> dict[str, Any]:
    """An outcome that was imported with no time leaves with none, in the format's earlier revision."""
    return {
        "actual_choice_id": outcome.actual_choice_id,
        **({"observed_at": digests.short_time(outcome.observed_at)} if outcome.observed_at else {}),
        "outcome": outcome.outcome,
        "verified_utility": outcome.verified_utility,
        "escaped_defect": outcome.escaped_defect,
        "high_risk_escape": outcome.high_risk_escape,
        "actual_cost": {name: getattr(outcome, name) for name in COSTS},
    }


def _comparison(plan: Plan, actual: str | None) -> dict[str, Any]:
    def matches(choice: str | None) -> bool | None:
        return None if actual is None or choice is None else choice == actual

    return {
        "shadow_choice_id": plan.selected_choice_id,
        "baseline_choice_id": plan.baseline_choice_id,
        "shadow_matches_actual": matches(plan.selected_choice_id),
        "baseline_matches_actual": matches(plan.baseline_choice_id),
        "shadow_counterfactual_observed": False,
        "causal_claim_allowed": False,
    }


def _caveats(plan: Plan, outcome: Outcome) -> list[str]:
    """What the ledger knows and the format has no field for."""
    caveats = {
        f"Not N3 evidence: the plan's class is {plan.evidence}.": plan.evidence != "pre_outcome",
        "The time of the observation is unknown.": outcome.observed_at is None,
        "The outcome contradicts the first attempt's VerificationResult.": plan.contradicted,
    }
    return [text for text, holds in caveats.items() if holds]
