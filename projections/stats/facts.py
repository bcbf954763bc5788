"""One run's verdicts from all three protocols, reduced to what figures are made of."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..loops import completion
from ..loops.records import Author, Loop, Status
from ..plans.records import Plan
from ..runs import Run
from ..shadow.score import Level, level
from ..shadow.state import Counts, Player, Shadow
from ..shadow.verdict import judge, standing_report

UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class LoopFacts:
    status: Status
    rounds: int
    refused_completions: int
    unproven_stops: int
    warnings: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class ScoreFacts:
    """`advisory` holds the codes of the reasons, and is empty for an authoritative score."""

    first: float | None
    final: float
    first_level: Level | None
    level: Level
    advisory: tuple[str, ...]
    stale: bool


@dataclass(frozen=True, slots=True)
class PlanFacts:
    """All of a run's plans together. What happened is one thing, however many plans were joined to it."""

    outcomes: tuple[str, ...]
    escaped_defect: bool | None
    high_risk_escape: bool
    missing_outcome: bool
    unproven: bool
    contradicted: bool


@dataclass(frozen=True, slots=True)
class RunFacts:
    """A run that is not `started` has only refusals. It is listed, and enters no figure."""

    run: str
    started: bool
    last_seq: int
    refusals: int
    month: str | None
    model: str | None
    family: str | None
    labels: dict[str, str]
    loop: LoopFacts | None
    score: ScoreFacts | None
    plans: PlanFacts | None


def of_run(
    name: str,
    run: Run,
    began: str | None,
    loop: Loop | None,
    shadow: Shadow | None,
    plans: Sequence[Plan],
) -> RunFacts:
    """A run belongs to the models that generated in it, or else to those that were declared to implement."""
    authors: Sequence[Author | Player] = (loop and loop.authors) or _implementers(shadow)
    return RunFacts(
        run=name,
        started=run.events > 0,
        last_seq=max(run.last_seq, run.standing_refusal),
        refusals=run.refusals,
        month=began and began[:7],
        model=_together(author.model for author in authors),
        family=_together(family for author in authors for family in author.families or (None,)),
        labels=(loop and loop.labels) or {},
        loop=_loop(loop) if loop else None,
        score=_score(shadow) if shadow else None,
        plans=_plans(plans) if plans else None,
    )


def _together(names: Iterable[str | None]) -> str | None:
    """Several authors make a group of their own, so that none is charged with another's work."""
    distinct = set(names)
    return " + ".join(sorted(name or UNKNOWN for name in distinct)) if any(distinct) else None


def _loop(loop: Loop) -> LoopFacts:
    codes = tuple(warning.code for warning in completion.warnings(loop))
    return LoopFacts(loop.status, loop.rounds, loop.refused_completions, loop.unproven_stops, codes)


def _implementers(shadow: Shadow | None) -> Sequence[Player]:
    if shadow is None:
        return ()
    return (report.implementer,) if (report := standing_report(shadow)) else shadow.cast.implementers


def _score(shadow: Shadow) -> ScoreFacts | None:
    verdict = judge(shadow)
    if verdict.shadow_score is None or verdict.level is None:
        return None
    first, first_level = verdict.initial_shadow_score, None
    if shadow.initial:
        first_level = level(shadow.initial.counts)
    elif first is not None:  # an imported report has its first score, but not the counts behind it
        first_level = level(Counts(1000, round(10 * first)))
    elif not verdict.cycles_completed:
        first, first_level = verdict.shadow_score, verdict.level
    codes = tuple(dict.fromkeys(reason.code for reason in verdict.advisory_reasons))
    return ScoreFacts(first, verdict.shadow_score, first_level, verdict.level, codes, verdict.stale)


def _plans(plans: Sequence[Plan]) -> PlanFacts:
    outcomes = [plan.outcome for plan in plans if plan.outcome]
    measured = [outcome.escaped_defect for outcome in outcomes if outcome.escaped_defect is not None]
    return PlanFacts(
        outcomes=tuple(sorted({outcome.outcome for outcome in outcomes})),
        escaped_defect=any(measured) if measured else None,
        high_risk_escape=any(outcome.high_risk_escape for outcome in outcomes),
        missing_outcome=len(outcomes) < len(plans),
        unproven=any(plan.evidence == "unproven" for plan in plans),
        contradicted=any(plan.contradicted for plan in plans),
    )
