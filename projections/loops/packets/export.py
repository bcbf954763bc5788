"""A loop's events as an evidence packet again. A round that is under way shows as `continue`."""

from collections.abc import Iterable
from typing import Any

from ...records import Recorded
from ...wording.reading import reading_of
from ..checks import commands
from ..records import Loop, NamedCheck
from ..roles import DISCLOSURE, not_adversarial
from ..status import FindingStatus
from .document import blank_round, honest_recorder

_OBSERVATIONS = ("git_checkout", "git_change", "git_tree", "restates", "observed")
_FATE = ("id", "summary", "fate", "settled_by", "note")


def as_packet(
    loop: Loop, observed: list[NamedCheck], settled: list[FindingStatus], events: Iterable[Recorded[Any]]
) -> dict[str, Any]:
    """`settled` are the findings of the last round, where the loop is complete in spite of them."""
    packet: dict[str, Any] = {"goal": {}, "rounds": [], "acceptance": []}
    rounds, output, is_open, statement = packet["rounds"], None, False, None
    unfailed: list[Any] = []  # the checks of the last round's evaluators, but for those that failed
    for event in events:
        data = event.sent()
        for key in _OBSERVATIONS:  # a packet is only a claim, and its findings have no ids
            if key in type(event.data).model_fields and getattr(event.data, key) is not None:
                del data[key]
        if event.type in ("goal.created", "route.selected") and (said := data.pop("independence", None)):
            statement = said.get("statement") or statement or ""
        match event.type:
            case "goal.created":
                data.pop("packet", None)
                data.pop("session", None)
                packet["goal"] = {**data, "status": loop.status}
            case "generator.output":
                rounds.append(blank_round())
                output = rounds[-1]["generator"]
                output.update(data)
                is_open, unfailed = True, []
            case "evaluator.findings" | "evaluator.observed":
                for key in ("revision", "output_seq"):  # a round's reviews are merged, and positions are lost
                    if getattr(event.data, key) is not None:
                        del data[key]
                read = zip(data.get("checks", ()), reading_of(event).results, strict=True)
                unfailed += (check for check, result in read if result.verdict != "failed")
                if reading_of(event).approves and not data.get("checks"):
                    data["checks"] = [{"name": "verdict", "result": "pass"}]
                _merge(rounds[-1]["evaluator"], data)
            case "route.selected":
                rounds += [] if is_open else [blank_round()]
                packet["acceptance"] = data.pop("acceptance", packet["acceptance"])
                # A route may carry any key, and none of them may replace what the agents said.
                notes = {key: value for key, value in data.items() if key not in rounds[-1]}
                rounds[-1].update(notes, route=event.data.route)
                is_open = False
            case "loop.reopened":
                rounds[-1]["route"], is_open = "continue", True
    rounds += [] if rounds else [blank_round()]
    if settled:
        _set_aside(rounds[-1], settled, unfailed)
    if output is not None:
        output["checks"] += _observed(loop, observed)
    if statement is not None:
        packet["independence"] = _independence(loop, statement)
    if not loop.roles.simulated:  # the ledger refuses any other recorder
        packet["recorder"] = honest_recorder() | {"produced_generator_output": loop.roles.by_main_agent}
    return packet


def _merge(evaluation: dict[str, Any], further: dict[str, Any]) -> None:
    for name, findings in further.pop("findings").items():
        evaluation["findings"][name] += findings
    evaluation["checks"] += further.pop("checks", [])
    evaluation.update(further)


def _set_aside(round_: dict[str, Any], settled: list[FindingStatus], checks: list[Any]) -> None:
    """A packet's findings all stand. So the evaluation moves to `settled`, and what still holds is left."""
    said, kept = round_["evaluator"], blank_round()["evaluator"]
    fates = [{name: getattr(each, name) for name in _FATE} for each in settled]
    round_ |= {"evaluator": kept, "settled": {"evaluator": said, "findings": fates}}
    kept["findings"]["residual_risk"] = said["findings"]["residual_risk"]
    is_waived = any(each.fate == "waived" for each in settled)
    kept["checks"] = checks or [{"name": "waiver", "result": "pass"}] * is_waived


def _observed(loop: Loop, observed: list[NamedCheck]) -> list[dict[str, Any]]:
    """The executed checks that bear on the verdict, so that the packet gets the same one."""
    return [
        {"name": run.name, "result": "fail" if run.unanswered_failure else "pass", "exit_code": run.exit_code}
        for run in observed
        if run.unanswered_failure or not commands.is_stale(loop, run)
    ]


def _independence(loop: Loop, statement: str) -> dict[str, Any]:
    if loop.roles.simulated and DISCLOSURE not in statement.lower():
        statement = f"{statement} Roles were simulated: this was {DISCLOSURE}.".strip()
    return {
        "subagent_tools_available": not loop.roles.without_subagents,
        "roles_simulated": loop.roles.simulated,
        "complete_adversarial_loop": not_adversarial(loop.roles) is None,
        "statement": statement,
    }
