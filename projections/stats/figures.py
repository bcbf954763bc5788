"""The cross-protocol figures of groups of runs: the one computation behind `stats` and the report."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import fsum
from statistics import fmean
from typing import Any

from ..plans.cohorts.rates import Rate, of_answers
from .facts import MeasuredRun
from .grouping import grouped
from .measures import MEANS, RATES, SUMS, booked, spent

_QUESTIONS: dict[str, Callable[[MeasuredRun], object]] = {
    **RATES,
    **MEANS,
    **SUMS,
    "spent": spent,
    "booked": booked,
}


@dataclass(frozen=True, slots=True)
class Mean:
    """`mean` is None where `of` is 0."""

    mean: float | None
    of: int


@dataclass(frozen=True, slots=True)
class Spend:
    """All the money that was booked, whether or not it came to anything, and so what a result cost.

    `unmeasured` loops have a step that gave no cost. What they did book is `unmeasured_usd`. That is in the
    total, but would make their results look cheap, so the other figures are of the `measured` runs alone.
    `without_outcome` counts the `completions` that may yet turn out to be `successes`.
    """

    total_usd: float | None
    per_run_usd: float | None
    per_completion_usd: float | None
    per_success_usd: float | None
    measured: int
    completions: int
    successes: int
    without_outcome: int
    unmeasured: int
    unmeasured_usd: float

    @property
    def is_known(self) -> bool:
        return self.total_usd is not None


@dataclass(frozen=True, slots=True)
class Figures:
    """The figures of one group. `group` is None for the runs that have no value, and for the total.

    `completed`, `blocked` and `overclaimed` (a completion was refused) are of the loops, and `rounds` of
    the complete ones. `advisory` is of the scores; `perfect`, `first_score` and `final_score` are of the
    authoritative ones. `succeeded` and `escaped_defect` are of the runs whose outcomes tell, and `held` of
    the complete loops among them. `missed` is of the runs with an approval that was put to the test, and
    `false_alarms` of those whose last output met an objection and has an outcome. Tokens and cost are of the
    complete loops that measured every step; `partly_measured` counts those that measured only some. `spend`
    counts the failures too, and is the one to rank by.
    """

    group: str | None
    runs: int
    completed: Rate
    blocked: Rate
    overclaimed: Rate
    refused_completions: int
    rounds: Mean
    advisory: Rate
    perfect: Rate
    first_score: Mean
    final_score: Mean
    succeeded: Rate
    escaped_defect: Rate
    held: Rate
    missed: Rate
    false_alarms: Rate
    input_tokens: Mean
    output_tokens: Mean
    cost_usd: Mean
    partly_measured: int
    subgroup: str | None
    spend: Spend


@dataclass(frozen=True, slots=True)
class Stats:
    """Each run counts once in `total`. By label or evaluator, it is in a group for each that it has.

    With `then_by`, each group is split again, and `subgroup` names the part.
    """

    by: str
    groups: tuple[Figures, ...]
    total: Figures
    then_by: str | None = None


def stats(runs: Iterable[MeasuredRun], by: str, then_by: str | None = None) -> Stats:
    started, figures = [run for run in runs if run.started], Tallies().figures
    groups = (
        figures(part, name, inner)
        for name, members in grouped(started, by).items()
        for inner, part in (grouped(members, then_by) if then_by else {None: members}).items()
    )
    return Stats(by, tuple(groups), figures(started), then_by)


class Tallies:
    """Asks each run every question once, however many groups it is in."""

    def __init__(self) -> None:
        # By identity, since an evaluator's view of a run has the run's name. The run is kept alive with it.
        self._known: dict[int, tuple[MeasuredRun, tuple[Any, ...]]] = {}

    def answers(self, runs: Sequence[MeasuredRun]) -> dict[str, Sequence[Any]]:
        """Each question's answers, in the order of the runs."""
        known, questions = self._known, _QUESTIONS.values()
        for run in runs:
            if id(run) not in known:
                known[id(run)] = run, tuple([question(run) for question in questions])
        columns = zip(*[known[id(run)][1] for run in runs], strict=True)
        return dict.fromkeys(_QUESTIONS, ()) | dict(zip(_QUESTIONS, columns, strict=False))

    def figures(
        self, runs: Sequence[MeasuredRun], group: str | None = None, subgroup: str | None = None
    ) -> Figures:
        answers = self.answers(runs)
        found: dict[str, Any] = {name: of_answers(answers[name]) for name in RATES}
        found |= {name: _mean(answers[name]) for name in MEANS}
        found |= {name: sum(answers[name]) for name in SUMS}
        return Figures(group=group, subgroup=subgroup, runs=len(runs), spend=_spend(answers), **found)


def _spend(answers: dict[str, Sequence[Any]]) -> Spend:
    runs = list(zip(answers["spent"], answers["completed"], answers["succeeded"], strict=True))
    measured = [run for run in runs if run[0] is not None]
    total = round(fsum(cost for cost, _, _ in measured), 9)
    amounts = [amount for amount in answers["booked"] if amount is not None]
    in_all = round(fsum(amounts), 9)
    completions = sum(bool(is_complete) for _, is_complete, _ in measured)
    successes = sum(bool(went_well) for _, _, went_well in measured)
    return Spend(
        total_usd=in_all if amounts else None,
        per_run_usd=total / len(measured) if measured else None,
        per_completion_usd=total / completions if completions else None,
        per_success_usd=total / successes if successes else None,
        measured=len(measured),
        completions=completions,
        successes=successes,
        without_outcome=sum(
            bool(is_complete) and went_well is None for _, is_complete, went_well in measured
        ),
        unmeasured=sum(cost is None and is_complete is not None for cost, is_complete, _ in runs),
        unmeasured_usd=round(in_all - total, 9),
    )


def _mean(answers: Sequence[float | None]) -> Mean:
    values = [value for value in answers if value is not None]
    return Mean(fmean(values) if values else None, len(values))
