"""What each figure counts, as a question about one run.

An answer of None leaves the run out of the figure, and so out of its denominator. The report marks each
run with these same answers, which is why a figure always leads to exactly the runs that made it.
"""

from collections.abc import Callable

from ..outcomes.records import MEASURES
from .facts import FAILURES, MeasuredRun, ScoreFacts


def authoritative(run: MeasuredRun) -> ScoreFacts | None:
    """The only way to a score's value. An advisory score never enters an average or a comparison."""
    return run.score if run.score and not run.score.advisory else None


def completed(run: MeasuredRun) -> bool | None:
    return run.loop.status == "complete" if run.loop else None


def blocked(run: MeasuredRun) -> bool | None:
    return run.loop.status == "blocked" if run.loop else None


def overclaimed(run: MeasuredRun) -> bool | None:
    return run.loop.refused_completions > 0 if run.loop else None


def advisory(run: MeasuredRun) -> bool | None:
    return bool(run.score.advisory) if run.score else None


def perfect(run: MeasuredRun) -> bool | None:
    return score.level == "perfect" if (score := authoritative(run)) else None


def succeeded(run: MeasuredRun) -> bool | None:
    known = {outcome for outcome in run.plans.outcomes if outcome != "unknown"} if run.plans else None
    return known == {"succeeded"} if known else None


def failed(run: MeasuredRun) -> bool:
    return run.plans is not None and not FAILURES.isdisjoint(run.plans.outcomes)


def escaped_defect(run: MeasuredRun) -> bool | None:
    return run.plans.escaped_defect if run.plans else None


def held(run: MeasuredRun) -> bool | None:
    """Whether a complete loop went on to neither fail nor let a defect out."""
    return run.plans.went_well if run.plans and completed(run) else None


def missed(run: MeasuredRun) -> bool | None:
    return _any([review.missed for review in run.reviews])


def false_alarms(run: MeasuredRun) -> bool | None:
    return _any([review.false_alarm for review in run.reviews])


def partly_measured(run: MeasuredRun) -> bool:
    """A complete loop that gave some usage, and none of it for every step."""
    return bool(run.usage and completed(run) and set(run.usage.values()) == {None})


def rounds(run: MeasuredRun) -> int | None:
    """A loop that is not complete has not used all of its rounds yet."""
    return run.loop.rounds if run.loop and completed(run) else None


def first_score(run: MeasuredRun) -> float | None:
    return score.first if (score := authoritative(run)) else None


def final_score(run: MeasuredRun) -> float | None:
    return score.final if (score := authoritative(run)) else None


def spent(run: MeasuredRun) -> float | None:
    """The cost of a run in which every step gave one, whatever became of the run."""
    return run.usage["cost_usd"] if run.usage else None


def booked(run: MeasuredRun) -> float | None:
    """The cost that a run recorded, even if some step gave none."""
    return run.booked_usd


def _used(name: str) -> Callable[[MeasuredRun], float | None]:
    return lambda run: run.usage[name] if run.usage and completed(run) else None


def _any(answers: list[bool | None]) -> bool | None:
    return True if True in answers else False if False in answers else None


RATES: dict[str, Callable[[MeasuredRun], bool | None]] = {
    measure.__name__: measure
    for measure in (
        completed,
        blocked,
        overclaimed,
        advisory,
        perfect,
        succeeded,
        escaped_defect,
        held,
        missed,
        false_alarms,
    )
}
MEANS: dict[str, Callable[[MeasuredRun], float | None]] = {
    "rounds": rounds,
    "first_score": first_score,
    "final_score": final_score,
    **{name: _used(name) for name in MEASURES},
}
SUMS: dict[str, Callable[[MeasuredRun], int]] = {
    "refused_completions": lambda run: run.loop.refused_completions if run.loop else 0,
    "partly_measured": partly_measured,
}
