"""An evidence packet as events, and its verdict under the same rules as any loop, without a ledger."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from ....errors import Malformed, Reason
from ....formats import strict_json
from ....schemas.base import validate, validate_json
from ... import engine
from ...records import MemoryView, Recorded
from .. import status as loops
from .document import Packet, blank_round

_RUN = "packet"


class PacketEvent(NamedTuple):
    """One event of a packet, and the path of the part that it comes from."""

    path: str
    type: str
    data: dict[str, Any]


@dataclass(frozen=True, slots=True)
class PacketVerdict:
    """Each problem starts with the path of its part."""

    errors: tuple[str, ...]
    warnings: tuple[str, ...] = ()
    complete: bool = False


def read(document: Any) -> list[PacketEvent]:
    """The packet's events. Raises Malformed if it lacks a part or contradicts itself."""
    if contradictions := _contradictions(validate(Packet, document)):
        raise Malformed(*contradictions)
    return list(_steps(document))


def judge(document: Any) -> PacketVerdict:
    try:
        return _judge(document, _contradictions(validate(Packet, document)))
    except Malformed as error:
        problems = tuple(reason.message for reason in error.reasons)
    if not isinstance(document, dict):
        return PacketVerdict(problems)
    return PacketVerdict(problems + _judge(_readable(document), []).errors)


def _judge(packet: dict[str, Any], errors: list[str]) -> PacketVerdict:
    view = MemoryView()
    for seq, step in enumerate(_steps(packet), 1):
        event = _recorded(seq, step)
        errors += [_line(step.path, reason) for reason in engine.decide(view, event)]
        engine.evolve(view, event)  # even when refused, so that the later rounds' problems show too
    loop = loops.status(view, _RUN)
    assert loop is not None
    # A packet has no actors, so it cannot be blamed for not naming them.
    warnings = (warning for warning in loop.warnings if warning.code != "loop.unattributed")
    lines = tuple(_line("rounds" if w.code.startswith("loop.") else "packet", w) for w in warnings)
    return PacketVerdict(tuple(errors), lines, loop.status == "complete" and not errors)


def _readable(document: dict[str, Any]) -> dict[str, Any]:
    """The packet with a blameless stand-in for each malformed part, so that the others are still judged."""
    goal = {"objective": "?", "status": "active"}
    packet: dict[str, Any] = {"goal": goal, "rounds": [blank_round()], "acceptance": ["?"]}

    def fits(**part: Any) -> bool:
        try:
            validate(Packet, packet | part)
        except Malformed:
            return False
        return True

    parts = {"independence": document.get("independence"), "acceptance": document.get("acceptance", [])}
    rounds = document["rounds"] if isinstance(document.get("rounds"), list) else []
    return {
        **packet,
        **{name: part for name, part in parts.items() if fits(**{name: part})},
        "rounds": [round_ if fits(rounds=[round_]) else blank_round() for round_ in rounds],
    }


def _contradictions(packet: Packet) -> list[str]:
    problems = []
    last, route = len(packet.rounds) - 1, packet.rounds[-1].route
    if (packet.goal.status == "complete") != (route == "complete"):
        problems.append(
            f"goal.status: is {packet.goal.status}, but rounds[{last}].route is {route}; "
            "the goal is complete exactly when the last route is"
        )
    if packet.independence and packet.goal.independence:
        problems.append("goal.independence: would be hidden by the packet's own independence; keep only one")
    for flag in ("produced_generator_output", "produced_evaluator_output"):
        if packet.recorder and getattr(packet.recorder, flag):
            problems.append(
                f"recorder.{flag}: must be false: the recorder only records (loop.recorder_is_author)"
            )
    return problems


def _steps(packet: dict[str, Any]) -> Iterator[PacketEvent]:
    goal = {key: value for key, value in packet["goal"].items() if key != "status"}
    if packet.get("independence") is not None:
        goal["independence"] = packet["independence"]
    path = "independence" if "independence" in goal else "goal"
    yield PacketEvent(path, "goal.created", {**goal, "packet": {"recorder": packet.get("recorder")}})
    for index, round_ in enumerate(packet["rounds"]):
        route = round_["route"].strip().lower()
        path, is_last = f"rounds[{index}]", index == len(packet["rounds"]) - 1
        # What is still as the template had it has not happened. A claim of completion is judged as it is.
        evaluated = not _untouched(round_["evaluator"]) or route == "complete"
        generated = not _untouched(round_["generator"]) or evaluated
        evaluated = evaluated or (generated and route == "continue" and not is_last)
        if generated:
            yield PacketEvent(f"{path}.generator", "generator.output", round_["generator"])
        if evaluated:
            yield PacketEvent(f"{path}.evaluator", "evaluator.findings", round_["evaluator"])
        if evaluated or route == "blocked":
            rest = {key: value for key, value in round_.items() if key not in ("generator", "evaluator")}
            if route == "complete":  # a round's own criteria count too, since one may be unmet
                rest["acceptance"] = [*rest.get("acceptance", []), *packet.get("acceptance", [])]
            yield PacketEvent(f"{path}.route", "route.selected", {**rest, "route": route})


def _untouched(part: dict[str, Any]) -> bool:
    """Whether it holds only blank text and empty lists."""
    return all(_untouched(value) if isinstance(value, dict) else _is_empty(value) for value in part.values())


def _is_empty(value: Any) -> bool:
    return not (value.strip() if isinstance(value, str) else value)


def _recorded(seq: int, step: PacketEvent) -> Recorded[Any]:
    sent = strict_json.encode(step.data)
    data = validate_json(engine.model(step.type), sent, step.path)
    settled = engine.settled(step.type, data, engine.RULES)
    return Recorded(
        seq, engine.RULES, "", step.type, _RUN, None, None, (), "main", None, "", data, settled, sent.decode()
    )


def _line(path: str, reason: Reason) -> str:
    return f"{path}: {reason.message} ({reason.code})"
