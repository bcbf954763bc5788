"""Whether each policy is better than its baseline. A registered cohort's verdict comes first."""

from collections.abc import Sequence
from typing import NamedTuple

from ..ledger.reads.stats import Assessment, Survey
from ..projections.plans.cohorts import phrases
from ..projections.plans.cohorts.comparison import Compared, Comparison, success_of, weighed
from ..projections.plans.cohorts.members import Member
from ..projections.plans.records import SIDES
from .cohorts import MOST_POLICIES, LinkedRate, Recency, key_of, name_of, traced
from .index import RunIndex


class Card(NamedTuple):
    name: str
    group: Compared
    tone: str
    rates: dict[str, LinkedRate]


class Cards(NamedTuple):
    """The cards of a registered cohort, or of all plans."""

    comparison: Comparison
    cards: list[Card]
    left_out: int


def comparisons(survey: Survey, index: RunIndex) -> list[Cards]:
    recency, found = Recency(survey.plans), []
    told: list[Compared] = []
    for assessment in survey.assessments:
        is_registered = assessment.comparison.cohort is not None
        groups = sorted(assessment.comparison.groups, key=lambda one: recency.place(one.policy, one.version))
        if not is_registered:  # a registered cohort may have counted the very same plans
            groups = [group for group in groups if _plans_of(group) not in map(_plans_of, told)]
        told += groups[:MOST_POLICIES]
        # Once verdicts are registered, one that was not must not look like a rival to them.
        is_plain = bool(survey.registered) and not is_registered
        counted = set(assessment.plan_ids)
        plans = [plan for plan in survey.plans if plan.plan_id in counted]
        cards = [_card(index, assessment, one, plans, is_plain=is_plain) for one in groups[:MOST_POLICIES]]
        if cards or is_registered:
            found.append(Cards(assessment.comparison, cards, len(groups) - len(cards)))
    return found


def _plans_of(group: Compared) -> tuple[object, ...]:
    return group.policy, group.version, group.causal, group.plans


def _card(
    index: RunIndex, assessment: Assessment, group: Compared, plans: Sequence[Member], *, is_plain: bool
) -> Card:
    whose = (group.policy, group.version, group.causal)
    own = weighed([plan for plan in plans if (plan.policy, plan.version, bool(plan.drawn)) == whose])
    name, cohort = name_of(group.policy, group.version), assessment.comparison.cohort
    key = key_of("trial" if group.trial else "pair", cohort or "", group.policy, group.version)
    label = f"{name}, in {cohort}" if cohort else name
    rates = {
        side.title(): traced(
            index, f"{key}:{side}", label, f"{side.title()} succeeded", success_of(side), own
        )
        for side in SIDES
    }
    return Card(name, group, "plain" if is_plain else phrases.tone(group), rates)
