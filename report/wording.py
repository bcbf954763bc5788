"""A run's verdicts in the page's words. A tone is `good`, `warn`, `bad`, `plain` or empty."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..errors import Reason
from ..formats.figures import counted, mean
from ..formats.inert import clipped, paragraph
from ..ledger.reads.stories import Story, TimelineItem
from ..projections.loops.status import LoopStatus
from ..projections.outcomes.status import OutcomeStatus
from ..projections.outcomes.words import happened
from ..projections.plans.status import PlanStatus
from ..projections.shadow.status import ShadowStatus
from ..projections.stats import measures
from ..projections.stats.facts import FAILURES, RunFacts
from ..schemas.event_types import REFUSED

TonedText = tuple[str, str]
Lines = list[tuple[str, str]]
Block = tuple[str, str, Lines]
_LOOP_TONES = {"complete": "good", "blocked": "bad", "active": "plain"}
_EVENT_TONES = {
    REFUSED: "bad",
    **dict.fromkeys(("seal.broken", "spec.truncated", "hook.blocked", "hook.released"), "warn"),
}
_EMPTY = ("", "")
_TEXT, _LINES, _PLANS = 500, 25, 10


def cells(run: RunFacts) -> tuple[TonedText, ...]:
    """A run's row: its model, loop, shadow score, outcome and refusals."""
    model = clipped(run.model or run.family or "", 60)
    refusals = f"{run.refusals:,}" if run.refusals else ""
    return (model, ""), _loop_cell(run), _score_cell(run), _outcome_cell(run), (refusals, "")


def objective(story: Story) -> str:
    return paragraph(story.status.loop.objective, _TEXT) if story.status and story.status.loop else ""


def verdicts(story: Story) -> Iterator[Block]:
    if (status := story.status) is None:
        return
    blocks = [
        *([_loop(status.loop)] if status.loop else []),
        *([_shadow(status.shadow)] if status.shadow else []),
        *([_outcome(status.outcome)] if status.outcome else []),
        *([_usage(status.usage)] if status.usage else []),
        *map(_plan, status.plans[-_PLANS:]),
    ]
    if len(status.plans) > _PLANS:
        blocks.append((f"{counted(len(status.plans) - _PLANS, 'earlier plan')} left out", "", []))
    for title, block_tone, lines in blocks:
        rest = [("left out", f"{len(lines) - _LINES:,} more; `status` has all.")] if lines[_LINES:] else []
        yield title, block_tone, [(name, paragraph(text, _TEXT)) for name, text in lines[:_LINES] + rest]


def filters(only: Mapping[str, Any]) -> list[str]:
    """What follows "Only runs", for each filter."""
    said = {"since": "begun from {}", "until": "begun before {}", "status": "whose loop is {}"}
    parts = [text.format(only[name]) for name, text in said.items() if only.get(name)]
    parts += (f"labelled {name}={value}" for name, value in (only.get("labels") or {}).items())
    return [clipped(part, 100) for part in parts]


def short(count: int) -> str:
    return str(count) if count < 1000 else f"{count / 1000:.{int(count < 9950)}f}k"


def tone(moment: TimelineItem) -> str:
    return _EVENT_TONES.get(moment.type, "")


def time(at: str | None) -> str:
    return f"{at[:19].replace('T', ' ')} UTC" if at else ""


def _loop_cell(run: RunFacts) -> TonedText:
    if run.loop is None:
        return _EMPTY if run.started else ("never started", "warn")
    return f"{run.loop.status}, {counted(run.loop.rounds, 'round')}", _LOOP_TONES[run.loop.status]


def _score_cell(run: RunFacts) -> TonedText:
    if run.score is None:
        return _EMPTY
    if run.score.advisory or run.score.stale:
        return f"{run.score.final:g}%, {'advisory' if run.score.advisory else 'stale'}", "warn"
    return f"{run.score.final:g}%", "good" if measures.perfect(run) else "bad"


def _outcome_cell(run: RunFacts) -> TonedText:
    if run.plans is None:
        return _EMPTY
    said = ", ".join(run.plans.outcomes)
    if run.plans.escaped_defect:
        escape = "high-risk escape" if run.plans.high_risk_escape else "defect escaped"
        return ", ".join(filter(None, (said, escape))), "bad"
    if not (said or run.plans.went_well):
        return ("not yet known", "plain") if run.plans.missing_outcome else _EMPTY
    said = said or "no defect escaped"
    return said, "good" if measures.succeeded(run) else "bad" if measures.failed(run) else "plain"


def _loop(loop: LoopStatus) -> Block:
    awaiting = f", awaiting the {loop.awaiting}" if loop.status == "active" else ""
    lines = [("rounds", str(loop.rounds))]
    if loop.refused_completions:
        lines.append(("overclaimed", f"{counted(loop.refused_completions, 'completion')} refused"))
    lines += _said("in the way", (reason for reason in loop.reasons if reason.code != "loop.out_of_order"))
    lines += _said("warning", loop.warnings)
    lines += [("residual risk", risk) for risk in loop.findings.residual_risk]
    lines += [("label", f"{name}={value}") for name, value in loop.labels.items()]
    return f"Loop: {loop.status}{awaiting}", _LOOP_TONES[loop.status], lines


def _shadow(shadow: ShadowStatus) -> Block:
    lines = [("independence", shadow.independence), ("conformance", f"level {shadow.conformance_level}")]
    if shadow.tests:
        source = "observed" if shadow.observed else "claimed"
        lines.insert(0, ("sealed tests", f"{shadow.failed:,} of {shadow.tests:,} did not pass ({source})"))
    if shadow.initial_shadow_score is not None and shadow.cycles_completed:
        cycles = counted(shadow.cycles_completed, "hardening cycle")
        lines.insert(0, ("first score", f"{shadow.initial_shadow_score:g}%, before {cycles}"))
    lines += _said("advisory", shadow.advisory_reasons) + _said("disclosed", shadow.disclosures)
    lines += _said("warning", shadow.warnings)
    if shadow.shadow_score is None:
        return "Shadow score: none yet", "", lines
    doubts = [word for word, holds in (("advisory", shadow.advisory), ("stale", shadow.stale)) if holds]
    title = f"Shadow score: {shadow.shadow_score:g}%, {' and '.join(doubts) or 'authoritative'}"
    return title, "warn" if doubts else "good" if shadow.level == "perfect" else "bad", lines


def _plan(plan: PlanStatus) -> Block:
    lines = [
        ("plan", f"{plan.plan_id} ({plan.maturity})"),
        ("evidence", f"{plan.evidence}; timing {plan.timing}"),
        ("selected", plan.selected_choice_id or "nothing: it abstained"),
        ("baseline", plan.baseline_choice_id or "none"),
        *(("arm", f"{choice}: {outcome}") for choice, outcome in plan.arms.items()),
        *_said("warning", plan.warnings),
    ]
    if plan.days_late:
        lines.append(("warning", f"It was frozen {plan.days_late:,} days after its own date."))
    return f"Outcome: {happened(plan)}", _outcome_tone(plan), lines


def _outcome(outcome: OutcomeStatus) -> Block:
    lines = [
        ("observed by", time(outcome.observed_at)),
        *((one.kind, one.commit + " (withdrawn)" * one.withdrawn) for one in outcome.defects),
        *(("amended", f"Entry {old.seq} said: {happened(old)}. {old.reason}") for old in outcome.earlier),
    ]
    return f"Outcome: {happened(outcome)}", _outcome_tone(outcome), lines


def _outcome_tone(values: PlanStatus | OutcomeStatus) -> str:
    went_badly = values.escaped_defect or values.outcome in FAILURES
    return "bad" if went_badly else "good" if values.outcome == "succeeded" else ""


def _usage(usage: dict[str, float | None]) -> Block:
    lines = []
    for name, total in usage.items():
        said = "not measured for every step" if total is None else mean(name, total)
        lines.append((name.removesuffix("_usd").replace("_", " "), said))
    return "Usage", "", lines


def _said(name: str, reasons: Iterable[Reason]) -> Lines:
    return [(name, f"{reason.code}: {reason.message}") for reason in reasons]
