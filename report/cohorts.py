"""The cohorts and their promotion conditions, each rate with the links to the runs of its plans."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote

from ..formats.inert import clipped
from ..ledger.reads.stats import Assessment, Survey
from ..projections.plans.cohorts import summary
from ..projections.plans.cohorts.comparison import Paired, is_pair
from ..projections.plans.cohorts.forecasts import band_of
from ..projections.plans.cohorts.members import RATES, Member, Test, is_success, measure, split
from ..projections.plans.cohorts.promotion import TESTS, Condition, PolicyPromotion
from ..projections.plans.cohorts.rates import Rate
from .index import RunIndex, link

_MOST_GROUPS, _MOST_POLICIES, _MOST_SIZES = 24, 4, 8
_RATES = {
    "disagreement": "Differs from the baseline",
    "success": "Succeeded",
    "escaped_defect": "A defect escaped",
    "high_risk_escape": "High-risk escape",
}
_ARMS: dict[str, Test] = {
    "Selection": lambda plan: is_success(plan.selection_outcome),
    "Baseline": lambda plan: is_success(plan.baseline_outcome),
}
_GAPS: dict[str, tuple[str, Test]] = {
    "ran": ("Selection known to have run", lambda plan: plan.selection_outcome is not None),
    "missing": ("Missing outcomes", lambda plan: plan.outcome is None),
    "abstained": ("Abstained", lambda plan: plan.selected_choice_id is None),
}
_CONDITIONS = {
    "disagreement": "It differs from the baseline",
    "hard_gates": "Its hard gates hold",
    "measurable_cost": "Its cost can be measured",
    "delayed_outcomes": "Late outcomes are followed up",
    "simple_rule": "A simple rule would not do",
}


class LinkedRate(NamedTuple):
    """A rate over plans, with the addresses of the runs of its numerator and of its denominator."""

    rate: Rate
    counted: str
    of: str


class CohortRow(NamedTuple):
    name: str
    link: str
    plans: list[Member]
    group: summary.Group
    rates: dict[str, LinkedRate]
    gaps: dict[str, LinkedRate]


class PolicyStanding(NamedTuple):
    """One policy against the conditions of a registered cohort, or else against the default ones."""

    name: str
    cohort: str | None
    policy: PolicyPromotion
    conditions: list[tuple[str, Condition, LinkedRate]]


class Compared(NamedTuple):
    name: str
    paired: Paired
    rates: dict[str, LinkedRate]


class Cohorts:
    def __init__(self, survey: Survey, index: RunIndex) -> None:
        self._index = index
        parts = sorted(
            (part for _, part in split(survey.plans, "policy", "version", "evidence")),
            key=lambda part: (summary.EVIDENCE.index(part[0].evidence), -len(part)),
        )
        self.rows = [self._row(part) for part in parts[:_MOST_GROUPS]]
        self.left_out = len(parts) - len(self.rows)
        self.featured = self.rows[0] if parts and parts[0][0].evidence == "pre_outcome" else None
        self.by_size = self._by_size(self.featured) if self.featured else {}
        scored = [row for row in self.rows if row.group.evidence == "pre_outcome" and row.group.forecasts]
        self.forecaster = scored[0] if scored else None
        self.calibration = self._calibration(scored[0]) if scored else {}
        pairs = sorted((one for one in survey.comparison.groups if one.pairs), key=lambda one: -one.pairs)
        self.comparisons = [self._compared(one, survey.plans) for one in pairs[:_MOST_POLICIES]]
        self.uncompared = len(pairs[_MOST_POLICIES:])
        self.standings: list[PolicyStanding] = []
        self.unjudged = 0
        for assessment in survey.assessments:
            self._assess(assessment, survey.plans)

    def _row(self, plans: list[Member]) -> CohortRow:
        group = summary.group(plans, {})
        name = _name(group.policy, group.version)
        key = _key("cohort", group.policy, group.version, group.evidence)
        label = f"{name}, {group.evidence}"

        def traced(part: str, title: str, test: Test) -> LinkedRate:
            return self._traced(f"{key}:{part}", label, title, test, plans)

        return CohortRow(
            name,
            link(self._index.tag(key, f"Cohort: {label}", {plan.run for plan in plans})),
            plans,
            group,
            {title: traced(part, title, RATES[part]) for part, title in _RATES.items()},
            {title: traced(part, title, test) for part, (title, test) in _GAPS.items()},
        )

    def _by_size(self, row: CohortRow) -> dict[str, LinkedRate]:
        title, test = _RATES["disagreement"], RATES["disagreement"]
        key = _key("size", row.group.policy, row.group.version)
        return {
            f"Target size {n}": self._traced(f"{key}:{n}", f"{row.name}, target size {n}", title, test, part)
            for (n,), part in split(row.plans, "target_size")[:_MOST_SIZES]
            if n is not None
        }

    def _calibration(self, row: CohortRow) -> dict[str, LinkedRate]:
        bands = defaultdict(list)
        for plan in row.plans:
            if plan.probability is not None:
                bands[band_of(plan.probability)].append(plan)
        titles = {band: f"Predicted {10 * band}% to {10 * band + 10}%" for band in sorted(bands)}
        key = _key("band", row.group.policy, row.group.version)
        return {
            title: self._traced(
                f"{key}:{band}", f"{row.name}; {title.lower()}", "Succeeded", _ARMS["Selection"], bands[band]
            )
            for band, title in titles.items()
        }

    def _compared(self, paired: Paired, plans: Sequence[Member]) -> Compared:
        group = (paired.policy, paired.version, paired.evidence)
        pairs = [
            plan for plan in plans if (plan.policy, plan.version, plan.evidence) == group and is_pair(plan)
        ]
        name = _name(paired.policy, paired.version)
        rates = {
            arm: self._traced(_key("pair", *group, arm), name, f"{arm} succeeded", test, pairs)
            for arm, test in _ARMS.items()
        }
        return Compared(name, paired, rates)

    def _assess(self, assessment: Assessment, plans: Sequence[Member]) -> None:
        judged, cohort = set(assessment.plan_ids), assessment.promotion.cohort
        plans_of = dict(split((plan for plan in plans if plan.plan_id in judged), "policy", "version"))
        policies = sorted(assessment.promotion.policies, key=lambda policy: -policy.plans)
        self.unjudged += len(policies[_MOST_POLICIES:])
        for policy in policies[:_MOST_POLICIES]:
            name = _name(policy.policy, policy.version)
            own = plans_of.get((policy.policy, policy.version), [])
            key, conditions = _key("promotion", cohort or "", policy.policy, policy.version), []
            for condition in policy.conditions:
                title, test = _CONDITIONS[condition.id], TESTS[condition.id]
                traced = self._traced(f"{key}:{condition.id}", name, f"Counted for “{title}”", test, own)
                conditions.append((title, condition, traced))
            self.standings.append(PolicyStanding(name, cohort, policy, conditions))

    def _traced(self, key: str, cohort: str, title: str, test: Test, plans: Sequence[Member]) -> LinkedRate:
        answers = [(plan.run, answer) for plan in plans if (answer := test(plan)) is not None]
        counted = self._index.tag(key, f"{title} ({cohort})", {run for run, answer in answers if answer})
        of = self._index.tag(f"of:{key}", f"Denominator: {title} ({cohort})", {run for run, _ in answers})
        return LinkedRate(measure(test, plans), link(counted), link(of))


def _key(*names: str) -> str:
    """From names and never from a position, so that a link means the same in a later report."""
    return ":".join(quote(name, safe="") for name in names)


def _name(policy: str, version: str) -> str:
    return f"{clipped(policy, 60)} {clipped(version, 30)}"
