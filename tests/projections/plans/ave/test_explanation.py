"""What AVE-core says of its choice, on synthetic pools."""

import pytest

from evidence_ledger.projections.plans.ave import explanation, search
from evidence_ledger.projections.plans.inputs import PlanInputs
from evidence_ledger.schemas.base import validate
from support import plans
from support.plans import inputs, verifier


def bound(documents):
    """With the EvaluatorPlan's digest made true again."""
    documents["evaluator_plan"]["binding"]["work_unit_digest"] = plans.sha(documents["work_unit"], False)
    return documents


def explained(documents):
    return explanation.explain(validate(PlanInputs, documents), documents["work_unit"], plans.REPOSITORY)


def test_an_older_work_unit_without_a_risk_class_needs_one_verifier():
    documents = inputs(minimum=0)
    documents["work_unit"] |= {"schema_version": "0.1", "security": None}

    told = explained(bound(documents))

    assert (told.target_size, told.verifiers[0].left_out) == (1, "the plan abstains")
    assert told.verifiers[0].reliability == 9 / (9 + 3)


def test_a_verifier_is_held_against_its_own_family_or_else_the_weakest_member():
    samples = {"a": 40, "b": 40, "c": 50}
    members = [verifier(name, name, [name, *plans.VALIDATORS], sample_count=n) for name, n in samples.items()]

    told = explained(
        inputs(verifiers=[*members, verifier("d", validators=[]), verifier("e", "c")], risk="high")
    )

    assert [one.left_out for one in told.verifiers[3:]] == [
        "loses to b on live samples",
        "loses to c, of its own family, on live samples",
    ]


@pytest.mark.parametrize(
    ("steps", "reason"),
    [
        pytest.param(17, "reached its limit", id="a step short of any portfolio"),
        pytest.param(18, "best viable", id="just enough for one portfolio"),
        pytest.param(36, "only viable", id="enough to rule out the others"),
    ],
)
def test_the_search_gives_up_at_the_same_step_in_every_release(monkeypatch, steps, reason):
    """The root and its first branch each take 4 + 1 open need + 2 free places, and the portfolio 4 more."""
    monkeypatch.setattr(search, "MAX_STEPS", steps)

    assert reason in explained(inputs(verifiers=[verifier("a"), verifier("b")], risk="medium")).reason
