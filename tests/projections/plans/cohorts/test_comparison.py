"""Paired verdicts, the intervals that hold at every look, and forecasts. All data is synthetic."""

import math
from functools import cache
from random import Random

import msgspec
import pytest

from evidence_ledger.projections.plans.cohorts import comparison, forecasts
from evidence_ledger.projections.plans.cohorts.comparison import verdict
from evidence_ledger.projections.plans.cohorts.rates import log_evidence, rate
from support import outcomes, plans
from support.cohorts import member


@pytest.mark.parametrize(
    ("count", "of", "low", "high"),
    [
        (0, 30, 0, 0.192913),
        (3, 30, 0.007895, 0.348725),
        (15, 50, 0.131445, 0.517077),
        (700, 1000, 0.646985, 0.749662),
    ],
)
def test_the_interval_that_holds_at_every_look(count, of, low, high):
    found, mirrored = rate(count, of), rate(of - count, of)

    assert (found.anytime_low, found.anytime_high) == pytest.approx((low, high), abs=5e-7)
    assert (mirrored.anytime_low, mirrored.anytime_high) == pytest.approx((1 - high, 1 - low), abs=5e-7)


@pytest.mark.parametrize(
    ("won", "lost", "evidence", "said"),
    [
        (7, 0, 16, "inconclusive"),
        (8, 0, 28.44, "better"),
        (15, 3, 16.91, "inconclusive"),
        (5, 20, 24.29, "worse"),
    ],
)
def test_twenty_decides(won, lost, evidence, said):
    assert math.exp(log_evidence(won, won + lost, 0.5)) == pytest.approx(evidence, abs=0.005)
    assert verdict(won, lost) == said


def test_equal_policies_are_seldom_ever_called_different():
    chance, judge = Random(18), cache(verdict)

    def is_ever_called():
        won = lost = 0
        for _ in range(500):
            ours, theirs = chance.random() < 0.5, chance.random() < 0.5
            won, lost = won + (ours > theirs), lost + (ours < theirs)
            if judge(won, lost) != "inconclusive":
                return True
        return False

    assert 0 < sum(is_ever_called() for _ in range(1000)) <= 50


def test_a_much_worse_policy_is_worse(ledger, shell):
    chance = Random(1)
    results = [(chance.random() < 0.09, chance.random() < 0.744) for _ in range(500)]
    costs = {arm: {"actual_cost": {"project_spend_usd": usd}} for arm, usd in (("small", 0.25), ("large", 1))}
    outcomes.paired(ledger, results, **costs)

    (found,) = ledger.compare().groups

    ours, theirs = map(sum, zip(*results, strict=True))
    assert (found.verdict, found.pairs, found.selection.count, found.baseline.count) == (
        "worse",
        500,
        ours,
        theirs,
    )
    assert (found.only_selection, found.only_baseline) == (
        results.count((True, False)),
        results.count((False, True)),
    )
    assert (found.difference, found.costs["project_spend_usd"].difference) == ((ours - theirs) / 500, -0.75)
    assert "worse: " in shell("cohort", "compare").out


def test_the_baselines_figures_are_never_shown_as_the_policys(ledger, shell):
    ledger.append(plans.frozen())
    ledger.append(plans.observed(actual_choice_id="single"))

    (group,), (compared,) = ledger.cohort().groups, ledger.compare().groups

    assert (group.success.count, group.ran, group.selection_ran) == (1, {"baseline": 1}, 0)
    assert (group.selection_success.of, group.baseline_success.count) == (0, 1)
    assert (compared.verdict, compared.pairs, compared.difference) == ("inconclusive", 0, None)
    assert "cannot answer" in shell("cohort", "compare").out
    assert "what really ran the baseline in 1" in " ".join(shell("cohort").out.split())


def test_only_plans_that_came_before_their_outcomes_are_compared_unless_asked(ledger):
    plan_id = ledger.record_plan("router", "t", "same", "same", maturity="N2").plan_id
    ledger.observe_outcome(plan_id, "failed", arm="same")

    assert (ledger.compare().groups, ledger.compare().other_classes) == ((), 1)
    assert [(one.evidence, one.pairs, one.wins.of) for one in ledger.compare(evidence="all").groups] == [
        ("dry_run", 1, 0)
    ]


def test_probabilities_are_scored_by_label_where_the_selection_ran(ledger, shell):
    rows = [("a", 0.8, "small", "succeeded"), ("a", 0.8, "small", "failed"), ("a", 1, "small", "succeeded")]
    for number, (repo, probability, arm, outcome) in enumerate([*rows, ("b", 0.1, "large", "succeeded")]):
        frozen = ledger.record_plan(
            "router", f"t{number}", "small", "large", probability=probability, labels={"repo": repo}
        )
        ledger.observe_outcome(frozen.plan_id, outcome, arm=arm)

    first, second = ledger.cohort(by="label:repo").groups

    assert (first.by, second.forecasts) == ({"label:repo": "a"}, None)
    assert (first.forecasts.brier, first.forecasts.base_brier) == pytest.approx((0.68 / 3, 2 / 9))
    assert [(band.predicted, band.observed.rate) for band in first.forecasts.calibration] == [
        (0.8, 0.5),
        (1, 1),
    ]
    assert [
        one["by"] for one in shell("cohort", "--by=label", "--label=repo=b", "--json").json["groups"]
    ] == [{"label": "repo=b"}]


def test_promotion_says_whether_the_interval_settles_each_status(ledger):
    outcomes.paired(ledger, [(True, True)] * 30)

    conditions = {one.id: (one.status, one.settled) for one in ledger.promotion().policies[0].conditions}

    assert conditions["disagreement"] == ("met", True)
    assert conditions["hard_gates"] == ("met", False)  # 0 of 30 leaves room for 19%
    assert conditions["measurable_cost"] == ("unmet", True)
    assert conditions["simple_rule"] == ("short_of_data", False)


def test_a_comparison_weighs_the_pairs_that_differ_and_counts_those_amended_on_either_side(ledger):
    outcomes.paired(ledger, [(True, False)] * 3 + [(False, True), (True, True)])
    plan_of = dict(ledger.query("SELECT run, plan_id FROM plan_outcomes").rows)
    for run, arm in (("router-0", "small"), ("router-1", "large")):
        ledger.append(plans.amended(plan_of[run], run, arm=arm, escaped_defect=True))
    alone = ledger.record_plan("router", "alone", "small", "large").plan_id
    ledger.observe_outcome(alone, "succeeded", arm="small")

    compared = ledger.compare()

    (found,) = compared.groups
    assert (found.plans, found.pairs, found.amended, compared.other_classes) == (6, 5, 2, 0)
    assert (found.wins.count, found.wins.of) == (3, 4)
    assert found.e_value == pytest.approx(2**4 / (5 * 4))  # 2^n / ((n + 1) C(n, s))
    assert "more pairs are needed" in found.detail


def test_overwhelming_evidence_is_still_a_number():
    class Won(msgspec.Struct):
        selected_choice_id: str = "succeeded"
        baseline_choice_id: str = "failed"

        def result_of(self, choice):
            return comparison.Outcome(outcome=choice)

    pair = member(selection_outcome="succeeded", baseline_outcome="failed")

    found = comparison.paired([pair] * 1100, {}, {"p": Won()})

    assert (found.verdict, 1e300 < found.e_value < float("inf")) == ("better", True)


def test_forecasts_fall_in_tenths_in_order_and_certainty_is_in_the_last():
    said = [1, 0.9, 0.19, 0.1, 0.09]

    scored = forecasts.score([member(probability=one, selection_outcome="failed") for one in said])

    assert [band.predicted for band in scored.calibration] == pytest.approx([0.09, 0.145, 0.95])


def test_the_ends_of_an_interval_are_exact():
    assert {(rate(0, of).low, rate(of, of).high) for of in range(1, 40)} == {(0, 1)}
