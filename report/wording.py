"""A run's row in the page's words. A tone is `good`, `warn`, `bad`, `plain` or empty."""

from collections.abc import Mapping
from typing import Any

from ..formats.figures import counted
from ..formats.inert import clipped, paragraph
from ..ledger.reads.stories import Story, TimelineItem
from ..projections.stats import measures
from ..projections.stats.facts import MeasuredRun
from ..schemas.event_types import REFUSED

TonedText = tuple[str, str]
LONGEST_TEXT = 2000
LOOP_TONES = {"complete": "good", "blocked": "bad", "active": "plain"}
_EVENT_TONES = {
    REFUSED: "bad",
    **dict.fromkeys(
        ("seal.broken", "spec.truncated", "hook.blocked", "hook.released", "finding.waived"), "warn"
    ),
}
_EMPTY = ("", "")


def cells(run: MeasuredRun) -> tuple[TonedText, ...]:
    """A run's row: its model, loop, shadow score, outcome and refusals."""
    model = clipped(run.model or run.family or "", 100)
    refusals = f"{run.refusals:,}" if run.refusals else ""
    return (model, ""), _loop_cell(run), _score_cell(run), _outcome_cell(run), (refusals, "")


def objective(story: Story) -> str:
    return paragraph(story.status.loop.objective, LONGEST_TEXT) if story.status and story.status.loop else ""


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


def _loop_cell(run: MeasuredRun) -> TonedText:
    if run.loop is None:
        return _EMPTY if run.started else ("never started", "warn")
    said = f"{run.loop.status}, {counted(run.loop.rounds, 'round')}"
    return (
        (f"{said}, {run.loop.waived:,} waived", "warn")
        if run.loop.waived
        else (said, LOOP_TONES[run.loop.status])
    )


def _score_cell(run: MeasuredRun) -> TonedText:
    if run.score is None:
        return _EMPTY
    if run.score.advisory or run.score.stale:
        return f"{run.score.final:g}%, {'advisory' if run.score.advisory else 'stale'}", "warn"
    return f"{run.score.final:g}%", "good" if measures.perfect(run) else "bad"


def _outcome_cell(run: MeasuredRun) -> TonedText:
    if run.plans is None:
        return _EMPTY
    said = ", ".join(run.plans.outcomes)
    if run.plans.escaped_defect:
        escape = "high-risk escape" if run.plans.high_risk_escape else "defect escaped"
        return ", ".join(filter(None, (said, escape))), "bad"
    if not (said or run.plans.went_well):
        if run.plans.arms:
            return clipped(", ".join(f"{arm} {outcome}" for arm, outcome in run.plans.arms), 80), "plain"
        return ("not yet known", "plain") if run.plans.missing_outcome else _EMPTY
    said = said or "no defect escaped"
    return said, "good" if measures.succeeded(run) else "bad" if measures.failed(run) else "plain"
