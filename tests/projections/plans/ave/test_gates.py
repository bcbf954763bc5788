"""The hard gates that bind a plan to its WorkUnit, on synthetic inputs."""

import pytest

from evidence_ledger.ledger.planning import ave_plan
from support import plans
from support.plans import REVISION, inputs


def bound(documents):
    """With the EvaluatorPlan's digest made true again."""
    documents["evaluator_plan"]["binding"]["work_unit_digest"] = plans.sha(documents["work_unit"], False)
    return documents


def failed(plan):
    return [gate["id"] for gate in plan["hard_gates"] if gate["status"] == "fail"]


def test_two_missing_versions_do_not_bind():
    documents = inputs()
    del documents["work_unit"]["version"], documents["evaluator_plan"]["binding"]["work_unit_version"]

    assert failed(ave_plan(**bound(documents))) == ["work-unit-id-version-binding"]


@pytest.mark.parametrize(
    ("own", "gates", "revision"),
    [
        pytest.param(f" {REVISION.upper()} ", [], REVISION, id="padded and in capitals"),
        pytest.param("d" * 40, ["source-revision-binding"], "d" * 40, id="another commit"),
        pytest.param("main", ["source-revision-binding"], REVISION, id="a branch"),
        pytest.param(None, ["source-revision-binding"], REVISION, id="none"),
    ],
)
def test_a_plan_is_of_the_work_units_revision_if_that_is_one(own, gates, revision):
    documents = inputs()
    documents["work_unit"]["provenance"]["source_revision"] = own

    plan = ave_plan(**bound(documents))

    assert (failed(plan), plan["binding"]["source_revision_sha"]) == (gates, revision)
