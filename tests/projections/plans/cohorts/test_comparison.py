"""Paired verdicts, the intervals that hold at every look, and forecasts. All data is synthetic."""

import csv
import math
from dataclasses import replace
from random import Random

import pytest

from evidence_ledger.projections.plans.cohorts import forecasts
from evidence_ledger.projections.plans.cohorts.comparison import Range
from evidence_ledger.projections.plans.cohorts.differences import Pairs
from evidence_ledger.projections.plans.cohorts.members import RATES, measure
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
    assert Range(*[Pairs(won, lost, 30)] * 2).verdict() == said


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
    assert "simple_rule" not in conditions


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
    pairs = Pairs(1100, 0, 0)

    assert 1e300 < Range(pairs, pairs).e_value() < float("inf")


def test_a_margin_lets_an_equal_and_cheaper_policy_through(ledger, shell):
    costs = {
        arm: {"actual_cost": {"project_spend_usd": usd}} for arm, usd in (("small", 1), ("large", 12346))
    }
    outcomes.paired(ledger, [(True, True)] * 60 + [(True, False), (False, True)], **costs)

    (plain,), (lenient,) = ledger.compare().groups, ledger.compare(margin=0.15).groups

    assert (plain.verdict, lenient.verdict, lenient.direction) == ("inconclusive", "no_worse", "inconclusive")
    assert -0.15 < lenient.interval.anytime_low < lenient.interval.low < 0 < lenient.interval.high
    assert not lenient.causal
    said = " ".join(shell("cohort", "compare", "--margin", 0.15).out.split())
    assert "-$12,345.00 a plan" in said
    assert all(words in said for words in ("no_worse:", "not registered", "not causal", "Tango", "Cover"))


def test_a_policy_that_is_a_little_worse_and_within_the_margin_is_called_both(ledger, shell):
    outcomes.paired(ledger, [(True, True)] * 60 + [(False, True)] * 8)

    (found,) = ledger.compare(margin=0.4).groups

    assert (found.verdict, found.direction) == ("no_worse", "worse")
    assert "It is worse than the baseline, but by less than the margin of 40 points" in found.detail
    assert ledger.compare(margin=0.05).groups[0].verdict == "worse"


def test_no_flag_overrides_a_registered_margin(ledger, shell):
    shell("cohort", "register", "q", "--margin", 0.01)
    outcomes.paired(ledger, [(True, True)] * 40)

    found = shell("cohort", "compare", "--name", "q", "--json").json

    assert (found["margin"], found["margin_registered"], found["groups"][0]["verdict"]) == (
        *(0.01, True),
        "inconclusive",
    )
    assert (
        "registered with the margin 0.01" in shell("cohort", "compare", "--name=q", "--margin=.5", code=2).err
    )
    assert ledger.compare("q", margin=0.01).margin_registered
    assert "--name gives that of q." in shell("cohort", "compare", "--margin", 0.5).out
    assert "way that was not registered" in shell("cohort", "compare", "--name=q", "--since=2020-01").out
    assert shell("cohort", "register", "q", "--margin", 0.5, "--json", code=1).codes == [
        "cohort.already_registered"
    ]


@pytest.mark.parametrize("margin", ["5", "0", "-0.1", "nan"])
def test_a_margin_is_a_share(ledger, shell, margin):
    ledger.append(outcomes.predicted("t"))

    assert "such as 0.05" in shell("cohort", "compare", "--margin", margin, code=2).err
    assert "margin" in shell("cohort", "register", "q", "--margin", margin, code=2).err


def test_several_groups_are_a_table_and_rows_with_the_baselines_cost(ledger, shell):
    costs = {arm: {"actual_cost": {"project_spend_usd": usd}} for arm, usd in (("small", 0.25), ("large", 1))}
    outcomes.paired(ledger, [(True, False)] * 8, "=first", **costs)
    outcomes.paired(ledger, [(True, False)], "=first", first=8)
    ledger.append(outcomes.predicted("never run", "=first"))
    outcomes.paired(ledger, [(False, True)], "second")

    lines = [" ".join(line.split()) for line in shell("cohort", "compare").out.splitlines()]
    first, second = csv.DictReader(shell("cohort", "compare", "--csv", "--by", "label:x").out.splitlines())

    assert lines[1].startswith("=first 1 9 pairs in 10 plans better 100.0% 0.0% +100.0")
    assert "=first 1 8 of 9 pairs $0.25 $1.00 -$0.75 -$0.75 to -$0.75" in lines
    assert (first["policy"], first["verdict"], first["costs_project_spend_usd_baseline"]) == (
        "'=first",
        "better",
        "1.0",
    )
    assert float(first["interval_anytime_low"]) > 0
    assert (second["difference"], second["costs_project_spend_usd_baseline"]) == ("-1.0", "")


def test_forecasts_fall_in_tenths_in_order_and_certainty_is_in_the_last():
    said = [1, 0.9, 0.19, 0.1, 0.09]

    scored = forecasts.score([member(probability=one, selection_outcome="failed") for one in said])

    assert [band.predicted for band in scored.calibration] == pytest.approx([0.09, 0.145, 0.95])


def test_the_ends_of_an_interval_are_exact():
    assert {(rate(0, of).low, rate(of, of).high) for of in range(1, 40)} == {(0, 1)}


def tried(ledger, subjects):
    """A dry run for each, which the selection alone got right."""
    for number, subject in enumerate(subjects):
        labels = {"try": str(number)}
        plan = ledger.record_plan("router", subject, "small", "large", maturity="N2", labels=labels)
        for arm, outcome in (("small", "succeeded"), ("large", "failed")):
            ledger.observe_outcome(plan.plan_id, outcome, arm=arm)
    return ledger.compare(evidence="dry_run", margin=0.1).groups[0]


def test_many_plans_for_one_subject_make_one_pair(ledger):
    found = tried(ledger, ["task 1", "Task  1"] * 5)

    assert (found.verdict, found.plans, found.pairs, found.repeats) == ("inconclusive", 10, 1, 9)
    assert (found.selection, found.baseline) == (rate(1, 1), rate(0, 1))
    assert tried(ledger, map(str, range(7))).verdict == "better"


def test_a_work_unit_counts_once_at_however_many_revisions(ledger):
    for number in range(10):
        ledger.append(plans.frozen(f"p{number}", revision=f"{number}" * 40))
        ledger.append(plans.observed(f"p{number}"))

    (group,) = ledger.cohort().groups

    assert group.evidence == "pre_outcome"
    assert group.success == replace(rate(1, 1), count=10, of=10)


def test_an_interval_takes_the_mean_of_each_piece_of_work_and_reaches_the_rate():
    mixed = [member(work_unit_id=name, outcome=word) for name in "ab" for word in ("succeeded", "failed")]
    assert measure(RATES["success"], mixed) == replace(rate(1, 2), count=2, of=4)

    failures = [member(work_unit_id=str(number), outcome="failed") for number in range(50)]
    found = measure(RATES["success"], [*failures, *[member(work_unit_id="often")] * 50])
    assert (found.rate, found.low, found.high) == (0.5, rate(1, 51).low, 0.5)
