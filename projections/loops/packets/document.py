"""An evidence packet: a whole loop in one file. Unlike in an event, no list may be left out.

It has at least one round, and `goal.status` is `complete` exactly when the last route is. Its recorder is
`main`, which has produced neither output.
"""

from typing import Annotated, Any, Literal

from pydantic import Field

from ....schemas.base import AnyCase, Open
from ..events import (
    AcceptanceList,
    Checks,
    EvaluatorFindings,
    FindingList,
    Findings,
    GeneratorOutput,
    GoalCreated,
    Independence,
    RouteSelected,
)


class PacketGoal(GoalCreated):
    status: Annotated[Literal["active", "complete", "blocked"], AnyCase]


class PacketIndependence(Independence):
    subagent_tools_available: bool
    roles_simulated: bool
    complete_adversarial_loop: bool


class PacketRecorder(Open):
    role: Annotated[Literal["main"], AnyCase]
    produced_generator_output: bool
    produced_evaluator_output: bool


class PacketOutput(GeneratorOutput):
    artifacts: list[Any]
    checks: Checks
    uncertainties: list[Any]


class PacketFindings(Findings):
    blocking: FindingList
    important: FindingList
    missing_evidence: FindingList
    residual_risk: FindingList


class PacketEvaluation(EvaluatorFindings):
    findings: PacketFindings
    checks: Checks


class PacketRound(RouteSelected):
    generator: PacketOutput
    evaluator: PacketEvaluation


class Packet(Open):
    goal: PacketGoal
    rounds: Annotated[list[PacketRound], Field(min_length=1)]
    acceptance: AcceptanceList = Field(default_factory=list)
    independence: PacketIndependence | None = None
    recorder: PacketRecorder | None = None


def blank_round() -> dict[str, Any]:
    return {
        "generator": {"summary": "", "artifacts": [], "checks": [], "uncertainties": []},
        "evaluator": {"findings": {name: [] for name in Findings.model_fields}, "checks": []},
        "route": "continue",
    }


def honest_recorder() -> dict[str, Any]:
    return {"role": "main", "produced_generator_output": False, "produced_evaluator_output": False}


def template(objective: str) -> dict[str, Any]:
    """A packet to fill in. As it stands, it is a valid active loop."""
    return {
        "goal": {"objective": objective, "status": "active", "codex_goal_used": True},
        "independence": {
            "subagent_tools_available": True,
            "roles_simulated": False,
            "complete_adversarial_loop": True,
            "statement": "",
        },
        "recorder": honest_recorder(),
        "rounds": [blank_round()],
        "acceptance": [],
    }
