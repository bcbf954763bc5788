"""What a model fills in as a generator or as an evaluator, and nothing else.

Providers' strict structured output wants every field required, no other key allowed, and no description
beside a reference to another model. The descriptions are written for the model.
"""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class _Form(BaseModel):
    model_config = ConfigDict(extra="forbid")


class MadeCheck(_Form):
    """A check that you made yourself."""

    name: str = Field(description="What you ran or examined.")
    result: Literal["pass", "fail"]


class OutputReply(_Form):
    """What you made in this round. Whether the goal is complete is not for you to say."""

    summary: str = Field(description="What you did.")
    artifacts: list[str] = Field(description="The files or other things that you made or changed.")
    checks: list[MadeCheck]
    uncertainties: list[str] = Field(description="Your open doubts.")


class FoundFault(_Form):
    summary: str = Field(description="What is wrong, and where.")


class FoundFaults(_Form):
    """Leave a list empty if you have nothing for it."""

    blocking: list[FoundFault] = Field(description="Faults that must be fixed.")
    important: list[FoundFault] = Field(description="Lesser faults that also prevent completion.")
    missing_evidence: list[FoundFault] = Field(description="What has to be shown before you can approve.")
    residual_risk: list[FoundFault] = Field(description="Risks that may remain in approved work.")


class ResolvedFinding(_Form):
    id: str = Field(description="The id that you were given, such as F1.")
    note: str = Field(description="Why it no longer holds.")


class ReviewReply(_Form):
    """Your review of the output."""

    findings: FoundFaults
    resolved: list[ResolvedFinding] = Field(description="The earlier findings that no longer hold.")
    checks: list[MadeCheck]
    verdict: Literal["approve", "reject"] = Field(
        description="Approve only if blocking, important and missing_evidence are all empty."
    )
