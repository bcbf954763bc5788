"""How claimed checks and acceptance are read where they are odd, long or many, on synthetic events."""

import pytest

from evidence_ledger.projections.wording import results
from support.loops import codes, findings, goal, output, route
from support.memory import Memory
from support.readings import messages, reviewed


def read(checks, rules=2):
    loop = Memory(goal(), output(checks=checks), rules=rules).loop()
    return [check.result for check in loop.checks]


@pytest.mark.parametrize(
    ("check", "expected"),
    [
        (" ", []),
        ({"name": "", "result": ""}, []),
        ({"name": " ", "result": ""}, []),
        ({"name": "", "result": None}, []),
        ({"name": "tests", "result": None}, ["failed"]),
        ({"name": "", "result": None, "exit_code": 1}, ["failed"]),
        ({"name": "", "result": "fail"}, ["failed"]),
        ("3 failed in tests: ok", ["failed"]),
        ({"name": "tests", "result": "maybe", "failed": 3}, ["failed"]),
    ],
)
def test_only_a_check_that_says_nothing_at_all_is_left_out(check, expected):
    assert read([check]) == expected


@pytest.mark.parametrize(("rules", "expected"), [(1, "passed"), (2, "unclear")])
def test_from_rules_2_a_bare_check_too_long_to_read_is_no_pass(rules, expected):
    assert read(["tests " * 100_000 + ": pass"], rules) == [expected]


@pytest.mark.parametrize(("rules", "verdicts"), [(1, {"passed"}), (2, {"passed", "failed"})])
def test_from_rules_2_what_lies_past_the_budget_fails(monkeypatch, rules, verdicts):
    monkeypatch.setattr(results, "BUDGET", results._MIN_COST)
    found = read([{"name": "tests", "result": f"{count} passed"} for count in range(1, 5)], rules)
    assert set(found) == verdicts
    assert found[2:] == (["passed"] * 2 if rules == 1 else ["failed"] * 3)


@pytest.mark.parametrize(("rules", "expected"), [(1, ["loop.unresolved_findings"]), (2, [])])
def test_from_rules_2_a_lone_none_is_no_finding(rules, expected):
    assert Memory(goal(), output(), findings(blocking=["None"]), rules=rules).lacks() == expected


@pytest.mark.parametrize(
    ("acceptance", "expected"),
    [
        (["", "It adds"], []),
        ([{"criteria": ["", "It adds"]}], []),
        ([{"criterion": 1}], ["loop.incomplete_evidence"]),
        ([{"criterion": "It adds", "met": False}], ["loop.acceptance_unmet"]),
    ],
)
def test_acceptance_needs_some_words_and_no_unmet_criterion(acceptance, expected):
    assert Memory(goal(), output(), findings()).refuses(route("complete", acceptance=acceptance)) == expected


def test_a_rejection_beside_a_listed_finding_is_no_second_finding():
    sent = findings(important=["Slow"])
    sent["data"]["verdict"] = "reject"
    loop = Memory(goal(), output(), sent).loop()
    assert (len(loop.all_findings), loop.findings.blocking, codes(loop.warnings)) == (1, (), [])


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        pytest.param({"result": False}, "false", id="a result of false"),
        pytest.param({"result": " fail "}, "fail", id="a padded result"),
        pytest.param({"result": "pass", "exit_code": 2}, "exit code 2", id="an exit code against a pass"),
        pytest.param({"result": "fail", "status": "hmm"}, "fail", id="a failure beside an unclear key"),
        pytest.param({"result": None}, "no result", id="no result"),
    ],
)
def test_a_failed_check_says_what_failed_it(keys, said):
    loop = reviewed({"checks": [{"name": "tests", **keys}]})

    assert [check.result for check in loop.checks] == ["failed"]
    assert f'"tests: {said}"' in messages(loop)


def test_a_criterion_that_is_only_listed_is_met():
    listed = route("complete", acceptance=["It adds", {"criterion": "It is quick"}])

    assert Memory(goal(), output(), findings(), listed).warns() == []
