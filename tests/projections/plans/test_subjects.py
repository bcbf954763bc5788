"""Which piece of work a synthetic plan is about, and the links between the plans that are kept."""

from itertools import islice

import pytest
from msgspec.structs import replace

from evidence_ledger import Tampered
from evidence_ledger.ledger.planning import ave_plan
from evidence_ledger.projections.plans import subjects
from evidence_ledger.projections.plans.records import PLAN_OUTCOMES
from support import plans
from support.loops import event
from support.memory import Memory
from support.plan_rules import plan_in, with_inputs
from support.plans import frozen, observed, reported

EARLY = "2026-01-01T00:00:00.000000Z"


@pytest.mark.parametrize(
    "before",
    [
        pytest.param("p1", id="to itself"),
        pytest.param("p2", id="to a later plan"),
        pytest.param("absent", id="to no plan"),
    ],
)
def test_an_edited_link_between_plans_is_tampering_and_no_endless_walk(before):
    memory = Memory(plans.frozen("p1", "one"), plans.frozen("p2", "two"))
    assert [plan_id for plan_id, _ in subjects.in_run(memory, "r")] == ["p2", "p1"]

    memory.put(PLAN_OUTCOMES, "p1", replace(memory.get(PLAN_OUTCOMES, "p1"), before_in_run=before))

    with pytest.raises(Tampered, match=f"'{before}' were changed"):
        list(islice(subjects.in_run(memory, "r"), 3))


def test_a_plan_without_its_terms_is_tampering():
    with pytest.raises(Tampered, match="'p1' were changed"):
        subjects.terms(Memory(), "p1")


@pytest.mark.parametrize(
    "own",
    [
        pytest.param(None, id="none"),
        pytest.param("main", id="a branch"),
        pytest.param("d" * 41, id="a digit too many"),
    ],
)
def test_a_work_unit_without_a_full_revision_leaves_the_plans(own):
    given = plans.inputs()
    given["work_unit"]["provenance"]["source_revision"] = own
    document = ave_plan(**given)

    plan = plan_in(Memory(with_inputs(document, given)), document["plan_id"])

    assert (plan.work_unit_id, plan.source_revision) == ("task/one", plans.REVISION)


def test_only_a_plan_that_brings_its_inputs_takes_the_signs_that_wait_for_them():
    given = plans.inputs()
    document = ave_plan(**given, maturity="N3")
    twin = event("plan.frozen", {"plan": document | {"plan_id": "twin"}})
    memory = Memory(twin, plans.observed("twin"))

    assert memory.refuses(with_inputs(document, given)) == ["hindsight.outcome_known"]
    assert memory.refuses(event("plan.frozen", {"plan": document, "work_unit_id": "task/one"})) == []


@pytest.mark.parametrize(
    ("subject", "wider"),
    [
        pytest.param(subjects.awaiting_plan("p1"), None, id="a plan that is not frozen names no unit"),
        pytest.param(subjects.bare("one"), None, id="a unit with no revision is the widest"),
        pytest.param(
            subjects.awaiting_revision("one", "abcdef1"), subjects.bare("one"), id="an abbreviated revision"
        ),
    ],
)
def test_only_the_signs_of_a_named_unit_count_at_any_revision(subject, wider):
    assert subjects.at_any_revision(subject) == wider


@pytest.mark.parametrize("imported", [pytest.param(False, id="dated"), pytest.param(True, id="undated")])
def test_the_outcome_of_a_plan_with_no_subject_is_a_sign_once_its_inputs_name_one(imported):
    given = plans.inputs()
    document = ave_plan(**given, maturity="N2")
    twin = event("plan.frozen", {"plan": document | {"plan_id": "twin"}})
    memory = Memory(frozen(), twin, observed("twin", imported=imported), with_inputs(document, given))
    assert (plan_in(memory).timing, plan_in(memory).known_seq) == ("declared" if imported else "recorded", 3)
    assert memory.refuses(frozen("p2", policy="other")) == ["hindsight.outcome_known"]


def test_an_abbreviation_stays_with_the_first_revision_that_spelled_it_out():
    memory = Memory(frozen(), frozen("p2", revision=plans.REVISION[:-1] + "f"))
    memory.add(reported(revision=plans.REVISION[:7], finished_at=EARLY))
    assert plan_in(memory).timing == "hindsight"
