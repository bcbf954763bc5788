"""An outcome's date and values, and how an amendment changes them, on synthetic events."""

import pytest

from evidence_ledger.projections.plans import outcomes
from support import plans
from support.memory import Memory, moment
from support.plan_rules import plan_in
from support.plans import frozen, observed


def test_an_outcome_is_never_dated_before_a_plan_whose_clock_runs_ahead():
    memory = Memory(plans.frozen(captured_at=moment(30)), plans.observed())

    assert plan_in(memory).outcome.observed_at == moment(30)


@pytest.mark.parametrize(
    ("amendment", "changes_nothing"),
    [
        pytest.param(plans.amended("p1", outcome="succeeded"), True, id="the value that stands"),
        pytest.param(plans.amended("p1", outcome="failed"), False, id="another value"),
        pytest.param(plans.amended("p2", outcome="failed"), False, id="a plan that was never frozen"),
    ],
)
def test_an_amendment_changes_nothing_only_where_it_repeats_what_stands(amendment, changes_nothing):
    memory = Memory(plans.frozen(), plans.observed(verified_utility=0.5))

    assert outcomes.changes_nothing(memory, memory.recorded(amendment).data) is changes_nothing


def test_a_first_measurement_improves_nothing():
    memory = Memory(plans.frozen(), plans.observed(), plans.amended(verified_utility=1))

    assert plan_in(memory).outcome.improving_amendments == 0


def test_each_arm_keeps_its_own_outcome_through_an_amendment():
    memory = Memory(frozen(), observed(arm="pair"), observed(arm="single"))
    memory.add(plans.amended(arm="pair", outcome="failed"))
    arms = [(arm.actual_choice_id, arm.outcome) for arm in plan_in(memory).arms]
    assert sorted(arms) == [("pair", "failed"), ("single", "succeeded")]


@pytest.mark.parametrize(
    ("data", "observed_at"),
    [
        pytest.param({}, moment(2), id="no date"),
        pytest.param({"imported": True}, None, id="imported with no date"),
        pytest.param({"observed_at": moment(1)}, moment(1), id="its own date"),
    ],
)
def test_an_outcome_with_no_date_is_dated_now_unless_it_was_imported(data, observed_at):
    assert plan_in(Memory(frozen(), observed(**data))).outcome.observed_at == observed_at
