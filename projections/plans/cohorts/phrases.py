"""A comparison in words, alike in the terminal and on the page."""

from collections.abc import Iterator
from typing import Literal

from ....formats.figures import amount, counted, dollars, points
from ...quoting import shortlist
from ..records import SIDES
from .comparison import Compared, Comparison, CostDifference, Interval

WHAT_TO_RECORD = (
    "Run both choices, and record each result with `outcome observe PLAN --arm CHOICE`. "
    "Where a task runs only once, `plan record --randomize` draws which choice is to run."
)
_CAUSAL = (
    "A trial's verdict is causal: the ledger drew which arm was to run. Whoever holds the ledger's file "
    "could still have rigged the draws."
)
_NOT_CAUSAL = (
    "A verdict on pairs is not causal: it describes the subjects for which someone chose to record both."
)


def terms(comparison: Comparison) -> str:
    """What was fixed beforehand, and what was not."""
    said = [f"The registered cohort {comparison.cohort}."] if comparison.cohort else []
    if comparison.narrowed:
        said.append("It is narrowed or split here in a way that was not registered.")
    if names := shortlist(comparison.registered, 10):
        said.append(f"This is no registered cohort's verdict. --name gives that of {names}.")
    if comparison.margin:
        when = "registered beforehand" if comparison.margin_registered else "not registered beforehand"
        said.append(f"The margin is {100 * comparison.margin:g} points, and was {when}.")
    return " ".join(said)


def verdict(group: Compared) -> str:
    return (
        "worse, but no_worse" if (group.direction, group.verdict) == ("worse", "no_worse") else group.verdict
    )


def tone(group: Compared) -> Literal["good", "warn", "bad"]:
    if group.direction == "worse":
        return "bad" if group.verdict == "worse" else "warn"
    return "warn" if group.verdict == "inconclusive" else "good"


def intervals(interval: Interval) -> tuple[str, str]:
    """For one look, and for every look."""
    return (
        f"{points(interval.low)} to {points(interval.high)}",
        f"{points(interval.anytime_low)} to {points(interval.anytime_high)}",
    )


def cost_name(name: str) -> str:
    return name.removesuffix("_usd").replace("_", " ")


def cost(name: str, found: CostDifference) -> tuple[str, str, str, str | None]:
    """The selection's, the baseline's, their difference, and its interval."""
    spelled = dollars if name.endswith("_usd") else amount

    def signed(value: float) -> str:
        return "+" * (value > 0) + spelled(value)

    reach = (
        None if found.low is None or found.high is None else f"{signed(found.low)} to {signed(found.high)}"
    )
    return spelled(found.selection), spelled(found.baseline), signed(found.difference), reach


def measured(group: Compared, found: CostDifference) -> str:
    """How much of the group a cost speaks for."""
    if group.trial:
        return f"{found.selection_measured + found.baseline_measured:,} of {counted(group.plans, 'draw')}"
    return f"{found.pairs:,} of {counted(group.pairs, 'pair')}"


def figures(group: Compared) -> Iterator[tuple[str, str]]:
    """The differences in success and in each cost, and what could hide behind them. Each has a name."""
    if group.interval and group.difference is not None:
        once, always = intervals(group.interval)
        yield "difference", f"{points(group.difference)} points of success ({once}), at every look {always}"
    for name, found in group.costs.items():
        ours, theirs, difference, reach = cost(name, found)
        interval = f" ({reach})" if reach else ""
        yield (
            cost_name(name),
            f"{difference} a plan{interval}: {ours} against {theirs}, in {measured(group, found)}",
        )
    for side in SIDES if group.trial else ():
        arm = getattr(group.trial, side)
        yield (
            f"{side} drawn",
            f"{arm.drawn:,}: {arm.ran_other_arm:,} ran the other arm, {arm.no_outcome:,} with no outcome",
        )
    if group.repeats:
        yield "left out", f"{counted(group.repeats, 'pair')} for work that has an earlier pair"
    if group.amended:
        yield "amended", counted(group.amended, "draw" if group.trial else "pair")


def notes(group: Compared) -> Iterator[str]:
    """Whether it shows a cause, what is yet to be recorded, and the methods."""
    if not (group.trial or group.pairs):
        yield WHAT_TO_RECORD
        return
    yield _CAUSAL if group.causal else _NOT_CAUSAL
    if group.trial and any(
        one.selection_measured + one.baseline_measured < group.plans for one in group.costs.values()
    ):
        yield "A cost that some draws lack is not causal: the dear ones may be those that lack it."
    if group.trial and (group.trial.selection.no_outcome or group.trial.baseline.no_outcome):
        yield "`outcome observe PLAN` records a draw's outcome."
    if interval := group.interval:
        costs = "".join({f", and {one.method} for costs" for one in group.costs.values()})
        yield (
            f"The 95% intervals are by {interval.method} for one look, "
            f"{interval.anytime_method} for every look{costs}."
        )
