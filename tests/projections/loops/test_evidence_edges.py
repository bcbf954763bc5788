"""What is kept of an evaluation and of a claimed check, at the edges."""

import json

import pytest

from evidence_ledger.projections import engine
from evidence_ledger.projections.wording import reader
from support import wording


def review(rules=2, **data):
    return wording.review({"findings": {}, "checks": [], **data}, rules)


def test_a_rejection_becomes_a_finding_only_under_rules_2_and_where_no_serious_one_stands_for_it():
    lacking = review(findings={"missing_evidence": ["No test of the retry"]}, approved=False)

    assert (len(review(approved=False).findings.blocking), review(1, approved=False).findings.blocking) == (
        1,
        (),
    )
    assert (lacking.findings.blocking, lacking.objections) == ((), ())
    assert review(approved=False).objections == ()


@pytest.mark.parametrize(
    ("check", "rules", "said"),
    [
        ({"result": False}, 2, "false"),
        ({"result": " fail "}, 2, "fail"),
        ({"result": "pass", "exit_code": 2}, 2, "exit code 2"),
        ({"result": "fail", "status": "hmm"}, 2, "fail"),
        ({"result": "pass", "passed": False}, 1, "passed is false"),
    ],
)
def test_a_failed_check_says_what_failed_it(check, rules, said):
    (claim,) = review(rules, checks=[{"name": "tests", **check}]).claims

    assert (claim.verdict, claim.said) == ("failed", said)


def test_a_check_without_a_name_or_a_result_is_none():
    claims = review(checks=[{"name": " ", "result": ""}, {"name": "tests", "result": None}]).claims

    assert [(claim.name, claim.said) for claim in claims] == [("tests", "no result")]


def test_a_criterion_that_is_only_listed_is_met():
    sent = json.dumps({"route": "complete", "acceptance": ["It adds", {"criterion": "It is quick"}]})

    reading = reader.of_route(engine.read("route.selected", sent, 2))
    assert [result.verdict for result in reading.results] == ["passed"] * 2
