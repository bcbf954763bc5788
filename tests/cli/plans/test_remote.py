"""The same workflow through the service."""

import pytest

from support import plans
from support.service import serving


@pytest.fixture
def service(tmp_path):
    with serving(tmp_path / "served.db") as running:
        yield running


def test_an_append_token_records_and_a_read_token_summarises(shell, tmp_path, service):
    recorder, analyst = service.token("ci", "append"), service.token("analyst", "read")
    shell.env = {"EVIDENCE_LEDGER": service.url, "EVIDENCE_LEDGER_TOKEN": recorder}
    shell("cohort", "register", "trial", "--risk-class", "low")
    shell("plan", "freeze", *plans.input_flags(tmp_path, plans.inputs()), "--maturity", "N3")
    shell("outcome", "observe", "--result", "-", stdin=plans.result())
    shell("outcome", "amend", "--reason", "Found later", "--escaped-defect")

    shell.env["EVIDENCE_LEDGER_TOKEN"] = analyst
    for read in (
        ["plan", "show"],
        ["outcome", "export"],
        ["cohort", "--name", "trial", "--by", "target_size", "--by", "month", "--target-size", "1"],
        ["cohort", "--format", "idkmesh"],
        ["cohort", "promotion", "trial"],
    ):
        assert shell(*read, "--json").json == shell(*read, "--json", "--ledger", tmp_path / "served.db").json
    assert shell("cohort", "--json").json["groups"][0]["escaped_defect"]["count"] == 1
