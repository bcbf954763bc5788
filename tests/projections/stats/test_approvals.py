"""Each verifier's approvals in a synthetic ledger, and whether they held."""

import pytest

from evidence_ledger.ledger.ledger import clerk_of
from evidence_ledger.projections.stats import approvals
from support import loops, outcomes, plans, shadow


def recorded(**data):
    return loops.event("outcome.recorded", data)


def approved(ledger):
    found = clerk_of(ledger).read(lambda history: list(approvals.in_domain(history, "testing")))
    return [(sorted(one.names), one.held, one.entries) for one in found]


BASELINE, FIRST, SECOND = "baseline:evaluator-plan:evaluator-1", "portfolio:b+c", "portfolio:b+d"


def test_a_loops_approval_cites_the_review_and_all_that_tested_it(ledger):
    loop = outcomes.completed(at=None, model=shadow.CLAUDE, judge="judge", labels={"domain": "testing"})
    told = [recorded(outcome="succeeded"), plans.frozen(), plans.observed()]

    for event in [shadow.roles(), shadow.seal(), *loop, shadow.execution(), *told]:
        ledger.append(event)

    assert approved(ledger) == [(["eval", "judge"], True, (5, 7, 8, 10))]


@pytest.mark.parametrize(
    ("results", "expected"),
    [
        pytest.param(
            [(FIRST, "succeeded", None), (None, "succeeded", False)],
            {},
            id="an outcome that leaves out the escape or the choice",
        ),
        pytest.param(
            [(FIRST, "failed", False), (BASELINE, "succeeded", True)],
            {"alpha": (False, 3)},
            id="a failure approves nothing",
        ),
        pytest.param(
            [(FIRST, "succeeded", False), (SECOND, "succeeded", True)],
            {"b": (False, 3), "c": (True, 2), "d": (False, 3)},
            id="an escape in the later arm",
        ),
        pytest.param(
            [(FIRST, "succeeded", True), (SECOND, "succeeded", False)],
            {"b": (False, 2), "c": (False, 2), "d": (True, 3)},
            id="an escape in the earlier arm",
        ),
    ],
)
def test_a_verifier_approves_a_subject_once_and_an_escape_stands(ledger, results, expected):
    documents = plans.inputs(verifiers=[*map(plans.verifier, "bcd")], risk="medium")
    plan_id = ledger.freeze_plan(**documents, run="r").plan_id

    for arm, outcome, escaped in results:
        ledger.append(plans.observed(plan_id, outcome, arm=arm, escaped_defect=escaped))

    assert approved(ledger) == [([name], held, (1, seq)) for name, (held, seq) in expected.items()]
