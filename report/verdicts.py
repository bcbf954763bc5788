"""A run's verdicts as blocks of named lines.

Every field of the status and of the gate is spelled out, unless it is empty or a title has said it. So the
page keeps up with whatever those gain.
"""

import shlex
from collections.abc import Collection, Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from string import Formatter
from typing import Any, NamedTuple

import msgspec

from ..errors import Reason
from ..formats.figures import counted, mean
from ..formats.inert import paragraph
from ..ledger.reads.stories import Story
from ..projections.gate.judge import Gate
from ..projections.listing import spaced
from ..projections.loops.status import CheckStatus, FindingStatus, LoopStatus
from ..projections.outcomes.status import OutcomeStatus
from ..projections.outcomes.words import happened
from ..projections.plans.status import PlanStatus
from ..projections.shadow.status import ShadowStatus
from ..projections.stats.facts import FAILURES
from .wording import LONGEST_TEXT, LOOP_TONES, time

Lines = list[tuple[str, str]]
_MOST_ITEMS, _MOST_PLANS = 25, 10
_NAMES = {
    "reasons": "in the way",
    "warnings": "warning",
    "notes": "note",
    "checks": "check",
    "labels": "label",
    "evaluators": "evaluator",
    "all_findings": "finding",
    "advisory_reasons": "advisory",
    "disclosures": "disclosed",
    "initial_shadow_score": "first score",
    "selected_choice_id": "selected",
    "baseline_choice_id": "baseline",
    "arm": "drawn to run",
    "arms": "arm",
    "defects": "defect",
    "earlier": "amended",
}
_LEADS: dict[type, str] = {
    Reason: "{code}: {message}",
    FindingStatus: "{id} ({kind}, {fate}): {summary}",
    CheckStatus: "{name}: {result}",
}
"""How a record's line begins. Its other fields follow by name."""


class Block(NamedTuple):
    title: str
    tone: str
    lines: Lines


def verdicts(story: Story) -> Iterator[Block]:
    if (status := story.status) is None:
        return
    if story.gate is not None:
        yield _gate(story.gate, status.loop)
    if status.loop:
        yield _loop(status.loop)
    if status.shadow:
        yield _shadow(status.shadow)
    if status.outcome:
        yield _outcome(status.outcome)
    if status.usage:
        yield _usage(status.usage)
    yield from map(_plan, status.plans[-_MOST_PLANS:])
    if earlier := len(status.plans[:-_MOST_PLANS]):
        yield Block(f"{counted(earlier, 'earlier plan')} left out; `status` has all", "", [])
    if rest := _lines(status, "run", "loop", "shadow", "outcome", "usage", "plans", "last_seq"):
        yield Block("The run", "", rest)


def _gate(gate: Gate, loop: LoopStatus | None) -> Block:
    """Its reasons are all there. What it only repeats of the loop is in the loop's block."""
    known = _lines(loop) if loop else []
    rest = _lines(gate, "run", "passed", "reasons", "loop", "shadow", "policy")
    lines = [*_each("because", gate.reasons), *(one for one in rest if one not in (*known, ("basis", "run")))]
    if loop and gate.policy == "none":
        lines.append(("policy", "None applies, so the run chose its own checks."))
    title = f"Gate: {'passes' if gate.passed else 'fails'}, on the recorded evidence alone"
    return Block(title, "bad" if not gate.passed else "warn" if gate.warnings else "good", lines)


def _loop(loop: LoopStatus) -> Block:
    waived = sum(finding.fate == "waived" for finding in loop.all_findings)
    title = [
        f"Loop: {loop.status}",
        loop.status == "active" and f"awaiting the {loop.awaiting}",
        waived and f"with {counted(waived, 'finding')} waived",
    ]
    gravest = sorted(loop.all_findings, key=lambda one: one.fate not in ("standing", "waived"))
    loop = replace(loop, all_findings=tuple(gravest))  # in case there are too many to list
    lines = _lines(loop, "objective", "status", "awaiting", "findings", "reasons")
    lines[1:1] = _each("in the way", [one for one in loop.reasons if one.code != "loop.out_of_order"])
    lines += _each("residual risk", loop.findings.residual_risk)
    tone = "warn" if waived and loop.status == "complete" else LOOP_TONES[loop.status]
    return Block(", ".join(part for part in title if isinstance(part, str)), tone, lines)


def _shadow(shadow: ShadowStatus) -> Block:
    lines = _lines(shadow, "shadow_score", "level", "advisory", "stale", "tests", "failed", "observed")
    if shadow.tests:
        source = "observed" if shadow.observed else "claimed"
        lines.insert(0, ("sealed tests", f"{shadow.failed:,} of {shadow.tests:,} did not pass ({source})"))
    if shadow.shadow_score is None:
        return Block("Shadow score: none yet", "", lines)
    doubts = [word for word, holds in (("advisory", shadow.advisory), ("stale", shadow.stale)) if holds]
    title = (
        f"Shadow score: {shadow.shadow_score:g}% ({shadow.level}), {' and '.join(doubts) or 'authoritative'}"
    )
    return Block(title, "warn" if doubts else "good" if shadow.level == "perfect" else "bad", lines)


def _plan(plan: PlanStatus) -> Block:
    lines = _lines(plan, "outcome", "escaped_defect")
    if plan.selected_choice_id is None:
        lines.append(("selected", "nothing: it abstained"))
    if plan.arms and not plan.arm:
        return Block(f"Plan, with results of single arms: {happened(plan)}", "", lines)
    return Block(f"Plan. Outcome: {happened(plan)}", _tone(plan), lines)


def _outcome(outcome: OutcomeStatus) -> Block:
    lines = [("observed by", time(outcome.observed_at))]
    lines += _lines(outcome, "outcome", "escaped_defect", "observed_at")
    return Block(f"Outcome: {happened(outcome)}", _tone(outcome), lines)


def _tone(values: PlanStatus | OutcomeStatus) -> str:
    went_badly = values.escaped_defect or values.outcome in FAILURES
    return "bad" if went_badly else "good" if values.outcome == "succeeded" else ""


def _usage(usage: dict[str, float | None]) -> Block:
    lines = []
    for name, total in usage.items():
        said = "not measured for every step" if total is None else mean(name, total)
        lines.append((spaced(name.removesuffix("_usd")), said))
    return Block("Usage", "", lines)


def _lines(record: object, *without: str) -> Lines:
    """A line for each field, or for each item of one that is a list."""
    lines = []
    for name, value in _members(record).items():
        if value and name not in without:
            if isinstance(value, Mapping):
                value = [f"{key}: {_text(item)}" for key, item in value.items()]
            items = value if isinstance(value, list | tuple) else [value]
            lines += _each(_NAMES.get(name, spaced(name)), items, "%" * name.endswith("score"))
    return lines


def _each(name: str, items: Collection[Any], unit: str = "") -> Lines:
    lines = [(name, _text(item) + unit) for item in list(items)[:_MOST_ITEMS]]
    more = len(items) - len(lines)
    return [*lines, (name, f"and {more:,} more, which `status` or `gate` lists")] if more else lines


def _text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return f"{round(value, 4):,.15g}"
    if isinstance(value, list | tuple):
        return "; ".join(text for _, text in _each("", value))
    if not (members := _members(value)):
        return paragraph(str(value), LONGEST_TEXT)
    if isinstance(value, FindingStatus):
        del members["run"]  # its id has that of another run
    lead = _LEADS.get(type(value), "")
    said = {name: _text(members.pop(name)) for _, name, _, _ in Formatter().parse(lead) if name}
    rest = ", ".join(filter(None, (_phrase(name, member) for name, member in members.items())))
    return "\n".join(filter(None, (lead.format(**said), rest)))


def _phrase(name: str, value: Any) -> str:
    if name == "observed" and isinstance(value, bool):
        return "observed" if value else "claimed"
    if name == "source":
        return "observed" if value == "observed" else f"claimed by the {value}"
    if name == "command" and value:
        return f"as {_text(shlex.join(value))}"
    if not value:
        return ""
    text = f"({_text(value)})" if _members(value) else _text(value)
    return spaced(name) if value is True else f"{spaced(name)} {text}"


def _members(record: object) -> dict[str, Any]:
    if isinstance(record, msgspec.Struct):
        return msgspec.structs.asdict(record)
    return {one.name: getattr(record, one.name) for one in fields(record)} if is_dataclass(record) else {}
