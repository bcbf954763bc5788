"""The words that a check's result is read by."""

import pytest

from evidence_ledger.projections.loops.results import read_bare, read_result

FAILED = [
    *(False, None, "", " ", "fail", "FAIL", "Failed", "failure", "error", "ERROR: no module", "timeout"),
    *("timed out", "not run", "not_run", "did not run", "wasn't executed", "crashed", "false", "no"),
    *("FAILED: 12 errors", "3 failed, 10 passed", "10 passed, 1 failed", "1 failed, 0 errors", "failures=2"),
    *("9/10 passed", "9 of 10 tests passed", "exit code 1", "exit=2", "0 passed", "no tests ran", "❌"),
    *("Found 2 errors in 1 file", "tests failed", "2 tests failing", "\x1b[31mFAILED\x1b[0m", "not ok"),
    *("AssertionError: 1 != 2", "ok, but 1 test failed", "passed: 3, failed: 1", "10 failed"),
]
PASSED = [
    *(True, "pass", "PASS", "passed", "ok", "OK", "success", "green", "12 passed, 0 failed", "0 failures"),
    *("12 passed in 0.31s", "10/10 passed", "all tests passed", "exit code 0", "no errors", "✅"),
    *("Success: no issues found in 4 source files", "All checks passed!", "12 passed, 2 skipped"),
    *("passed: 3, failed: 0", "pass (error handling covered)", "100 passed, 0 errors", "passing"),
]
UNCLEAR = [
    "skipped",
    "error handling looks fine",
    "looks good",
    "n/a",
    "see the log",
    "passport",
    "failover works",
]


@pytest.mark.parametrize(
    ("verdict", "results"), [("failed", FAILED), ("passed", PASSED), ("unclear", UNCLEAR)]
)
def test_results_are_read_by_a_closed_list_of_words(verdict, results):
    assert {result: read_result(result) for result in results} == dict.fromkeys(results, verdict)


def test_an_exit_code_outweighs_a_word():
    assert read_result("pass", exit_code=1) == "failed"
    assert read_result(None, exit_code=0) == "passed"
    assert read_result("fail", exit_code=0) == "failed"


@pytest.mark.parametrize(
    ("check", "verdict"),
    [
        ("pytest: pass", "passed"),
        ("pytest: FAILED", "failed"),
        ("pytest failed", "failed"),
        ("ran pytest", "unclear"),
    ],
)
def test_a_bare_check_is_read_whole(check, verdict):
    assert read_bare(check) == verdict


def test_a_failure_is_found_at_the_end_of_a_long_result():
    assert read_result("1 " * 100_000 + "passed, 2 failed") == "failed"
