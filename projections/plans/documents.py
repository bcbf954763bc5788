"""IDKMesh's adaptive-policy plan and VerificationResult, read tolerantly: unknown fields are kept."""

from typing import Annotated, Any, Literal

from pydantic import Field

from ...schemas.base import AnyCase, Instant, Name, Open, Text
from .fields import Amount, Maturity, PositiveCount, PrefixedDigest, Revision
from .inputs import NamedVerifier


class PlanBinding(Open):
    repository: Name
    source_revision_sha: Revision
    captured_at: Instant
    input_digest: PrefixedDigest
    input_refs: list[str] = Field(default_factory=list)


class PlanPolicy(Open):
    id: Name
    version: Name
    maturity: Maturity


class HardGate(Open):
    id: Text
    status: Annotated[Literal["pass", "fail"], AnyCase]
    reason: str = ""


class Choice(Open):
    id: Text
    metrics: dict[str, Any] = Field(default_factory=dict)


class ExpectedCost(Open):
    project_spend_usd: float | None = None


class Recommendation(Open):
    selected_choice_id: Text | None = Field(description="Null when the policy abstains.")
    baseline_choice_id: Text | None = None
    reasons: list[str] = Field(default_factory=list)
    expected_cost: ExpectedCost | None = None


class AdaptivePlan(Open):
    """What a policy would recommend, had it any authority."""

    plan_id: Name
    mode: Annotated[str, AnyCase] = "shadow"
    binding: PlanBinding
    policy: PlanPolicy
    hard_gates: list[HardGate] = Field(min_length=1)
    eligible_choices: list[Choice]
    recommendation: Recommendation
    authority: dict[str, bool] = Field(description="advisory_only is true, and all else false.")


class ResultProvenance(Open):
    source_revision: Name


class Resources(Open):
    compute_units: Amount | None = None


class VerificationResult(Open):
    """A verifier's finding on one attempt at a WorkUnit."""

    id: str | None = None
    work_unit_id: Name
    attempt: PositiveCount = 1
    status: Annotated[Literal["passed", "failed", "inconclusive", "error", "timeout", "cancelled"], AnyCase]
    finished_at: Instant
    verifier: NamedVerifier | None = None
    resources: Resources | None = None
    provenance: ResultProvenance
