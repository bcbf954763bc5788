"""What a plan is made from: IDKMesh's WorkUnit, EvaluatorPlan and verifier observation pool.

Only the fields that the rules read are modelled, since the schemas have changed under the same versions.
What a hard gate tests may be absent: then the gate fails, and the plan records why.
"""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from ...schemas.base import AnyCase, Closed, Instant, Name, Open, Text
from .fields import Amount, Count, PositiveCount, Revision, RiskClass, distinct

MAX_VERIFIERS = 10_000
POOL_FORMAT = {"schema_version": "0.1", "kind": "idkmesh-verifier-observation-pool"}


class WorkProvenance(Open):
    source_revision: str | None = None


class Security(Open):
    risk_class: RiskClass


class Validator(Open):
    id: Text
    required: bool = True


class VerificationPolicy(Open):
    independent_from_worker: bool | None = None
    minimum_independent_verifiers: Count = 0


class Budget(Open):
    project_spend_usd_max: float | None = None
    paid_fallback_allowed: bool | None = None


class WorkUnit(Open):
    schema_version: str | None = None
    id: Name
    version: Count | None = None
    provenance: WorkProvenance = Field(default_factory=WorkProvenance)
    security: Security | None = None
    validators: list[Validator]
    verification_policy: VerificationPolicy = Field(default_factory=VerificationPolicy)
    budget: Budget = Field(default_factory=Budget)

    @model_validator(mode="after")
    def _has_a_risk_class(self) -> Self:
        if self.security is None and self.schema_version == "0.2":
            raise ValueError("security.risk_class is required; add it")
        return self


class WorkBinding(Open):
    work_unit_id: str | None = None
    work_unit_version: Count | None = None
    work_unit_digest: str | None = None
    source_revision: str | None = None


class EvaluatorPolicy(Open):
    require_verifier_distinct_from_worker: bool | None = None


class NamedVerifier(Open):
    id: Text


class EvaluatorPlan(Open):
    id: Name
    binding: WorkBinding
    verifier: NamedVerifier
    required_validator_ids: list[Text]
    policy: EvaluatorPolicy = Field(default_factory=EvaluatorPolicy)


class VerifierIndependence(Open):
    independent_from_worker: bool
    shared_model_family: bool
    shared_runtime: bool


class Reliability(Open):
    basis: Annotated[Literal["live_outcomes", "known_bad_probes", "synthetic", "unknown"], AnyCase]
    alpha: float = Field(ge=1, allow_inf_nan=False)
    beta: float = Field(ge=1, allow_inf_nan=False)
    sample_count: Count
    domain: Text
    observed_at: Instant | None = None
    shift_warning: bool
    source_refs: list[str] = Field(default_factory=list)
    known_bad_probe_trials: Count
    known_bad_probe_breaches: Count

    @model_validator(mode="after")
    def _breaches_are_trials(self) -> Self:
        if self.known_bad_probe_breaches > self.known_bad_probe_trials:
            raise ValueError(
                f"known_bad_probe_breaches ({self.known_bad_probe_breaches}) is more than "
                f"known_bad_probe_trials ({self.known_bad_probe_trials})"
            )
        return self


class PoolVerifier(Open):
    id: Name
    family: Text
    available: bool
    supported_validator_ids: Annotated[list[Text], AfterValidator(lambda ids: distinct(ids, "validator"))]
    review_units: Amount
    queue_load: Amount
    independence: VerifierIndependence
    reliability: Reliability

    @field_validator("id")
    @classmethod
    def _fits_a_portfolio_id(cls, name: str) -> str:
        if "+" in name:
            raise ValueError(f"{name!r} holds a +, which joins the ids in a portfolio's id; rename it")
        return name


class VerifierPool(Open):
    repository: Name
    source_revision: Revision
    captured_at: Instant
    work_unit_id: Text
    task_domain: Name
    worker_id: Text
    reliability_max_age_days: PositiveCount
    verifier_candidates: list[PoolVerifier] = Field(min_length=1, max_length=MAX_VERIFIERS)
    limitations: list[Text] = Field(default_factory=list)

    @field_validator("verifier_candidates")
    @classmethod
    def _each_once(cls, verifiers: list[PoolVerifier]) -> list[PoolVerifier]:
        distinct([verifier.id for verifier in verifiers], "verifier")
        return verifiers

    @model_validator(mode="after")
    def _is_a_pool(self, info: ValidationInfo) -> Self:
        """Rules 1 did not look at either field."""
        for name, known in POOL_FORMAT.items() if info.context != 1 else ():
            if (given := (self.__pydantic_extra__ or {}).get(name, known)) != known:
                raise ValueError(f"{name} is {given!r:.60}, and only a pool with {known!r} can be read")
        return self


class PlanInputs(Closed):
    """The documents that a plan was made from."""

    work_unit: WorkUnit
    evaluator_plan: EvaluatorPlan
    verifier_pool: VerifierPool
