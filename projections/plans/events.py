"""The `data` of the events about plans, outcomes and cohorts."""

from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from ...formats.dates import Precision
from ...schemas.base import Closed, Instant, Name, Since, Text
from ..outcomes.events import OutcomeWord
from . import digests
from .documents import AdaptivePlan, VerificationResult
from .fields import Amount, Margin, Maturity, PositiveCount, PrefixedDigest, RiskClass, Share
from .inputs import PlanInputs


class PlanFrozen(Closed):
    """A shadow policy's plan, recorded before its outcome."""

    plan: AdaptivePlan
    inputs: PlanInputs | None = None
    work_unit_id: Name | None = Field(default=None, description="Gives a plan with no inputs its subject.")

    @model_validator(mode="after")
    def _has_one_work_unit(self) -> Self:
        if self.inputs and self.work_unit_id not in (None, self.inputs.work_unit.id):
            raise ValueError("work_unit_id is not the id of inputs.work_unit; leave it out")
        return self


class PlanRecorded(Closed):
    """Any policy's choice for any subject, recorded before its outcome."""

    policy: Name
    version: Name = "1"
    subject: Name = Field(description="The piece of work, such as a task's id.")
    choice: Name
    baseline: Name = Field(description="What would be done without the policy.")
    probability: Share | None = Field(default=None, description="That the choice succeeds.")
    labels: dict[Name, str] | None = None
    maturity: Maturity = "N3"
    randomize: Annotated[bool | None, Since(3)] = Field(
        default=None, description="The ledger draws whether the choice or the baseline is to run."
    )

    @model_validator(mode="after")
    def _draws_before_the_outcome(self) -> Self:
        if self.randomize and self.maturity != "N3":
            raise ValueError("a dry run has no draw; leave out randomize, or the maturity")
        return self

    @cached_property
    def digest(self) -> str:
        given = self.model_dump(exclude=None if self.randomize else {"randomize"})
        return digests.digest({name: value for name, value in given.items() if value or value == 0})

    @property
    def plan_id(self) -> str:
        return f"plan-{self.digest[-16:]}"


class ActualCost(Closed):
    project_spend_usd: Amount | None = None
    compute_units: Amount | None = None
    review_units: Amount | None = None
    human_attention_units: Amount | None = None


class Measurements(Closed):
    """What an outcome and its amendments may say. Null means not measured."""

    plan_id: Name
    arm: Annotated[Text | None, Since(2)] = Field(
        default=None, description="The one choice that this is the result of. Each choice can have one."
    )
    actual_choice_id: Text | None = Field(default=None, description="The plan's choice that was really used.")
    verified_utility: Amount | None = None
    escaped_defect: bool | None = None
    high_risk_escape: bool | None = Field(default=None, description="True implies an escaped defect.")
    actual_cost: ActualCost | None = None
    evidence_refs: list[Text] = Field(default_factory=list)
    limitations: list[Text] = Field(default_factory=list)

    @model_validator(mode="after")
    def _an_escape_is_a_defect(self) -> Self:
        if self.high_risk_escape and self.escaped_defect is False:
            raise ValueError("high_risk_escape is true, so escaped_defect cannot be false")
        return self

    @model_validator(mode="after")
    def _an_arm_ran(self) -> Self:
        if self.arm is not None and self.actual_choice_id not in (None, self.arm):
            raise ValueError("the arm is the choice that was used, so leave actual_choice_id out")
        return self


class OutcomeObserved(Measurements):
    """What real verification found. It belongs to its plan's run."""

    outcome: OutcomeWord
    observed_at: Instant | None = Field(
        default=None, description="Default: now, unless the outcome is imported."
    )
    precision: Annotated[Precision | None, Since(2)] = Field(
        default=None, description="observed_at is only the start of this much time."
    )
    plan_digest: PrefixedDigest | None = None
    imported: bool = Field(
        default=False, description="It is history: with no observed_at, its time is unknown."
    )


class OutcomeAmended(Measurements):
    """A correction or a later measurement. What it leaves out or null stays as it was."""

    reason: Text
    outcome: OutcomeWord | None = None

    @model_validator(mode="before")
    @classmethod
    def _keeps_the_time(cls, given: Any) -> Any:
        if isinstance(given, dict) and "observed_at" in given:
            raise ValueError("an amendment cannot change observed_at; remove it")
        return given

    @model_validator(mode="after")
    def _amends_something(self) -> Self:
        said = self.model_dump(exclude={"plan_id", "arm", "reason"}, exclude_none=True)
        if all(value in ([], {}) for value in said.values()):
            raise ValueError("the amendment changes nothing; give a correction or a measurement")
        return self


class VerificationReported(Closed):
    """A VerificationResult. It needs no plan, and shows that its subject's outcome exists."""

    result: VerificationResult


class CohortFilter(Closed):
    """Which plans count. A field that is left out matches all."""

    policy: Name | None = None
    version: Name | None = None
    repository: Name | None = None
    risk_class: RiskClass | None = None
    domain: Name | None = None
    target_size: PositiveCount | None = None
    since: Instant | None = Field(default=None, description="Captured at or after this time.")
    until: Instant | None = Field(default=None, description="Captured before this time.")
    labels: Annotated[dict[Name, str] | None, Since(2)] = None
    min_lead_hours: Annotated[Amount | None, Since(2)] = Field(
        default=None, description="Leaves out a plan whose outcome came sooner after its freeze."
    )


class PromotionThresholds(Closed):
    """One that is left out takes the default of the day on which the cohort is registered."""

    min_plans: PositiveCount = Field(
        default=30, description="With fewer plans, a condition is short of data."
    )
    min_disagreement: Share = 0.1
    max_failed_gates: Share = 0.05
    min_cost_coverage: Share = 0.8
    min_escape_coverage: Share = 0.5
    max_simple_agreement: Share = 0.9


class CohortRegistered(Closed):
    """A cohort's filter, thresholds and margin, fixed before its plans exist."""

    name: Name
    filter: CohortFilter = Field(default_factory=CohortFilter)
    thresholds: PromotionThresholds = Field(default_factory=PromotionThresholds)
    margin: Annotated[Margin | None, Since(3)] = Field(
        default=None, description="How much less success is still no worse, such as 0.05."
    )

    def settle(self) -> dict[str, Any]:
        return {"thresholds": self.thresholds.model_dump()}
