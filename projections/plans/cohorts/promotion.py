"""The conditions under which a shadow policy is worth a controlled test. People decide; this reports."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ..digests import AVE_POLICY
from .members import RATES, Member, Test, first_for_each_work, measure
from .rates import Rate

ConditionStatus = Literal["met", "unmet", "short_of_data"]


@dataclass(frozen=True, slots=True)
class Condition:
    """`measured.rate` is held against `threshold`, once it rests on `min_plans` pieces of work.

    It is `settled` when the interval that holds at every look lies wholly on that side of the threshold.
    """

    id: str
    status: ConditionStatus
    measured: Rate
    threshold: float
    detail: str
    settled: bool = False


@dataclass(frozen=True, slots=True)
class PolicyPromotion:
    policy: str
    version: str
    plans: int
    all_met: bool
    conditions: tuple[Condition, ...]


@dataclass(frozen=True, slots=True)
class Promotion:
    """`cohort` is the registered cohort whose thresholds these are, or None for the defaults."""

    cohort: str | None
    thresholds: dict[str, int | float]
    policies: tuple[PolicyPromotion, ...]


def assess_policy(
    policy: str, version: str, members: Sequence[Member], thresholds: Mapping[str, Any]
) -> PolicyPromotion:
    """One policy and version, on its `pre_outcome` plans alone."""
    members = [one for one in members if one.evidence == "pre_outcome"]

    def condition(name: str, limit: str, what: str) -> Condition:
        return _condition(name, members, limit, what, thresholds)

    single = measure(RATES["disagreement"], (member for member in members if member.target_size == 1))
    at_one = f" ({single.count} of {single.of} at target size 1)" if single.of else ""
    conditions: tuple[Condition, ...] = (
        condition("disagreement", "min_disagreement", f"joined plans differ from the baseline{at_one}"),
        _gates(condition("hard_gates", "max_failed_gates", "plans failed a gate"), members),
        condition("measurable_cost", "min_cost_coverage", "outcomes give a review or attention cost"),
        condition("delayed_outcomes", "min_escape_coverage", "plans have escapes measured"),
    )
    if policy == AVE_POLICY:  # the simple rule chooses among its portfolios, so no other policy has one
        conditions += (condition("simple_rule", "max_simple_agreement", "selections are the simple rule's"),)
    all_met = all(one.status == "met" for one in conditions)
    return PolicyPromotion(policy, version, len(members), all_met, conditions)


def _condition(
    name: str, members: Sequence[Member], limit: str, what: str, thresholds: Mapping[str, Any]
) -> Condition:
    threshold, enough, at_least = thresholds[limit], thresholds["min_plans"], limit.startswith("min_")
    counted = [plan for plan in members if TESTS[name](plan) is not None]
    measured, pieces = measure(TESTS[name], counted), len(first_for_each_work(counted))
    found = f"{measured.count} of {measured.of} {what}."
    if measured.rate is None or pieces < enough:
        found += f" Plans for the same work count as one, which leaves {pieces}." * (pieces < measured.of)
        return Condition(name, "short_of_data", measured, threshold, f"{found} It takes {enough} to judge.")
    holds = measured.rate >= threshold if at_least else measured.rate <= threshold
    detail = f"{found} The condition is at {'least' if at_least else 'most'} {threshold * 100:g}%."
    low, high = measured.anytime_low or 0.0, measured.anytime_high or 0.0
    settled = (low >= threshold or high < threshold) if at_least else (high <= threshold or low > threshold)
    return Condition(name, "met" if holds else "unmet", measured, threshold, detail, settled)


def _gates(failures: Condition, members: Sequence[Member]) -> Condition:
    """One plan that got past a gate is enough to show that they are not intact."""
    if broken := sum(member.gates_intact == 0 for member in members):
        detail = f"{broken} of {len(members)} plans select although their inputs fail a gate."
        return Condition(failures.id, "unmet", failures.measured, failures.threshold, detail, settled=True)
    return failures


def _costed(plan: Member) -> bool | None:
    if plan.outcome is None:
        return None
    return plan.review_units is not None or plan.human_attention_units is not None


def _followed_up(plan: Member) -> bool:
    """Over all plans: leaving out the outcomes that went badly must not make the rest look complete."""
    return plan.escaped_defect is not None


def _as_simple_rule(plan: Member) -> bool | None:
    return None if plan.simple_choice_id is None else plan.simple_choice_id == plan.selected_choice_id


TESTS: dict[str, Test] = {
    "disagreement": RATES["disagreement"],
    "hard_gates": lambda plan: not plan.gates_passed,
    "measurable_cost": _costed,
    "delayed_outcomes": _followed_up,
    "simple_rule": _as_simple_rule,
}
"""What each condition measures."""
