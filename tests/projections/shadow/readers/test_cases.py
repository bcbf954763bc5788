"""What every reader does with a test's name and its results."""

from itertools import pairwise

import pytest

from evidence_ledger.projections.shadow.readers.cases import ReportedTest, qualified, report_of


def test_the_worst_of_a_tests_results_stands_and_of_equals_the_first():
    order = ["passed", "skipped", "failed", "unfinished", "errored"]
    for better, worse in pairwise(order):
        cases = [
            ReportedTest("a", better),
            ReportedTest("a", worse, "first"),
            ReportedTest("a", worse, "second"),
        ]
        assert [(case.status, case.message) for case in report_of(cases).cases] == [(worse, "first")]


def test_a_file_is_named_once_however_many_titles_follow_it():
    assert qualified("t.py", "t.py::C::a") == "t.py::C::a"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file a.py, line 1\n  def test_a(db):\nE       fixture 'db' not found\n>", "the fixture 'db'"),
        ("Failed: async def functions are not natively supported.\nYou need", "a plug-in for async tests"),
    ],
)
def test_a_test_that_pytest_could_not_start_is_no_failure_of_the_code(text, cause):
    report = report_of(
        [ReportedTest("test_a", "failed", text=text), ReportedTest("test_b", "failed", text="E   assert 0")]
    )
    assert [case.status for case in report.cases] == ["errored", "failed"]
    assert [case.lacks for case in report.cases] == [cause, None]
