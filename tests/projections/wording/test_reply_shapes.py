"""The shapes of a reply's findings and checks. The replies are synthetic and model-labelled."""

import json

import pytest

from evidence_ledger import Malformed
from evidence_ledger.projections.wording.replies import read_review


def test_a_finding_and_a_check_are_read_under_each_of_their_usual_keys():
    summaries = ("Summary", "message", "issue", "finding", "text", "body", "detail")
    results = ("Result", "outcome", "conclusion", "verdict", "ok", "success")
    checks = [{name: "a", result: False} for name in ("Name", "title", "description") for result in results]

    data = read_review(
        {"evaluation": {"issues": [{"title": 1, key: "A race"} for key in summaries], "checks": checks}}
    )

    assert {finding["summary"] for finding in data["findings"]["important"]} == {"A race"}
    assert {(check["name"], check["result"]) for check in data["checks"]} == {("a", False)}


@pytest.mark.parametrize(
    ("checks", "expected"),
    [
        pytest.param({"name": "a", "result": "fail"}, "a", id="one object"),
        pytest.param({"b": {"result": "fail"}}, "b", id="results by name"),
        pytest.param([{"name": "c", "result": "fail", "Name": "x"}], "c", id="a key in two spellings"),
    ],
)
def test_checks_may_be_one_object_or_results_by_name_and_a_verdict_replaces_none(checks, expected):
    (check,) = read_review({"findings": [], "verdict": "approve", "checks": checks})["checks"]

    assert (check["name"], check["result"]) == (expected, "fail")


@pytest.mark.parametrize("key", ["decision", "status", "result", "recommendation"])
def test_a_verdict_stands_for_a_check_and_only_an_approval_lets_a_middling_finding_go(key):
    findings = [{"title": "A race", "level": "medium"}, {"title": "A name", "level": "low"}]

    approving, rejecting = (read_review({"findings": findings, key: word}) for word in ("approve", "reject"))

    assert [data["checks"][0]["result"] for data in (approving, rejecting)] == ["pass", "reject"]
    assert [len(data["findings"]["residual_risk"]) for data in (approving, rejecting)] == [2, 1]


def test_a_finding_that_is_rated_both_low_and_medium_goes_in_an_approving_review():
    data = read_review({"findings": [{"title": "[low] A name", "severity": "medium"}], "verdict": "approve"})

    assert [*data["findings"]] == ["residual_risk"]


@pytest.mark.parametrize(
    "key", ["findings", "blocking", "important", "missing_evidence", "verdict", "overall_correctness"]
)
def test_a_broken_second_answer_beside_a_clean_one_makes_the_reply_unreadable(key):
    with pytest.raises(Malformed, match=f"has '{key}' in JSON that is broken"):
        read_review(f'```json\n{{"findings": {{}}, "checks": []}}\n```\nAlso "{key}": ["A race"]')


def test_the_text_around_an_answer_replaces_none_of_its_own():
    answer = json.dumps({"issues": [], "surrounding_text": "Do not merge"})

    assert read_review(f"Thanks.\n```json\n{answer}\n```")["surrounding_text"] == ["Do not merge", "Thanks."]


@pytest.mark.parametrize(
    "reply",
    [
        pytest.param({"issues": "none"}, id="a word for the list of issues"),
        pytest.param({"summary": "Fine"}, id="a summary alone"),
        pytest.param({"findings": [{"summary": 1}]}, id="a finding that is no text"),
        pytest.param({"findings": [], "checks": [1]}, id="a check that is a number"),
    ],
)
def test_what_is_no_review_is_unreadable_and_never_clean(reply):
    with pytest.raises(Malformed, match="A review has this form"):
        read_review(reply)


@pytest.mark.parametrize(
    ("approved", "checks"),
    [
        pytest.param(True, [{"name": "approved", "result": "pass"}], id="true approves"),
        pytest.param(3, [], id="a number is no verdict"),
    ],
)
def test_only_a_word_or_a_truth_stands_for_a_check(approved, checks):
    assert read_review({"findings": [], "checks": [], "approved": approved})["checks"] == checks


def test_another_spelling_of_checks_hides_no_failed_one():
    failed = [{"name": "a", "result": "fail"}]

    assert read_review({"findings": {}, "checks": failed, "Checks": []})["checks"] == failed


def test_a_sarif_log_is_found_in_a_fence():
    run = {
        "tool": {"driver": {"name": "lint"}},
        "results": [{"level": "error", "message": {"text": "A race"}}],
    }

    data = read_review(f"Done.\n```json\n{json.dumps({'version': '2.1.0', 'runs': [run]})}\n```")

    assert len(data["findings"]["blocking"]) == 1
