"""Which plans, outcomes and results are refused, and which are repeats, on synthetic events."""

import pytest

from evidence_ledger.ledger.planning import ave_plan
from evidence_ledger.projections.plans import decide
from support import plans
from support.loops import event
from support.memory import Memory
from support.plan_rules import plan_in, repeats, with_inputs
from support.plans import frozen, observed, reported

EARLY = "2026-01-01T00:00:00.000000Z"


def test_an_outcome_repeats_only_with_its_own_plans_digest():
    memory = Memory(frozen(), observed())
    assert repeats(memory, observed(plan_digest=plans.sha(plans.plan()))) == 2
    assert repeats(memory, observed(plan_digest=plans.sha("other"))) is None


def test_the_choice_that_was_taken_has_to_be_one_of_the_plans():
    memory = Memory(frozen())
    assert memory.refuses(observed(actual_choice_id="other")) == ["outcome.unknown_choice"]
    assert memory.refuses(observed(arm="other")) == ["outcome.unknown_choice"]


def test_a_changed_plan_under_its_own_id_is_not_also_a_second_plan():
    assert Memory(frozen()).refuses(frozen(selected="single")) == ["plan.already_frozen"]


def test_one_failed_gate_is_enough_to_stake_no_claim():
    abstains = frozen(selected=None)
    abstains["data"]["plan"]["hard_gates"].append({"id": "other", "status": "fail", "reason": "synthetic"})
    assert Memory(abstains).refuses(frozen("p2")) == []


def test_another_version_of_a_policy_may_digest_its_inputs_as_ave_core_does():
    given = plans.inputs()
    document = ave_plan(**given, maturity="N3")
    assert plan_in(Memory(with_inputs(document, given)), document["plan_id"]).simple_choice_id
    document["policy"]["version"] = "other"
    assert Memory().refuses(with_inputs(document, given)) == []


def test_a_prediction_is_captured_when_it_says_and_repeats_only_itself():
    data = {"policy": "router", "version": "1", "subject": "task/one", "choice": "a", "baseline": "b"}
    sent = event("plan.recorded", data, occurred_at=EARLY)
    plan_id = Memory().recorded(sent).data.plan_id
    assert plan_in(Memory(sent), plan_id).captured_at == EARLY
    assert (repeats(Memory(sent), sent), repeats(Memory(frozen(plan_id)), sent)) == (1, None)


def test_a_result_that_is_sent_again_is_a_repeat():
    sent = reported(finished_at=EARLY)
    memory = Memory(sent)
    assert (repeats(memory, sent), decide.resembles(memory, memory.recorded(sent))) == (1, 1)


def test_results_of_two_subjects_are_not_alike():
    one, other = (plans.reported(unit, finished_at=plans.CAPTURED) for unit in ("one", "two"))
    memory = Memory(one)

    assert decide.resembles(memory, memory.recorded(other)) is None


@pytest.mark.parametrize(
    "more",
    [
        pytest.param({"observed_at": "2026-01-11T00:00:00Z"}, id="a time"),
        pytest.param({"evidence_refs": ["a log"]}, id="evidence"),
    ],
)
def test_an_outcome_with_another_time_or_other_evidence_is_no_repeat(more):
    memory = Memory(plans.frozen(), plans.observed())

    assert repeats(memory, plans.observed(**more)) is None
