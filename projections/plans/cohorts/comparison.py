"""A policy's selection against its baseline, on the plans in which both really ran.

Only a pair in which one succeeded and the other did not says which is better. If neither is, each such
pair is a fair coin, and the verdict is the test of that coin, which holds however often one looks.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from ..records import COSTS, Outcome, Plan
from .members import Member, is_success
from .rates import Rate, log_evidence, of_answers, rate, rules_out

ComparisonVerdict = Literal["better", "worse", "inconclusive"]
NO_PAIRS = "The data cannot answer: no counted plan has a result for both its selection and its baseline."
_LARGEST_EXPONENT = 700  # a float ends near e^709


@dataclass(frozen=True, slots=True)
class CostDifference:
    """Means over the `pairs` that measured it on both sides. `difference` is selection less baseline."""

    pairs: int
    selection: float
    baseline: float
    difference: float


@dataclass(frozen=True, slots=True)
class Paired:
    """One policy and version. The rates are of its `pairs`, and `difference` is selection less baseline.

    `wins` is the selection's share of the pairs in which only one succeeded. `e_value` is the evidence
    that this share is not a half, and 20 decides. `amended` counts the pairs with an amended result.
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


@dataclass(frozen=True, slots=True)
class Comparison:
    """`other_classes` counts the plans that were left out for their evidence class."""

    groups: tuple[Paired, ...]
    other_classes: int


def is_pair(plan: Member) -> bool:
    return None not in (is_success(plan.selection_outcome), is_success(plan.baseline_outcome))


def verdict(only_selection: int, only_baseline: int) -> ComparisonVerdict:
    if not rules_out(only_selection, only_selection + only_baseline, 0.5):
        return "inconclusive"
    return "better" if only_selection > only_baseline else "worse"


def paired(members: Sequence[Member], by: dict[str, str | int | None], plans: Mapping[str, Plan]) -> Paired:
    """`plans` has the record of each member that is a pair."""
    pairs = [_results(plans[member.plan_id]) for member in members if is_pair(member)]
    answers = [(is_success(ours.outcome), is_success(theirs.outcome)) for ours, theirs in pairs]
    won, lost = answers.count((True, False)), answers.count((False, True))
    return Paired(
        policy=members[0].policy,
        version=members[0].version,
        evidence=members[0].evidence,
        by=by,
        plans=len(members),
        pairs=len(pairs),
        selection=of_answers([ours for ours, _ in answers]),
        baseline=of_answers([theirs for _, theirs in answers]),
        only_selection=won,
        only_baseline=lost,
        wins=rate(won, won + lost),
        difference=(won - lost) / len(pairs) if pairs else None,
        costs={name: cost for name in COSTS if (cost := _cost(name, pairs))},
        amended=sum(bool(ours.amendments or theirs.amendments) for ours, theirs in pairs),
        e_value=math.exp(min(log_evidence(won, won + lost, 0.5), _LARGEST_EXPONENT)),
        verdict=verdict(won, lost),
        detail=_detail(won, lost) if pairs else NO_PAIRS,
    )


def _results(plan: Plan) -> tuple[Outcome, Outcome]:
    ours, theirs = plan.result_of(plan.selected_choice_id), plan.result_of(plan.baseline_choice_id)
    return ours or Outcome(), theirs or Outcome()


def _cost(name: str, pairs: Sequence[tuple[Outcome, Outcome]]) -> CostDifference | None:
    both = ((getattr(ours, name), getattr(theirs, name)) for ours, theirs in pairs)
    if not (measured := [pair for pair in both if None not in pair]):
        return None
    ours, theirs = map(fmean, zip(*measured, strict=True))
    return CostDifference(len(measured), ours, theirs, ours - theirs)


def _detail(won: int, lost: int) -> str:
    counts = f"The selection alone succeeded in {won:,}, and the baseline alone in {lost:,}."
    if verdict(won, lost) == "inconclusive":
        return f"{counts} Chance could give that, so more pairs are needed."
    return f"{counts} Equal policies come that far apart in at most 1 cohort of 20, however often one looks."
