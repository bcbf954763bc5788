"""A cohort's figures. They describe what happened, and evidence classes are never pooled."""

import math
import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from ..records import COSTS
from ..status import days_late
from .forecasts import Forecasts, score
from .members import RATES, Member, is_success, measure, split
from .rates import Rate

DIMENSIONS = ("risk_class", "domain", "target_size", "month", "label")
EVIDENCE = ("pre_outcome", "unproven", "dry_run")


@dataclass(frozen=True, slots=True)
class Quantity:
    """`measured` of the `of` joined plans gave it. The mean and the total are of those alone."""

    measured: int
    of: int
    mean: float | None
    total: float | None


@dataclass(frozen=True, slots=True)
class Bounds:
    """The success rate over all plans if every missing or unknown outcome failed, or succeeded."""

    low: float
    high: float


@dataclass(frozen=True, slots=True)
class LeadTime:
    """From a joined plan's freeze to the earliest sign of its outcome: negative if that came first."""

    min_seconds: float
    median_seconds: float
    max_seconds: float


@dataclass(frozen=True, slots=True)
class SizeDisagreement:
    target_size: int | None
    disagreement: Rate


@dataclass(frozen=True, slots=True)
class Group:
    """`abstained` counts the plans that selected nothing. `by` holds the values that it was split on.

    `success`, the escapes and the costs are of whichever choice really ran, and `ran` counts the joined plans
    by that: `selection`, `baseline`, `other` or `unstated`. `selection_success` and `baseline_success` are of
    the plans in which that choice ran.
    """

    policy: str
    version: str
    evidence: str
    by: dict[str, str | int | None]
    plans: int
    joined: int
    missing_outcomes: int
    abstained: int
    disagreement: Rate
    success: Rate
    escaped_defect: Rate
    high_risk_escape: Rate
    success_bounds: Bounds
    disagreement_by_target_size: tuple[SizeDisagreement, ...]
    verified_utility: Quantity
    costs: dict[str, Quantity]
    lead_time: LeadTime | None
    timings: dict[str, int]
    amendments: int
    improving_amendments: int
    contradicted: int
    ran: dict[str, int]
    selection_ran: int
    selection_success: Rate
    baseline_success: Rate
    forecasts: Forecasts | None
    frozen_late: int


@dataclass(frozen=True, slots=True)
class Cohort:
    """A group for each policy, version and evidence class."""

    groups: tuple[Group, ...]


def parts(members: Sequence[Member], by: Sequence[str]) -> list[tuple[list[Member], dict[str, Any]]]:
    """The plans of each policy, version and evidence class, split further `by` some dimensions."""
    found = split(members, "policy", "version", "evidence", *by)
    found.sort(key=lambda item: (*item[0][:2], EVIDENCE.index(item[0][2])))
    return [(part, dict(zip(by, values[3:], strict=True))) for values, part in found]


def group(members: Sequence[Member], by: dict[str, str | int | None]) -> Group:
    joined = [member for member in members if member.outcome is not None]
    rates = {name: measure(test, joined) for name, test in RATES.items()}
    success, plans = rates["success"], len(members)
    return Group(
        policy=members[0].policy,
        version=members[0].version,
        evidence=members[0].evidence,
        by=by,
        plans=plans,
        joined=len(joined),
        missing_outcomes=plans - len(joined),
        abstained=sum(member.selected_choice_id is None for member in members),
        **rates,
        success_bounds=Bounds(success.count / plans, (success.count + plans - success.of) / plans),
        disagreement_by_target_size=by_target_size(joined),
        verified_utility=quantity(joined, "verified_utility"),
        costs={name: quantity(joined, name) for name in COSTS},
        lead_time=_lead_time(joined),
        timings=dict(sorted(Counter(member.timing for member in members).items())),
        amendments=sum(member.amendments for member in joined),
        improving_amendments=sum(member.improving_amendments for member in joined),
        contradicted=sum(member.contradicted for member in joined),
        ran=dict(Counter(map(_ran, joined)).most_common()),
        selection_ran=sum(member.selection_outcome is not None for member in members),
        selection_success=measure(lambda plan: is_success(plan.selection_outcome), members),
        baseline_success=measure(lambda plan: is_success(plan.baseline_outcome), members),
        forecasts=score(members),
        frozen_late=sum(days_late(member.captured_at, member.frozen_at) is not None for member in members),
    )


def _ran(plan: Member) -> str:
    names = {plan.baseline_choice_id: "baseline", plan.selected_choice_id: "selection", None: "unstated"}
    if plan.drawn and plan.actual_choice_id is None:
        return plan.drawn
    return names.get(plan.actual_choice_id, "other")


def by_target_size(members: Sequence[Member]) -> tuple[SizeDisagreement, ...]:
    """A baseline is one verifier, so every larger portfolio disagrees with it by construction."""
    sizes = (
        SizeDisagreement(size, measure(RATES["disagreement"], part))
        for (size,), part in split(members, "target_size")
    )
    return tuple(size for size in sizes if size.disagreement.of)


def quantity(joined: Sequence[Member], name: str) -> Quantity:
    values = [value for value in map(attrgetter(name), joined) if value is not None]
    if not values:
        return Quantity(0, len(joined), None, None)
    total = math.fsum(values)
    return Quantity(len(values), len(joined), total / len(values), total)


def _lead_time(joined: Sequence[Member]) -> LeadTime | None:
    leads = sorted(member.lead_seconds for member in joined if member.lead_seconds is not None)
    return LeadTime(leads[0], statistics.median(leads), leads[-1]) if leads else None
