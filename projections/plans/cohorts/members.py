"""A plan as a cohort counts it, and who is in the numerator and the denominator of each rate.

Plans for one piece of work, such as a WorkUnit at several revisions, are no independent evidence. So each
interval rests on the number of pieces of work, and not on the number of plans.
"""

from collections.abc import Callable, Iterable, Mapping
from itertools import product
from operator import attrgetter
from typing import Any

import msgspec
import orjson
from msgspec.structs import force_setattr

from ....formats.unicode import composed, same_name
from .rates import Rate, of_answers, of_clusters


class Member(msgspec.Struct, frozen=True, gc=False):
    """Columns of `plan_outcomes`. Flags are 0 or 1, and `outcome` is None until the plan is joined."""

    plan_id: str
    run: str
    seq: int
    policy: str
    version: str
    evidence: str
    timing: str
    repository: str
    risk_class: str | None
    domain: str | None
    target_size: int | None
    captured_at: str
    lead_seconds: float | None
    gates_passed: int
    gates_intact: int | None
    selected_choice_id: str | None
    baseline_choice_id: str | None
    simple_choice_id: str | None
    contradicted: int
    outcome: str | None
    actual_choice_id: str | None
    verified_utility: float | None
    escaped_defect: int | None
    high_risk_escape: int | None
    project_spend_usd: float | None
    compute_units: float | None
    review_units: float | None
    human_attention_units: float | None
    amendments: int
    improving_amendments: int
    frozen_at: str
    selection_outcome: str | None
    baseline_outcome: str | None
    probability: float | None
    labels: str
    drawn: str | None
    work_unit_id: str | None
    work: str | None = None
    """No column: what the plans for one piece of work share, however they spell it."""

    def __post_init__(self) -> None:
        name = self.work_unit_id
        force_setattr(self, "work", name and f"{self.repository}\n{composed(same_name(name))}")

    @property
    def month(self) -> str:
        return self.captured_at[:7]

    @property
    def labelled(self) -> dict[str, str]:
        labels: dict[str, str] = orjson.loads(self.labels)
        return labels


COLUMNS = Member.__struct_fields__[:-1]
Test = Callable[[Member], bool | None]
"""True counts the plan, False puts it in the denominator alone, and None leaves it out."""


def _disagrees(plan: Member) -> bool | None:
    if plan.outcome is None or plan.selected_choice_id is None or plan.baseline_choice_id is None:
        return None
    return plan.selected_choice_id != plan.baseline_choice_id


def is_success(outcome: str | None) -> bool | None:
    return None if outcome in (None, "unknown") else outcome == "succeeded"


def _flag(cell: int | None) -> bool | None:
    return None if cell is None else bool(cell)


RATES: dict[str, Test] = {
    "disagreement": _disagrees,
    "success": lambda plan: is_success(plan.outcome),
    "escaped_defect": lambda plan: _flag(plan.escaped_defect),
    "high_risk_escape": lambda plan: _flag(plan.high_risk_escape),
}


def measure(test: Test, members: Iterable[Member]) -> Rate:
    plans = list(members)
    answers = list(map(test, plans))
    if len({plan.work for plan in plans}) == len(plans):  # as is usual
        return of_answers(answers)
    clusters: dict[object, list[bool]] = {}
    for number, (plan, answer) in enumerate(zip(plans, answers, strict=True)):
        if answer is not None:
            clusters.setdefault(plan.work or number, []).append(answer)
    return of_clusters(clusters.values())


def first_for_each_work(members: Iterable[Member]) -> list[Member]:
    first: dict[object, Member] = {}
    for number, plan in enumerate(members):
        first.setdefault(plan.work or number, plan)
    return list(first.values())


def matching(members: list[Member], terms: Mapping[str, Any]) -> list[Member]:
    """Those that pass a cohort's filter."""
    for name, wanted in terms.items():
        if name == "since":
            members = [member for member in members if member.captured_at >= wanted]
        elif name == "until":
            members = [member for member in members if member.captured_at < wanted]
        elif name == "labels":
            members = [member for member in members if wanted.items() <= member.labelled.items()]
        elif name == "min_lead_hours":  # nothing that follows a draw may take a plan out of its trial
            members = [
                one
                for one in members
                if one.drawn or one.lead_seconds is None or one.lead_seconds >= 3600 * wanted
            ]
        else:
            value = attrgetter(name)
            members = [member for member in members if value(member) == wanted]
    return members


def split(members: Iterable[Member], *fields: str) -> list[tuple[tuple[Any, ...], list[Member]]]:
    """By the values of some fields, in order, with None last. By `label`, a plan may be in several."""
    parts: dict[tuple[Any, ...], list[Member]] = {}
    readers = [_values_of(field) for field in fields]
    for member in members:
        for values in product(*[read(member) for read in readers]):
            parts.setdefault(values, []).append(member)
    return sorted(parts.items(), key=lambda item: [(value is None, value) for value in item[0]])


def _values_of(field: str) -> Callable[[Member], list[Any]]:
    if field == "label":
        return lambda plan: [f"{name}={value}" for name, value in plan.labelled.items()] or [None]
    if field.startswith("label:"):
        return lambda plan: [plan.labelled.get(field.removeprefix("label:"))]
    return lambda plan: [getattr(plan, field)]
