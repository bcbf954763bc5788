"""What is kept of a synthetic plan when it is frozen."""

import pytest

from evidence_ledger.ledger.planning import ave_plan
from support import plans
from support.memory import Memory
from support.plan_rules import plan_in, with_inputs
from support.plans import frozen


@pytest.mark.parametrize(
    ("count", "size"),
    [
        pytest.param(1, 1, id="one"),
        pytest.param(2**31 - 1, 2**31 - 1, id="the largest that fits"),
        pytest.param(0, None, id="zero"),
        pytest.param(2**31, None, id="too large"),
        pytest.param(True, None, id="no number"),
    ],
)
def test_the_target_size_is_the_selected_choices_if_a_column_can_hold_it(count, size):
    sent = frozen()
    sent["data"]["plan"]["eligible_choices"][1]["metrics"]["verifier_count"] = count
    assert plan_in(Memory(sent)).target_size == size


@pytest.mark.parametrize(
    ("policy", "selects", "intact"),
    [
        pytest.param(None, True, False, id="AVE-core selects"),
        pytest.param(None, False, True, id="AVE-core abstains"),
        pytest.param("other", True, None, id="another policy is not held to its gates"),
    ],
)
def test_ave_core_may_not_select_where_its_inputs_fail_a_gate(policy, selects, intact):
    given = plans.inputs()
    given["evaluator_plan"]["binding"]["work_unit_version"] = 2
    document = ave_plan(**given, maturity="N3")
    document["policy"]["id"] = policy or document["policy"]["id"]
    if selects:
        document |= {
            "hard_gates": plans.plan()["hard_gates"],
            "eligible_choices": plans.plan()["eligible_choices"],
        }
        document["recommendation"] = plans.plan()["recommendation"]
    plan = plan_in(Memory(with_inputs(document, given)), document["plan_id"])
    assert plan.gates_intact is intact
    assert selects or plan.simple_choice_id is None


def test_a_dry_run_is_not_compared_with_the_simple_choice():
    given = plans.inputs(risk="high")
    document = ave_plan(**given, maturity="N2")
    plan = plan_in(Memory(with_inputs(document, given)), document["plan_id"])
    assert (plan.risk_class, plan.simple_choice_id) == ("high", None)
