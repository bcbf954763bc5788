"""`replay` derives a plan of AVE-core again from its inputs, which are synthetic here."""

import pytest

from evidence_ledger.ledger.planning import ave_plan
from evidence_ledger.projections.plans.ave import recheck
from support.memory import Memory
from support.plans import inputs


def rechecked(plan, **data):
    event = {"type": "plan.frozen", "run": "r", "data": {"plan": plan, **data}}
    return [reason.message for reason in recheck.recheck(Memory().recorded(event))]


@pytest.mark.parametrize("name", ["review_units", "live_sample_count"])
def test_a_metric_may_be_rounded_to_a_millionth(name):
    def warned(off):
        plan = ave_plan(**inputs())
        plan["eligible_choices"][0]["metrics"][name] += off
        plan["eligible_choices"].reverse()
        return len(rechecked(plan, inputs=inputs()))

    assert (warned(9.5e-7), warned(1.05e-6)) == (0, 1)


def test_only_a_plan_of_this_version_with_its_inputs_is_derived_again():
    plan = ave_plan(**inputs())
    plan["recommendation"]["selected_choice_id"] = "portfolio:alpha"
    later = plan | {"policy": plan["policy"] | {"version": "99"}}

    assert len(rechecked(plan, inputs=inputs())) == 1
    assert rechecked(plan) == rechecked(later, inputs=inputs()) == []


@pytest.mark.parametrize(
    ("forge", "found"),
    [
        (lambda plan: plan.update(plan_id="another-adapters", limitations=["Reworded."]), None),
        (
            lambda plan: plan["recommendation"].update(selected_choice_id="portfolio:alpha"),
            "its selection is",
        ),
        (lambda plan: plan["eligible_choices"][0]["metrics"].update(review_units=0), "review_units"),
        (lambda plan: plan["binding"].update(captured_at="2025-01-01T00:00:00Z"), "captured_at"),
        (lambda plan: plan["hard_gates"].pop(), "gate zero-project-spend"),
    ],
)
def test_replay_warns_of_a_plan_that_does_not_follow_from_its_inputs(ledger, forge, found):
    plan = ave_plan(**inputs())
    forge(plan)
    ledger.append({"type": "plan.frozen", "run": "r", "data": {"plan": plan, "inputs": inputs()}})
    warnings = ledger.replay().warnings
    assert [warning.code for warning in warnings] == (["plan.not_reproducible"] if found else [])
    assert all(found in warning.message for warning in warnings)
