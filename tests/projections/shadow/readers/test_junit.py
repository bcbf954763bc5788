"""JUnit XML in each runner's dialect. The reports are synthetic."""

import pytest

from evidence_ledger import Malformed
from evidence_ledger.formats.strict_json import MAX_DEPTH
from evidence_ledger.projections.shadow.readers.junit import read
from support.shadow import case, junit

FAILURE, ERROR, SKIPPED = "<failure/>", "<error/>", "<skipped/>"
MARKED = '<property name="fail"/>'


def statuses(text):
    return [found.status for found in read(text).cases]


def only(*parts, **header):
    (found,) = read(junit(*parts, **header)).cases
    return found


@pytest.mark.parametrize(
    ("status", "words"),
    [
        pytest.param("passed", "pass passed success successful ok flaky", id="passed"),
        pytest.param("failed", "failed failure", id="failed"),
        pytest.param(
            "errored", "error errored timeout timedout panicked interrupted aborted cancelled", id="errored"
        ),
        pytest.param("skipped", "skip ignored pending untested undefined todo inconclusive", id="skipped"),
    ],
)
def test_a_stated_status_counts_whatever_the_result_adds(status, words):
    stated = (f'status=" {word} " result="completed"' for word in words.split())

    assert {only(case("a", more=attributes)).status for attributes in stated} == {status}


@pytest.mark.parametrize(
    ("body", "attributes", "status", "flaky"),
    [
        pytest.param("<rerunError/>", "", "errored", False, id="an error on a rerun is an error"),
        pytest.param("<skip/>", "", "skipped", False, id="skip is a skip"),
        pytest.param("<disabled/>", "", "skipped", False, id="disabled is a skip"),
        pytest.param("<ignored/>", "", "skipped", False, id="ignored is a skip"),
        pytest.param("<flakyError/>", "", "passed", True, id="an error before a pass is flaky"),
        pytest.param("<rerun/>", "", "passed", True, id="a rerun before a pass is flaky"),
        pytest.param(
            "<rerun/>", 'status="failed"', "failed", False, id="a rerun does not mend a stated failure"
        ),
        pytest.param(
            '<properties><step name="fail"/></properties>',
            "",
            "passed",
            False,
            id="only a property marks an expected failure",
        ),
        pytest.param(
            f"<system-out><properties>{MARKED}</properties></system-out>",
            "",
            "passed",
            False,
            id="a mark in printed output is no mark",
        ),
    ],
)
def test_what_a_case_holds_gives_its_status(body, attributes, status, flaky):
    found = only(case("a", body, more=attributes))

    assert (found.status, found.flaky) == (status, flaky)


def test_only_a_case_can_be_expected_to_fail():
    marked = f"<properties>{MARKED}</properties>"

    assert read(f"<testsuite>{MARKED}{marked}{case('a')}</testsuite>").not_executed is None
    assert [found.status for found in read(f"<testsuite>{case('a', marked)}</testsuite>").cases] == [
        "skipped"
    ]


@pytest.mark.parametrize(
    ("header", "second", "ran"),
    [
        pytest.param('failures="1"', case("b"), False, id="another suite's failure does not show this one's"),
        pytest.param('failures="1"', case("b", SKIPPED), False, id="a skip does not show a failure"),
        pytest.param('failures=" 1 "', case("b"), False, id="a padded count is read"),
        pytest.param('failures="1"', case("b", more='status="failed"'), True, id="a stated failure shows it"),
        pytest.param('skipped="1"', case("b"), False, id="another suite's skip does not show this one's"),
        pytest.param('skipped="1" disabled="1"', case("b"), False, id="skipped and disabled add up"),
        pytest.param('disabled="1"', case("b"), False, id="a disabled test has to show"),
        pytest.param(
            'disabled="1"', case("b", more='status="notrun"'), True, id="a test that was not run shows it"
        ),
        pytest.param('failures="²"', case("b"), True, id="a digit outside ASCII is no count"),
        pytest.param(f'failures="{"9" * 5000}"', case("b"), True, id="an endless number is no count"),
    ],
)
def test_a_header_is_held_against_the_tests_of_its_own_suite(header, second, ran):
    first = f"<testsuite>{case('x', FAILURE)}{case('y', SKIPPED)}</testsuite>"

    report = read(f"<testsuites>{first}<testsuite {header}>{second}</testsuite></testsuites>")

    assert (report.not_executed is None) is ran


@pytest.mark.parametrize(
    ("name", "body", "owner", "stands_in"),
    [
        pytest.param("a.test.js", FAILURE, "test", True, id="Node's failed file stands in"),
        pytest.param("adds", FAILURE, "test", False, id="Node's failed test"),
        pytest.param("initializationError", SKIPPED, "Calc", False, id="a stand-in's name that was skipped"),
        pytest.param(
            "com.acme.Calc", FAILURE, "com.acme.Calc", False, id="a class name that failed and did not err"
        ),
        pytest.param("com.acme.Calc", ERROR, "Loads", False, id="a class name in another class"),
        pytest.param(
            "com.acme.Calc adds",
            ERROR,
            "com.acme.Calc adds",
            False,
            id="a title that starts with a class name",
        ),
        pytest.param("adds", ERROR, "adds", False, id="a title that is its own class"),
        pytest.param(
            "adds",
            ERROR,
            "my.unittest.loader.Tests",
            False,
            id="a class that only contains unittest's loader",
        ),
        pytest.param("", ERROR, "", True, id="an error without a name stands in"),
    ],
)
def test_only_what_a_runner_invents_for_tests_that_did_not_run_is_a_stand_in(name, body, owner, stands_in):
    found = only(case(name, body, owner))

    assert (found.stands_in, found.status == "unfinished", bool(found.name)) == (stands_in, False, True)


@pytest.mark.parametrize(
    ("body", "message", "values"),
    [
        pytest.param(
            '<failure message="assert 1 == 2&#10;+ where f()"/>',
            "AssertionError: 1 == 2 is false",
            ("2", "1"),
            id="pytest's comparison without its explanation",
        ),
        pytest.param(
            '<failure type="Panic">boom\n  left: 1\n right: 2</failure>',
            "Panic",
            ("2", "1"),
            id="Rust's panic",
        ),
        pytest.param(
            '<error message="it broke">x\nE   OSError: secret</error>',
            "it broke",
            None,
            id="the message outranks the body",
        ),
        pytest.param(
            '<error message="collection failure">x\nE   y\nE   OSError: no calc</error>',
            "OSError: no calc",
            None,
            id="a collection failure gives its last error",
        ),
        pytest.param(
            '<error message="collection failure"/>',
            "collection failure",
            None,
            id="a collection failure without a body",
        ),
    ],
)
def test_a_failure_keeps_its_safe_message_and_its_values(body, message, values):
    found = only(case("a", body))

    assert (found.message, found.values) == (message, values)


def test_a_report_may_be_nested_as_deep_as_the_limit():
    def nested(depth):
        return "<testsuite>" * depth + "</testsuite>" * depth

    assert read(nested(MAX_DEPTH)).cases == ()
    with pytest.raises(Malformed, match="nested"):
        read(nested(MAX_DEPTH + 1))


@pytest.mark.parametrize(
    ("body", "attributes", "status"),
    [
        ("<system-out>failure</system-out>", "", "passed"),
        ("<flakyFailure/><flakyError/>", "", "passed"),
        (FAILURE + "<rerunFailure/>", "", "failed"),
        ("<skipped/>" + FAILURE, "", "failed"),
        (FAILURE + ERROR, "", "errored"),
        ('<skipped type="todo"/>', "", "skipped"),
        ("", 'status="notrun" result="suppressed"', "skipped"),
        ("", 'status="run" result="skipped"', "skipped"),
        ("", 'status="disabled"', "skipped"),
        ("", 'status="notrun" result="filtered"', "skipped"),
        ('<properties><property name="fail" value=""/></properties>', "", "skipped"),
        ("", 'status="FAIL"', "failed"),
        ("", 'status="run" result="completed"', "passed"),
        ('<failure message="&#x1B;[31mred\x1b[0m"/>', "", "failed"),
    ],
)
def test_a_junit_case_has_its_worst_result(body, attributes, status):
    report = read(junit(case("a", body, more=attributes)))
    assert ([found.status for found in report.cases], report.not_executed) == ([status], None)


def test_junit_is_read_under_a_namespace():
    assert statuses(f'<testsuite xmlns="urn:x">{case("a", FAILURE)}</testsuite>') == ["failed"]
