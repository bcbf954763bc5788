"""A policy's selection against its baseline: in pairs where both ran, or in a trial where the ledger drew.

A verdict rests on the interval that holds however often one looks. In a trial, a caller could drop the
draws that it dislikes. So each end of that interval counts every unfollowed draw against itself.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal, NamedTuple

from ..records import COSTS, SIDES, Outcome, Plan, Side
from . import differences
from .differences import Arms, Pairs, Sample, is_beyond
from .members import Member, Test, first_for_each_work, is_success, measure
from .rates import Rate, rate

Direction = Literal["better", "worse", "inconclusive"]
ComparisonVerdict = Literal["better", "worse", "no_worse", "inconclusive"]
NO_PAIRS = "The data cannot answer: no counted plan has a result for both its selection and its baseline."
_LARGEST_EXPONENT = 700  # a float ends near e^709


@dataclass(frozen=True, slots=True)
class Interval:
    """95% intervals for the difference in success: for one look, and for every look."""

    low: float
    high: float
    anytime_low: float
    anytime_high: float
    method: str
    anytime_method: str


@dataclass(frozen=True, slots=True)
class CostDifference:
    """Means of the results that measured it: in `pairs` on both sides, or in a trial on each.

    `difference` is selection less baseline. `low` and `high` are for one look, and None with too few results.
    """

    pairs: int
    selection: float
    baseline: float
    difference: float
    low: float | None
    high: float | None
    method: str
    selection_measured: int
    baseline_measured: int


@dataclass(frozen=True, slots=True)
class Draws:
    """The plans for which one arm was drawn. It `succeeded` in some, and those of the last two are open."""

    drawn: int
    succeeded: int
    ran_other_arm: int
    no_outcome: int


@dataclass(frozen=True, slots=True)
class Trial:
    selection: Draws
    baseline: Draws


@dataclass(frozen=True, slots=True)
class Compared:
    """One policy and version. `difference` is the selection's success less the baseline's.

    The rates are of its `pairs`, or in a `trial` of the arms as they were drawn. Only a trial is `causal`.
    `wins` is the selection's share of the pairs in which only one succeeded. `e_value` is the evidence that
    the two differ, and 20 decides. `amended` counts the pairs or draws with an amended result.
    `direction` is the verdict with no margin, so it may be `worse` where the `verdict` is `no_worse`.
    `repeats` counts the pairs that are left out, since an earlier pair is of the same piece of work.
    """

    policy: str
    version: str
    evidence: str
    by: dict[str, str | int | None]
    plans: int
    pairs: int
    selection: Rate
    baseline: Rate
    only_selection: int
    only_baseline: int
    wins: Rate
    difference: float | None
    costs: dict[str, CostDifference]
    amended: int
    e_value: float
    verdict: ComparisonVerdict
    detail: str
    direction: Direction
    interval: Interval | None
    causal: bool
    trial: Trial | None
    repeats: int = 0


@dataclass(frozen=True, slots=True)
class Comparison:
    """`other_classes` counts the plans that were left out for their evidence class.

    `cohort` is the registered cohort that was asked for. It may have fixed the `margin` beforehand, and is
    `narrowed` if further filters or splits were given. Where none was asked for, `registered` names all.
    """

    groups: tuple[Compared, ...]
    other_classes: int
    cohort: str | None = None
    margin: float | None = None
    margin_registered: bool = False
    narrowed: bool = False
    registered: tuple[str, ...] = ()


class Range(NamedTuple):
    """The sample at its worst for the selection, and at its best. Pairs leave nothing open."""

    worst: Sample
    best: Sample

    def direction(self) -> Direction:
        if is_beyond(self.worst, 0, 1):
            return "better"
        return "worse" if is_beyond(self.best, 0, -1) else "inconclusive"

    def verdict(self, margin: float | None = None) -> ComparisonVerdict:
        if (direction := self.direction()) != "better" and margin and is_beyond(self.worst, -margin, 1):
            return "no_worse"
        return direction

    def e_value(self) -> float:
        """Of whichever end is nearer to no difference. Ends on both sides of that are no evidence."""
        low, high = self.worst.difference, self.best.difference
        if low is None or high is None or (low <= 0 <= high and low != high):
            return 1.0
        return math.exp(min((self.worst if low > 0 else self.best).log_evidence(0), _LARGEST_EXPONENT))

    def interval(self) -> Interval | None:
        if self.worst.difference is None:
            return None
        is_paired = isinstance(self.worst, Pairs)
        return Interval(
            self.worst.once(-1),
            self.best.once(1),
            differences.anytime(self.worst, -1),
            differences.anytime(self.best, 1),
            "Tango's score method" if is_paired else "Newcombe's hybrid score method",
            "Cover's universal portfolio" if is_paired else "Robbins' mixture",
        )


def is_pair(plan: Member) -> bool:
    return None not in (is_success(plan.selection_outcome), is_success(plan.baseline_outcome))


def weighed(members: Sequence[Member]) -> list[Member]:
    """The plans that a verdict rests on: each draw, or the first pair for each piece of work."""
    pairs = (one for one in members if not one.drawn and is_pair(one))
    return [one for one in members if one.drawn] + first_for_each_work(pairs)


def success_of(side: Side) -> Test:
    """Who counts for one side's rate: each pair, or in a trial each plan for which that side was drawn."""

    def test(plan: Member) -> bool | None:
        if not _is_counted(plan, side) or (plan.drawn and plan.evidence != "pre_outcome"):
            return None
        return is_success(_outcome_of(plan, side) or plan.outcome)

    return test


def range_of(trial: Trial) -> Range:
    """Running the other arm would make any two arms look alike, so it counts as a missing outcome does."""
    ours, theirs = trial.selection, trial.baseline
    our_open, their_open = (one.ran_other_arm + one.no_outcome for one in (ours, theirs))
    return Range(
        Arms(ours.succeeded, ours.drawn, theirs.succeeded + their_open, theirs.drawn),
        Arms(ours.succeeded + our_open, ours.drawn, theirs.succeeded, theirs.drawn),
    )


def compared(
    members: Sequence[Member],
    by: dict[str, str | int | None],
    plans: Mapping[str, Plan],
    margin: float | None,
) -> Compared:
    """All `members` were drawn, or none. `plans` has the record of each that was drawn or is a pair."""
    counted = weighed(members)
    selection, baseline = (measure(success_of(side), counted) for side in SIDES)
    # A draw that is open has cost its money all the same.
    ours, theirs = (
        [_result(plans[one.plan_id], side) for one in counted if _is_counted(one, side)] for side in SIDES
    )
    trial, pairs = None, Pairs(0, 0, 0)
    if members[0].drawn:
        trial = Trial(*(_draws(members, side) for side in SIDES))
        span, amended = range_of(trial), sum(bool(one.amendments) for one in (*ours, *theirs))
    else:
        both = list(zip(ours, theirs, strict=True))
        answers = [(is_success(one.outcome), is_success(other.outcome)) for one, other in both]
        won, lost = answers.count((True, False)), answers.count((False, True))
        pairs = Pairs(won, lost, len(both) - won - lost)
        span, amended = (
            Range(pairs, pairs),
            sum(bool(one.amendments or other.amendments) for one, other in both),
        )
    seen = Arms(selection.count, selection.of, baseline.count, baseline.of) if trial else pairs
    return Compared(
        policy=members[0].policy,
        version=members[0].version,
        evidence="pre_outcome" if trial else members[0].evidence,
        by=by,
        plans=len(members),
        pairs=sum(pairs),
        selection=selection,
        baseline=baseline,
        only_selection=pairs.won,
        only_baseline=pairs.lost,
        wins=rate(pairs.won, pairs.won + pairs.lost),
        difference=seen.difference,
        costs={name: cost for name in COSTS if (cost := _cost(name, ours, theirs, is_paired=not trial))},
        amended=amended,
        e_value=span.e_value(),
        verdict=span.verdict(margin),
        detail=_detail(span, margin, trial) if trial or any(pairs) else NO_PAIRS,
        direction=span.direction(),
        interval=span.interval(),
        causal=trial is not None,
        trial=trial,
        repeats=0 if trial else sum(map(is_pair, members)) - len(counted),
    )


def _is_counted(plan: Member, side: Side) -> bool:
    return plan.drawn == side if plan.drawn else is_pair(plan)


def _outcome_of(plan: Member, side: Side) -> str | None:
    return plan.selection_outcome if side == "selection" else plan.baseline_outcome


def _result(plan: Plan, side: Side) -> Outcome:
    return plan.result_of(plan.choice_of(side)) or plan.own_outcome or Outcome()


def _draws(members: Sequence[Member], side: Side) -> Draws:
    drawn, test = [one for one in members if one.drawn == side], success_of(side)
    own = [is_success(_outcome_of(one, side)) for one in drawn if test(one) is not None]
    return Draws(len(drawn), own.count(True), own.count(None), len(drawn) - len(own))


def _cost(
    name: str, our_results: Sequence[Outcome], their_results: Sequence[Outcome], *, is_paired: bool
) -> CostDifference | None:
    sides = [[getattr(result, name) for result in side] for side in (our_results, their_results)]
    if is_paired:
        pairs = [pair for pair in zip(*sides, strict=True) if None not in pair]
        sides = [[pair[place] for pair in pairs] for place in (0, 1)]
    ours, theirs = ([value for value in side if value is not None] for side in sides)
    if not (ours and theirs):
        return None
    difference = fmean(ours) - fmean(theirs)
    reach = (differences.paired_reach if is_paired else differences.unpaired_reach)(ours, theirs)
    return CostDifference(
        pairs=len(ours) if is_paired else 0,
        selection=fmean(ours),
        baseline=fmean(theirs),
        difference=difference,
        low=None if reach is None else difference - reach,
        high=None if reach is None else difference + reach,
        method="Student's paired t" if is_paired else "Welch's t",
        selection_measured=len(ours),
        baseline_measured=len(theirs),
    )


def _detail(span: Range, margin: float | None, trial: Trial | None) -> str:
    return " ".join(filter(None, (_counts(span, trial), _meaning(span, margin, trial))))


def _counts(span: Range, trial: Trial | None) -> str:
    if isinstance(pairs := span.worst, Pairs):
        return f"The selection alone succeeded in {pairs.won:,}, and the baseline alone in {pairs.lost:,}."
    arms = (trial.selection, trial.baseline) if trial else ()
    other, none = sum(arm.ran_other_arm for arm in arms), sum(arm.no_outcome for arm in arms)
    if not (other or none):
        return "Every draw was followed, and has its outcome."
    return f"Counted against any verdict: {other:,} that ran the other arm, and {none:,} with no outcome."


def _meaning(span: Range, margin: float | None, trial: Trial | None) -> str:
    verdict, more = span.verdict(margin), "outcomes" if trial else "pairs"
    within = f"the margin of {100 * (margin or 0):g} points"
    if verdict == "no_worse" and span.direction() == "worse":
        return f"It is worse than the baseline, but by less than {within}."
    if verdict == "no_worse":
        return f"If it is worse than the baseline at all, it is by less than {within}."
    if verdict == "worse" and margin:
        is_sure = is_beyond(span.best, -margin, -1)
        return f"It is worse by more than {within}." if is_sure else f"It is worse, and may be past {within}."
    if verdict != "inconclusive":
        return "Equal policies come that far apart in at most 1 cohort of 20, however often one looks."
    if margin:
        return f"It could still be worse by {within}, so more {more} are needed."
    return f"Either could be better, so more {more} are needed, or a margin within which it is good enough."
