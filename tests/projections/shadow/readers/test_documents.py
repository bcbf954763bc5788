"""CTRF, and the Shadow Score Spec's own format. The reports are synthetic."""

import pytest

from evidence_ledger.projections.shadow.readers import documents
from support.reports import statuses_in, suite_ran


def ctrf(*tests, **results):
    return documents.read({"results": {"tests": [{"name": "a", **test} for test in tests], **results}})


@pytest.mark.parametrize("count", ["failed", "skipped", "pending", "other"])
def test_what_a_ctrf_summary_admits_has_to_show(count):
    summary = {count: 1}

    assert suite_ran(ctrf({"status": count}, summary=summary))
    for admitted in (summary, summary | {"skipped": 1}):
        assert not suite_ran(ctrf({"status": "passed"}, summary=admitted))


@pytest.mark.parametrize(
    ("test", "name", "status"),
    [
        pytest.param(
            {"status": "passed", "browser": "webkit", "filePath": "/x/a.js"},
            "webkit::a.js::a",
            "passed",
            id="its browser and its file",
        ),
        pytest.param(
            {"status": "failed", "rawStatus": "failed", "suite": "calc"},
            "calc::a",
            "failed",
            id="a suite that is one name",
        ),
        pytest.param(
            {"status": "skipped", "name": "TestMain"},
            "TestMain",
            "skipped",
            id="a stand-in's name that was skipped is a test",
        ),
    ],
)
def test_a_ctrf_test_is_named_for_where_it_ran(test, name, status):
    report = ctrf(test)

    assert (statuses_in(report), suite_ran(report)) == ({name: status}, True)


@pytest.mark.parametrize("key", ["message", "trace"])
def test_a_ctrf_failure_is_read_from_its_message_or_its_trace(key):
    (found,) = ctrf({"status": "failed", key: "AssertionError: 1 != 2"}).cases

    assert (found.message, found.values) == ("AssertionError: 1 != 2", ("2", "1"))


def test_the_specs_format_keeps_each_tests_suite_and_assertion():
    tests = [{"name": "a", "status": "passed", "suite": suite, "assertion": "adds"} for suite in "xy"]

    assert [case.as_sent() for case in documents.read({"tests": tests, "results": {}}).cases] == tests


def test_a_list_is_no_report():
    assert documents.read([]) is None


def test_ctrf_counts_each_test_under_its_suite():
    words = ("passed", "FAILED", "pending", "other")

    report = ctrf(*({"status": word, "suite": ["calc", word]} for word in words), summary={"tests": 1})

    assert [case.status for case in report.cases] == ["passed", "failed", "skipped", "skipped"]


def test_a_ctrf_test_that_failed_as_expected_has_not_passed():
    test = {"status": "passed", "rawStatus": "failed"}

    assert statuses_in(ctrf(test, test | {"name": "b", "flaky": True})) == {"a": "skipped", "b": "passed"}


def test_a_name_that_starts_with_its_file_does_not_repeat_it():
    report = ctrf({"name": "t.py::a", "status": "passed", "filePath": "t.py", "suite": ["t.py"]})

    assert report.cases[0].name == "t.py::a"


def test_the_specs_own_messages_are_kept_as_they_are():
    test = {"name": "a", "status": "failed", "message": "assert f(1) == 2\nmore", "category": "speed"}

    (found,) = documents.read({"tests": [test]}).cases

    assert (found.message, found.category) == (test["message"], "unknown")
