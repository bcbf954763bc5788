"""Entries under rules 1 keep the reading that they had. The texts are synthetic and model-labelled."""

import pytest

from support.readings import claimed, messages, reviewed, verdicts_of


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        pytest.param("fa\u200biled", "unclear", id="an invisible character hides a failure"),
        pytest.param("the login previously crashed at start", "unclear", id="a past crash"),
        pytest.param("the login crashed at start", "failed", id="a crash"),
        pytest.param("ok, recovers from a crash", "passed", id="a pass that names a crash"),
    ],
)
def test_a_result_is_read_by_the_words_of_rules_1(text, verdict):
    assert verdicts_of([text], rules=1) == [verdict]


def test_a_result_is_read_whole_however_many_there_are():
    crowd = [str(number).ljust(300) for number in range(1000)]

    assert verdicts_of(["ok".ljust(300), *crowd], rules=1)[0] == "passed"


def test_a_pass_that_its_own_key_contradicts_has_failed_and_names_the_key():
    checks = [{"name": "tests", "result": "pass", "passed": False}]

    assert [check.result for check in claimed(checks, rules=1)] == ["failed"]
    assert '"tests: passed is false"' in messages(reviewed({"checks": checks}, rules=1))


def test_a_rejection_is_no_finding():
    assert reviewed({"approved": False}, rules=1).findings.blocking == ()
