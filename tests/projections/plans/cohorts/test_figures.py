"""A cohort's denominators and intervals."""

from dataclasses import astuple
from datetime import datetime

import pytest
from scipy.stats import binomtest

from evidence_ledger import Malformed, NotFound, UsageError
from evidence_ledger.projections.plans.cohorts.rates import Rate, rate
from support import plans
from support.plans import amended, frozen, observed, registered


@pytest.mark.parametrize(
    ("count", "of"), [(0, 1), (1, 1), (0, 10), (3, 10), (10, 10), (81, 263), (7, 100_000)]
)
def test_wilson_intervals_match_scipys(count, of):
    expected = binomtest(count, of).proportion_ci(0.95, "wilson")
    assert astuple(rate(count, of))[2:5] == pytest.approx((count / of, *expected), abs=1e-12)


def test_a_rate_of_nothing_is_null():
    assert rate(0, 0) == Rate(0, 0, None, None, None)


@pytest.fixture
def mixed(ledger):
    choices = {"agrees": "single", "abstains": None}
    names = ("differs", "agrees", "abstains", "unknown", "missing")
    ledger.append_many(frozen(name, name, selected=choices.get(name, "pair")) for name in names)
    ledger.append_many([frozen("dry", "dry", maturity="N2"), frozen("late", "late"), observed("late")])
    cost = {"review_units": 3}
    ledger.append_many(
        [
            observed(
                "differs",
                actual_choice_id="single",
                escaped_defect=False,
                verified_utility=1,
                actual_cost=cost,
            ),
            observed(
                "agrees", "failed", actual_choice_id="single", high_risk_escape=True, verified_utility=0
            ),
            observed("abstains", "rejected", actual_choice_id="pair"),
            observed("unknown", "unknown"),
        ]
    )
    return ledger


def test_evidence_classes_are_never_pooled(mixed):
    groups = [(group.evidence, group.plans) for group in mixed.cohort().groups]
    assert groups == [("pre_outcome", 5), ("unproven", 1), ("dry_run", 1)]


def test_each_rate_has_its_own_denominator(mixed):
    (group,) = mixed.cohort(evidence="pre_outcome").groups
    assert (group.joined, group.missing_outcomes, group.abstained) == (4, 1, 1)
    assert (group.disagreement, group.success) == (rate(2, 3), rate(1, 3))
    assert (group.escaped_defect, group.high_risk_escape) == (rate(1, 2), rate(1, 1))
    assert astuple(group.success_bounds) == (1 / 5, 3 / 5)
    assert [(one.target_size, one.disagreement) for one in group.disagreement_by_target_size] == [
        (1, rate(0, 1)),
        (2, rate(2, 2)),
    ]
    assert astuple(group.verified_utility) == (2, 4, 0.5, 1)
    assert astuple(group.costs["review_units"]) == (1, 4, 3, 3)
    assert astuple(group.costs["compute_units"]) == (0, 4, None, None)
    assert group.timings == {"pending": 1, "recorded": 4}


def test_lead_time_runs_from_the_freeze_to_the_earliest_sign(ledger):
    receipt = ledger.append(frozen())
    ledger.append(observed(observed_at="2026-01-11T00:00:00Z"))
    expected = datetime.fromisoformat("2026-01-11T00:00:00Z") - datetime.fromisoformat(receipt.recorded_at)
    assert ledger.cohort().groups[0].lead_time.median_seconds == pytest.approx(
        expected.total_seconds(), abs=1
    )


def test_a_cohort_uses_the_latest_values_and_as_of_the_earlier_ones(mixed):
    position = mixed.append(amended("differs", escaped_defect=True)).seq
    assert mixed.cohort().groups[0].escaped_defect == rate(2, 2)
    assert mixed.cohort(as_of=position - 1).groups[0].escaped_defect == rate(1, 2)


def test_idkmeshs_summary_is_of_pre_outcome_plans_unless_asked(mixed):
    summary = mixed.cohort_summary()
    assert (summary["counts"]["plans"], summary["counts"]["joined"]) == (5, 4)
    assert list(summary["disagreement"].values()) == [3, 2, 2 / 3, 1, 2, 1]
    assert list(summary["observed_outcomes"].values()) == [3, 1, 1 / 3, 1, 0.5, 1, 1, 0.5]
    assert summary["measurement_coverage"]["review_units"] == {"observed": 1, "total": 4, "rate": 0.25}
    pooled = mixed.cohort_summary(evidence="all")
    assert pooled["counts"]["plans"] == 7
    assert pooled["limitations"][0].startswith("Not N3 evidence")


def test_cohorts_are_filtered_and_split(ledger):
    ledger.freeze_plan(**plans.inputs("a"))
    ledger.freeze_plan(**plans.inputs("b", risk="high"))
    ledger.freeze_plan(**plans.inputs("c", risk="high", captured_at="2026-01-31T23:30:00-01:00"))

    def sizes(*by, **where):
        return [(*group.by.values(), group.plans) for group in ledger.cohort(by=by, where=where).groups]

    assert sizes("risk_class", "month") == [
        ("high", "2026-01", 1),
        ("high", "2026-02", 1),
        ("low", "2026-01", 1),
    ]
    assert sizes("target_size", "domain") == [(1, "testing", 1), (3, "testing", 2)]
    assert (
        sizes(risk_class="HIGH", until="2026-02-01T00:30:00Z")
        == sizes(since="2026-02-01T00:30:00Z")
        == [(1,)]
    )
    assert sizes(policy="other") == []


@pytest.mark.parametrize(
    ("request_", "error"),
    [
        ({"by": ["colour"]}, UsageError),
        ({"evidence": "best"}, UsageError),
        ({"name": "absent"}, NotFound),
        ({"where": {"risk": "low"}}, Malformed),
    ],
)
def test_a_mistaken_request_is_no_empty_cohort(mixed, request_, error):
    with pytest.raises(error):
        mixed.cohort(**request_)


def test_a_registered_cohort_counts_only_later_plans_that_pass_its_filter(ledger):
    ledger.append(frozen("before", "a"))
    ledger.append(registered(filter={"policy": "synthetic"}, thresholds={"min_plans": 2}))
    ledger.append_many([frozen("after", "b"), frozen("rival", "c", policy="rival")])
    assert [(group.policy, group.plans) for group in ledger.cohort("trial").groups] == [("synthetic", 1)]
    assert ledger.promotion("trial").thresholds == ledger.promotion().thresholds | {"min_plans": 2}
    with pytest.raises(UsageError, match="its own filter"):
        ledger.promotion("trial", where={"domain": "convenient"})
