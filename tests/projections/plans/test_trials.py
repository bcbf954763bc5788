"""Randomised plans: the draw, and what a caller cannot do to the trial. All data is synthetic."""

from dataclasses import astuple

import pytest

from evidence_ledger import Ledger, Malformed, Refused, Tampered
from evidence_ledger.projections import engine
from support import forger, loops, outcomes
from support.service import serving


def draw(ledger, subject, **more):
    return ledger.record_plan("router", subject, "small", "large", randomize=True, **more)


def drawn(ledger, count):
    """The ids of so many plans, by the arm that was drawn."""
    ledger.append_many(outcomes.predicted(f"t{number}", randomize=True) for number in range(count))
    rows = list(ledger.query("SELECT plan_id, drawn FROM plan_outcomes").rows)
    return [[plan_id for plan_id, side in rows if side == wanted] for wanted in ("selection", "baseline")]


def observe(ledger, plan_ids, outcome, **data):
    ledger.append_many(
        loops.event("outcome.observed", {"plan_id": one, "outcome": outcome, **data}, one) for one in plan_ids
    )


def test_the_arm_is_the_last_bit_of_the_receipts_hash_however_often_it_is_asked(ledger, shell):
    first = draw(ledger, "t")
    words = (
        "plan",
        "record",
        "--policy=router",
        "--subject=t",
        "--choose=small",
        "--baseline=large",
        "--randomize",
    )

    assert first.arm == ("large", "small")[int(first.receipt.hash[-1], 16) % 2]
    assert draw(ledger, "t") == first
    assert shell(*words).out == f"{first.plan_id} {first.arm}\n"
    assert shell(*words, "--json").json["arm"] == ledger.status("t", as_of=1).plans[0].arm == first.arm
    assert ledger.replay().entries == 1


def test_the_same_plans_draw_differently_in_another_ledger(ledger, tmp_path):
    with Ledger.open(tmp_path / "other.db") as other:
        assert set(drawn(ledger, 64)[0]) != set(drawn(other, 64)[0])


@pytest.mark.parametrize(
    "again", [{"labels": {"try": "2"}}, {"version": "2"}, {"run": "x", "probability": 1}]
)
def test_a_subject_gets_one_draw_for_a_policy(ledger, again):
    draw(ledger, "task")

    with pytest.raises(Refused) as refusal:
        draw(ledger, "TASK", **again)

    assert loops.codes(refusal.value.reasons) == ["hindsight.second_plan"]
    ledger.replay()


@pytest.mark.parametrize("again", ["cafe\u0301 straße", "café  straße", "CAFÉ STRASSE"])
def test_another_spelling_gets_no_second_draw(ledger, again):
    draw(ledger, "café straße")

    with pytest.raises(Refused, match="one draw"):
        draw(ledger, again)


def test_a_plan_that_is_not_randomised_keeps_its_id_and_has_no_arm(ledger):
    ledger.append(outcomes.predicted("t", randomize=False))

    again = ledger.record_plan("router", "t", "small", "large")

    assert (again.receipt.seq, again.arm) == (1, None)


def test_a_dry_run_and_earlier_rules_have_no_draw(ledger, monkeypatch):
    with pytest.raises(Malformed, match="a dry run has no draw"):
        draw(ledger, "t", maturity="N2")
    monkeypatch.setattr(engine, "RULES", 2)
    with pytest.raises(Malformed, match="not a field under rules 2"):
        draw(ledger, "t")


def test_replay_finds_a_draw_that_was_changed(ledger, tmp_path):
    draw(ledger, "t")
    other = "iif(drawn = 'baseline', 'selection', 'baseline')"
    changed = f"drawn = {other}, state = json_set(state, '$.drawn', {other})"
    forger.sql(tmp_path / "evidence.db", f"UPDATE plan_outcomes SET {changed}")

    with pytest.raises(Tampered):
        ledger.replay()


def test_a_trial_compares_the_arms_as_drawn_and_is_causal(ledger, shell):
    ours, theirs = drawn(ledger, 80)
    observe(ledger, ours[2:], "failed", actual_cost={"project_spend_usd": 1})
    observe(ledger, ours[:1], "succeeded", arm="large")
    observe(ledger, theirs, "succeeded", arm="large", actual_cost={"project_spend_usd": 3})

    (found,) = ledger.compare().groups

    assert (found.verdict, found.causal, found.pairs) == ("worse", True, 0)
    assert astuple(found.trial) == ((len(ours), 0, 1, 1), (len(theirs), len(theirs), 0, 0))
    assert (found.selection.count, found.selection.of) == (1, len(ours) - 1)
    assert found.costs["project_spend_usd"].difference == -2
    assert ledger.stats().total.succeeded.of == 79
    said = shell("cohort", "compare").out
    assert all(words in said for words in ("is causal", "1 ran the other arm, 1 with no outcome", "rigged"))


@pytest.mark.parametrize(
    "hide",
    [
        pytest.param(lambda ledger, ids: None, id="no outcome"),
        pytest.param(lambda ledger, ids: observe(ledger, ids, "unknown"), id="unknown"),
        pytest.param(lambda ledger, ids: observe(ledger, ids, "succeeded", arm="large"), id="the other arm"),
        pytest.param(lambda ledger, ids: observe(ledger, ids, "failed", imported=True), id="made unproven"),
    ],
)
def test_draws_that_a_caller_dislikes_stay_in_the_trial_and_count_against_it(ledger, hide):
    ours, theirs = drawn(ledger, 80)
    hide(ledger, ours[3:])
    observe(ledger, ours[:3], "succeeded")
    observe(ledger, theirs, "succeeded")

    (found,) = ledger.compare(margin=0.5, where={"min_lead_hours": 1}).groups

    assert (found.verdict, found.plans, found.difference) == ("inconclusive", 80, 0)
    assert found.trial.selection.ran_other_arm + found.trial.selection.no_outcome == len(ours) - 3
    assert found.interval.anytime_low < -0.5 < 0 < found.interval.anytime_high


@pytest.mark.parametrize(("own", "of_arm"), [("failed", "succeeded"), ("succeeded", "failed")])
def test_a_draw_whose_two_outcomes_disagree_is_open_until_one_is_amended(ledger, own, of_arm):
    plan = draw(ledger, "t")
    ledger.observe_outcome(plan.plan_id, own)
    ledger.observe_outcome(plan.plan_id, of_arm, arm=plan.arm)
    (before,) = ledger.compare().groups

    ledger.append(
        loops.event("outcome.amended", {"plan_id": plan.plan_id, "outcome": of_arm, "reason": "Slip"})
    )

    (after,) = ledger.compare().groups
    assert [one.selection.of + one.baseline.of for one in (before, after)] == [0, 1]
    assert after.amended == 1


def test_a_draws_cost_counts_however_its_outcome_was_told_and_a_missing_one_is_said(ledger, shell):
    ours, theirs = drawn(ledger, 80)
    observe(ledger, ours[:1], "unknown", actual_cost={"project_spend_usd": 90})
    observe(ledger, ours[1:2], "failed", imported=True, actual_cost={"project_spend_usd": 8})
    observe(ledger, ours[2:3], "failed", actual_cost={"project_spend_usd": 1})
    observe(ledger, ours[2:3], "failed", arm="small")
    observe(ledger, theirs[:2], "succeeded", actual_cost={"project_spend_usd": 3})

    (found,) = ledger.compare().groups

    assert found.costs["project_spend_usd"].difference == 30
    said = shell("cohort", "compare").out
    assert all(words in said for words in ("in 5 of 80 draws", "that some draws lack is not causal"))


def test_a_trial_is_kept_apart_from_the_policys_pairs(ledger):
    outcomes.paired(ledger, [(True, False)])
    draw(ledger, "t")

    assert [(one.causal, one.plans) for one in ledger.compare().groups] == [(True, 1), (False, 1)]


def test_a_service_draws_for_an_append_token(tmp_path, monkeypatch):
    with serving(tmp_path / "served.db") as service:
        monkeypatch.setenv("EVIDENCE_LEDGER_TOKEN", service.token("ci", "append"))
        with Ledger.open(service.url) as remote:
            plan = draw(remote, "t")
        monkeypatch.setenv("EVIDENCE_LEDGER_TOKEN", service.token("analyst", "read"))
        with Ledger.open(service.url) as remote:
            assert remote.compare(margin=0.1) == service.ledger.compare(margin=0.1)
        assert plan.arm == service.ledger.plan(plan.plan_id).status.arm is not None
