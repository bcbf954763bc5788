"""One run's verdicts from every protocol, reduced to what figures are made of."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..loops.records import Author, Loop, Status
from ..outcomes import reviews
from ..outcomes.records import MEASURES, LoopWork, RunOutcome
from ..plans.records import Plan
from ..runs import Run
from ..shadow.score import Level, level
from ..shadow.state import Counts, Player, Shadow
from ..shadow.verdict import judge, standing_report

UNKNOWN = "unknown"
FAILURES = frozenset({"failed", "rejected"})


@dataclass(frozen=True, slots=True)
class LoopFacts:
    status: Status
    rounds: int
    refused_completions: int
    unproven_stops: int
    warnings: tuple[str, ...]
    abandoned: bool = False
    waived: int = 0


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
    """A run's own outcome with those of its plans. What happened is one thing, however it was told."""

    outcomes: tuple[str, ...]
    escaped_defect: bool | None
    high_risk_escape: bool
    missing_outcome: bool
    unproven: bool
    contradicted: bool
    arms: tuple[tuple[str, str], ...] = ()
    """The choices that were tried singly, each with its outcome."""

    @property
    def went_well(self) -> bool | None:
        if self.escaped_defect or not FAILURES.isdisjoint(self.outcomes):
            return False
        return True if "succeeded" in self.outcomes or self.escaped_defect is False else None


@dataclass(frozen=True, slots=True)
class ReviewFacts:
    model: str | None
    missed: bool | None
    false_alarm: bool | None


class Records(NamedTuple):
    """All that is kept of one run."""

    run: Run
    loop: Loop | None
    shadow: Shadow | None
    plans: Sequence[Plan]
    outcome: RunOutcome | None
    work: LoopWork | None


@dataclass(frozen=True, slots=True)
class MeasuredRun:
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
    reviews: tuple[ReviewFacts, ...] = ()
    usage: dict[str, float | None] | None = None
    booked_usd: float | None = None


def of_run(
    name: str,
    records: Records,
    spelled: Callable[[str | None], str | None],
    warned: tuple[str, ...] = (),
    waived: int = 0,
) -> MeasuredRun:
    """A run belongs to the models that generated in it, or else to those that were declared to implement.

    One that never had an output belongs to the models that spent on it, or their failures would be free.
    `spelled` gives the name under which a model is counted.
    """
    run, loop, shadow, plans, _, work = records
    score, happened = _score(shadow) if shadow else None, outcome_of(records)
    labels = {name: value for plan in plans for name, value in (plan.labels or {}).items()}
    authors: Sequence[Author | Player] = (loop and loop.roles.authors) or _implementers(shadow)
    if not authors and work and not (loop and loop.rounds):
        authors = work.early_spenders
    return MeasuredRun(
        run=name,
        started=run.events > 0,
        last_seq=max(run.last_seq, run.standing_refusal),
        refusals=run.refusals,
        month=run.began_at and run.began_at[:7],
        model=_together(spelled(author.model) for author in authors),
        family=_together(family for author in authors for family in author.families or (None,)),
        labels=labels | (loop.goal.labels or {}) if loop else labels,
        loop=_loop(loop, warned, waived) if loop else None,
        score=score,
        plans=happened,
        reviews=tuple(_reviews(work, score, happened, spelled)) if work else (),
        usage={name: work.total(name) for name in MEASURES} if work and work.used else None,
        booked_usd=work.booked("cost_usd") if work else None,
    )


def _together(names: Iterable[str | None]) -> str | None:
    """Several authors make a group of their own, so that none is charged with another's work."""
    distinct = set(names)
    return " + ".join(sorted(name or UNKNOWN for name in distinct)) if any(distinct) else None


def _loop(loop: Loop, codes: tuple[str, ...], waived: int) -> LoopFacts:
    return LoopFacts(
        loop.status,
        loop.rounds,
        loop.refused_completions,
        loop.stops.unproven,
        codes,
        loop.route.abandoned,
        waived,
    )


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


def _reviews(
    work: LoopWork,
    score: ScoreFacts | None,
    happened: PlanFacts | None,
    spelled: Callable[[str | None], str | None],
) -> Iterable[ReviewFacts]:
    went_well, is_sealed = happened.went_well if happened else None, not (score and score.advisory)
    for review in work.reviews:
        missed = reviews.missed(review, work.outputs, went_well, is_sealed=is_sealed)
        yield ReviewFacts(spelled(review.model), missed, reviews.false_alarm(review, work.outputs, went_well))


def outcome_of(records: Records) -> PlanFacts | None:
    plans, own = records.plans, records.outcome
    if not plans and own is None:
        return None
    # An arm is tried beside the run's own work, unless it was drawn to be that work.
    joined = [outcome for plan in plans if (outcome := plan.own_outcome if plan.drawn else plan.outcome)]
    told: list[tuple[str | None, bool | None, bool | None]] = [
        (outcome.outcome, outcome.escaped_defect, outcome.high_risk_escape) for outcome in joined
    ]
    if own and records.work and records.work.claim_seq > own.said.seq:
        # Good news from before a completion says nothing of it. Bad news stands until it is amended.
        word = own.said.outcome if own.said.outcome in FAILURES else None
        told.append((word, own.escaped_defect or None, own.said.high_risk_escape))
    elif own:
        told.append((own.said.outcome, own.escaped_defect, own.said.high_risk_escape))
    measured = [escaped for _, escaped, _ in told if escaped is not None]
    return PlanFacts(
        outcomes=tuple(sorted({word for word, _, _ in told if word})),
        escaped_defect=any(measured) if measured else None,
        high_risk_escape=any(high_risk for _, _, high_risk in told),
        missing_outcome=not all(plan.outcome or plan.arms for plan in plans),
        unproven=any(plan.evidence == "unproven" for plan in plans),
        contradicted=any(plan.contradicted for plan in plans),
        arms=tuple(sorted({(str(arm.actual_choice_id), arm.outcome) for plan in plans for arm in plan.arms})),
    )
