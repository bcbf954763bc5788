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
    *("test result: FAILED. 11 passed; 1 failed", "Tests run: 12, Failures: 1", "[INFO] BUILD FAILURE"),
    *("# pass 11 # fail 1", "Passed 11 Failed 1", "Tests 2 failed | 10 passed (12)", "✓ 10 ✗ 2", "9/10"),
    *("passed: 0", "pass: false", '{"success": false}', '{"passed": 3, "failed": 2}', "passed 9 of 10"),
    *("pass rate 80%", "1,000 of 2,000 passed", "10 passed, one failure", "passed with errors", "rc=1"),
    *("Ran 0 tests in 0.000s OK", "0 examples, 0 failures", "ok pkg 0.002s [no tests to run]", "not tested"),
    *("pytest: command not found", "timeout after 30s", "a.ts(3,1): error TS2322: x", "Would reformat: a.py"),
    *("TIMED_OUT", "does not compile", "HTTP 500 error", "pass (not run)", "3 passed, login fails"),
]
PASSED = [
    *(True, "pass", "PASS", "passed", "ok", "OK", "success", "green", "12 passed, 0 failed", "0 failures"),
    *("12 passed in 0.31s", "10/10 passed", "all tests passed", "exit code 0", "no errors", "✅"),
    *("Success: no issues found in 4 source files", "All checks passed!", "12 passed, 2 skipped"),
    *("passed: 3, failed: 0", "pass (error handling covered)", "100 passed, 0 errors", "passing"),
    *("# tests 12 # pass 12 # fail 0", "Passed 12 Failed 0", "12 passed 0 failed", "12 examples, 0 failures"),
    *("OK (expected failures=1)", "Ran 12 tests in 0.003s OK", "Tests run: 12, Failures: 0, Errors: 0"),
    *("BUILD SUCCESSFUL in 3s", "100% tests passed, 0 tests failed out of 12", "0 errors, 0 warnings"),
    *("pass: returns a 404 error", "pass (timeout: 5s)", "pass (Windows not tested)", "ok: 0 errors"),
    *("\u2139 tests 12 \u2139 pass 12 \u2139 fail 0 \u2139 cancelled 0", "\uff50ass"),
]
UNCLEAR = [
    *(
        "skipped",
        "error handling looks fine",
        "looks good",
        "n/a",
        "see the log",
        "passport",
        "failover works",
    ),
    *(
        "pass: expired tokens fail.",
        "passed except test_login",
        "pass (assumed)",
        "12 tests skipped, 0 failed",
    ),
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
        ("pytest -> error", "failed"),
        ("ran pytest", "unclear"),
        ("clean build: skipped", "unclear"),
    ],
)
def test_a_bare_check_is_read_whole(check, verdict):
    assert read_bare(check) == verdict


def test_a_failure_is_found_at_the_end_of_a_long_result():
    assert read_result("." * 10**6 + " 1 passed, 2 failed") == "failed"


def test_a_result_too_long_to_read_whole_is_never_a_pass():
    assert read_result("pass " + "." * 10**6 + " 2 failed " + "." * 10**6 + " 1 passed") == "unclear"
