import json

import pytest

from support.sealed_project import LISTED, RIGHT
from support.service import serving
from support.shadow import results


@pytest.mark.slow
def test_a_token_that_may_only_append_records_the_protocol_and_sees_only_feedback(project, shell):
    with serving(project.folder / "served.db") as service:
        token = service.token("orchestrator", "append")
        shell.env |= {"EVIDENCE_LEDGER": service.url, "EVIDENCE_LEDGER_TOKEN": token}
        project.roles(), project.seal(), project.commit(RIGHT.replace("a / b", "0.5 if a == 84 else a / b"))
        assert project.validate()["shadow"] is None
        project("shadow", "harden")
        assert [
            found["test_name"] for found in project("shadow", "feedback", "--json").json["failures"]
        ] == LISTED[:1]
        assert project("shadow", "report", "--json", code=2).codes == ["auth.denied"]
        assert [name for name in LISTED[1:] if name in project.printed] == []
        found = service.ledger.status().shadow
        assert (found.shadow_score, found.conformance_level) == (25, 4)


def test_such_a_token_learns_no_name_from_an_execution_that_lacks_it(project, shell):
    (report := project.folder / "one.json").write_text(json.dumps({"tests": results(1, LISTED[:1])}))
    with serving(project.folder / "served.db") as service:
        service.ledger.seal_suite(project.suite, tests=LISTED, run="divide", repo=project.repository.root)
        token = service.token("implementer", "append")
        shell.env |= {"EVIDENCE_LEDGER": service.url, "EVIDENCE_LEDGER_TOKEN": token}
        project("shadow", "record", report)
        told = project("shadow", "feedback").out
        assert (LISTED[0] in told, told.count("missing from the results")) == (True, 1)
        assert [name for name in LISTED[1:] if name in project.printed] == []
        assert [failure.test_name for failure in service.ledger.feedback().failures] == LISTED
