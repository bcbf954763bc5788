"""Whether a policy has met the conditions for promotion, on synthetic plans."""

import pytest

from evidence_ledger.ledger.planning import ave_plan
from evidence_ledger.projections.plans.cohorts import promotion
from evidence_ledger.projections.plans.events import PromotionThresholds
from support import plans
from support.cohorts import member
from support.plans import frozen, observed, registered, verifier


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


MEASURED = {"escaped_defect": False, "actual_cost": {"review_units": 1}}
CONDITIONS = ("disagreement", "hard_gates", "measurable_cost", "delayed_outcomes", "simple_rule")


def trial(ledger, count=3, maturity="N3", verifiers=None, measured=MEASURED):
    ledger.append(registered(thresholds={"min_plans": 3}))
    for number in range(count):
        plan = ledger.freeze_plan(**plans.inputs(f"task/{number}", verifiers), maturity=maturity)
        ledger.append(observed(plan.plan_id, **measured))


def not_met(ledger):
    (policy,) = ledger.promotion("trial").policies
    assert tuple(condition.id for condition in policy.conditions) == CONDITIONS
    found = {one.id: one.status for one in policy.conditions if one.status != "met"}
    assert policy.all_met == (not found)
    return found


def conditions(found, **thresholds):
    terms = PromotionThresholds(min_plans=1, **thresholds).model_dump()
    return {one.id: one for one in promotion.assess_policy("router", "1", found, terms).conditions}


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ({}, {}),
        ({"count": 0}, dict.fromkeys(CONDITIONS, "short_of_data")),
        ({"count": 2}, dict.fromkeys(CONDITIONS, "short_of_data")),
        ({"maturity": "N2"}, dict.fromkeys(CONDITIONS, "short_of_data")),
        ({"measured": MEASURED | {"imported": True}}, dict.fromkeys(CONDITIONS, "short_of_data")),
        ({"measured": {"escaped_defect": True}}, {"measurable_cost": "unmet"}),
        ({"measured": {"actual_cost": {"human_attention_units": 0}}}, {"delayed_outcomes": "unmet"}),
        (
            {"verifiers": [verifier("alpha", sample_count=50, cost=2), verifier("b")]},
            {"disagreement": "unmet"},
        ),
        ({"verifiers": [verifier("alpha", cost=2), verifier("b")]}, {"simple_rule": "unmet"}),
    ],
)
def test_each_promotion_condition_is_met_unmet_or_short_of_data(ledger, setting, expected):
    trial(ledger, **setting)
    assert not_met(ledger) == expected


def test_many_failed_gates_are_not_intact_gates(ledger):
    trial(ledger)
    ledger.freeze_plan(**plans.inputs("unbound"), repository="another", maturity="N3")
    assert not_met(ledger) == {"hard_gates": "unmet"}


def test_one_plan_that_lies_about_its_gates_breaks_them(ledger):
    trial(ledger, count=0)
    plan = ave_plan(**plans.inputs(), maturity="N3")
    plan["binding"]["repository"] = "another"
    ledger.append({"type": "plan.frozen", "run": "r", "data": {"plan": plan, "inputs": plans.inputs()}})
    assert not_met(ledger)["hard_gates"] == "unmet"
    assert [warning.code for warning in ledger.status("r").plans[0].warnings] == ["plan.gates_broken"]


def test_a_policy_with_no_plans_is_not_given_the_version_of_another(mixed):
    (judged,) = mixed.promotion(where={"policy": "router"}).policies
    assert (judged.policy, judged.version) == ("router", "")


def test_a_rate_on_its_threshold_meets_it():
    found = [member(), member(selected_choice_id="theirs", gates_passed=0)]

    judged = conditions(found, min_disagreement=0.5, max_failed_gates=0.5)

    assert (judged["disagreement"].status, judged["hard_gates"].status) == ("met", "met")


@pytest.mark.parametrize(
    ("name", "each", "threshold", "settled"),
    [
        pytest.param("hard_gates", {}, {"max_failed_gates": 0.2}, True, id="none failed and a fifth may"),
        pytest.param("hard_gates", {}, {"max_failed_gates": 0}, False, id="none failed and none may"),
        pytest.param(
            "hard_gates",
            {"gates_passed": 0},
            {"max_failed_gates": 0.8},
            True,
            id="all failed and four fifths may",
        ),
        pytest.param(
            "hard_gates", {"gates_passed": 0}, {"max_failed_gates": 1}, True, id="all failed and all may"
        ),
        pytest.param(
            "disagreement",
            {"selected_choice_id": "theirs"},
            {"min_disagreement": 0},
            True,
            id="none disagree and none must",
        ),
        pytest.param("disagreement", {}, {"min_disagreement": 1}, False, id="all disagree and all must"),
    ],
)
def test_a_status_is_settled_once_the_interval_lies_on_its_side(name, each, threshold, settled):
    """0 of 30 leaves room for 0 to 19%, and 30 of 30 for 81 to 100%."""
    assert conditions([member(**each)] * 30, **threshold)[name].settled is settled


def test_one_plan_past_a_failed_gate_settles_it():
    gates = conditions([member(gates_intact=0)])["hard_gates"]

    assert (gates.status, gates.settled) == ("unmet", True)


def test_disagreement_is_also_given_for_the_plans_of_one_verifier():
    assert "(1 of 1 at target size 1)" in conditions([member(target_size=1), member()])["disagreement"].detail


def test_a_cohort_without_plans_is_judged_under_the_policy_that_it_names(ledger):
    ledger.append(plans.registered(filter={"policy": "router", "version": "7"}))

    (named,), (default,) = ledger.promotion("trial").policies, ledger.promotion().policies

    assert (named.policy, named.version, named.all_met, bool(default.version)) == ("router", "7", False, True)


@pytest.mark.parametrize(("pieces", "status"), [(29, "short_of_data"), (30, "met")])
def test_more_plans_for_the_same_work_are_no_more_data(pieces, status):
    members = [member(work_unit_id=str(number % pieces)) for number in range(60)]
    found = promotion.assess_policy("router", "1", members, PromotionThresholds().model_dump())
    assert (found.conditions[0].status, found.conditions[0].measured.of) == (status, 60)
