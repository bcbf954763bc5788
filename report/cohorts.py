"""The cohorts and their promotion conditions, each rate with the links to the runs of its plans."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote

from ..formats.inert import clipped
from ..ledger.reads.stats import Assessment, Survey
from ..projections.plans.cohorts import summary
from ..projections.plans.cohorts.forecasts import band_of
from ..projections.plans.cohorts.members import RATES, Member, Test, is_success, measure, split
from ..projections.plans.cohorts.promotion import TESTS, Condition, PolicyPromotion
from ..projections.plans.cohorts.rates import Rate
from .index import RunIndex, link

MOST_POLICIES = 4
_MOST_GROUPS, _MOST_SIZES = 24, 8
_RATES = {
    "disagreement": "Differs from the baseline",
    "success": "Succeeded",
    "escaped_defect": "A defect escaped",
    "high_risk_escape": "High-risk escape",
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


class Recency:
    """Orders policies for a page that has no room for all: first the newest version of each, and so on."""

    def __init__(self, plans: Sequence[Member]) -> None:
        """`plans` are in the order in which they were frozen."""
        self._last = {(plan.policy, plan.version): plan.seq for plan in plans}
        self._age: dict[tuple[str, str], int] = {}
        newer: Counter[str] = Counter()
        for policy, version in reversed(self._last):  # by their first plans
            self._age[policy, version] = newer[policy]
            newer[policy] += 1

    def place(self, policy: str, version: str) -> tuple[int, int]:
        return self._age.get((policy, version), 0), -self._last.get((policy, version), 0)


class Cohorts:
    def __init__(self, survey: Survey, index: RunIndex) -> None:
        self._index, self._recency = index, Recency(survey.plans)
        parts = sorted(
            split(survey.plans, "evidence", "policy", "version"),
            key=lambda part: (summary.EVIDENCE.index(part[0][0]), self._recency.place(*part[0][1:])),
        )
        self.rows = [self._row(part) for _, part in parts[:_MOST_GROUPS]]
        self.left_out = len(parts) - len(self.rows)
        proven = [row for row in self.rows if row.group.evidence == "pre_outcome"]
        self.featured = next((row for row in proven if row.group.joined), None)
        self.sized = next((row for row in proven if any(plan.target_size for plan in row.plans)), None)
        self.by_size = self._by_size(self.sized) if self.sized else {}
        self.forecaster = next((row for row in proven if row.group.forecasts), None)
        self.calibration = self._calibration(self.forecaster) if self.forecaster else {}
        self.standings: list[PolicyStanding] = []
        self.unjudged = 0
        for assessment in survey.assessments:
            self._assess(assessment, survey.plans)

    def _row(self, plans: list[Member]) -> CohortRow:
        group = summary.group(plans, {})
        name = name_of(group.policy, group.version)
        key = key_of("cohort", group.policy, group.version, group.evidence)
        label = f"{name}, {group.evidence}"

        def linked(part: str, title: str, test: Test) -> LinkedRate:
            return traced(self._index, f"{key}:{part}", label, title, test, plans)

        return CohortRow(
            name,
            link(self._index.tag(key, f"Cohort: {label}", {plan.run for plan in plans})),
            plans,
            group,
            {title: linked(part, title, RATES[part]) for part, title in _RATES.items()},
            {title: linked(part, title, test) for part, (title, test) in _GAPS.items()},
        )

    def _by_size(self, row: CohortRow) -> dict[str, LinkedRate]:
        title, test = _RATES["disagreement"], RATES["disagreement"]
        key, sizes = key_of("size", row.group.policy, row.group.version), defaultdict(list)
        for plan in sorted(row.plans, key=lambda plan: plan.target_size or 0):
            if size := plan.target_size:
                sizes[str(size) if size < _MOST_SIZES else f"{_MOST_SIZES}+"].append(plan)
        return {
            f"Target size {n}": traced(
                self._index, f"{key}:{n}", f"{row.name}, target size {n}", title, test, part
            )
            for n, part in sizes.items()
        }

    def _calibration(self, row: CohortRow) -> dict[str, LinkedRate]:
        bands = defaultdict(list)
        for plan in row.plans:
            if plan.probability is not None:
                bands[band_of(plan.probability)].append(plan)
        titles = {band: f"Predicted {10 * band}% to {10 * band + 10}%" for band in sorted(bands)}
        key = key_of("band", row.group.policy, row.group.version)
        return {
            title: traced(
                self._index,
                f"{key}:{band}",
                f"{row.name}; {title.lower()}",
                "Succeeded",
                _selection_succeeded,
                bands[band],
            )
            for band, title in titles.items()
        }

    def _assess(self, assessment: Assessment, plans: Sequence[Member]) -> None:
        judged, cohort = set(assessment.plan_ids), assessment.promotion.cohort
        proven = (plan for plan in plans if plan.plan_id in judged and plan.evidence == "pre_outcome")
        plans_of = dict(split(proven, "policy", "version"))
        policies = sorted(
            assessment.promotion.policies, key=lambda one: self._recency.place(one.policy, one.version)
        )
        self.unjudged += len(policies[MOST_POLICIES:])
        for policy in policies[:MOST_POLICIES]:
            name = name_of(policy.policy, policy.version)
            own = plans_of.get((policy.policy, policy.version), [])
            key, conditions = key_of("promotion", cohort or "", policy.policy, policy.version), []
            for condition in policy.conditions:
                title, test = _CONDITIONS[condition.id], TESTS[condition.id]
                linked = traced(
                    self._index, f"{key}:{condition.id}", name, f"Counted for “{title}”", test, own
                )
                conditions.append((title, condition, linked))
            self.standings.append(PolicyStanding(name, cohort, policy, conditions))


def traced(
    index: RunIndex, key: str, cohort: str, title: str, test: Test, plans: Sequence[Member]
) -> LinkedRate:
    answers = [(plan.run, answer) for plan in plans if (answer := test(plan)) is not None]
    counted = index.tag(key, f"{title} ({cohort})", {run for run, answer in answers if answer})
    of = index.tag(f"of:{key}", f"Denominator: {title} ({cohort})", {run for run, _ in answers})
    return LinkedRate(measure(test, plans), link(counted), link(of))


def _selection_succeeded(plan: Member) -> bool | None:
    return is_success(plan.selection_outcome)


def key_of(*names: str) -> str:
    """From names and never from a position, so that a link means the same in a later report."""
    return ":".join(quote(name, safe="") for name in names)


def name_of(policy: str, version: str) -> str:
    return f"{clipped(policy, 60)} {clipped(version, 30)}"
