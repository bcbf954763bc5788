"""The words that a check's result is read by."""

import json
from itertools import product

import pytest

from evidence_ledger.projections.wording import results
from evidence_ledger.projections.wording.results import BUDGET, Results
from support.readings import verdicts_of
from support.samples import sample
from support.wording import results_under, review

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

# Synthetic and model-labelled. Rules 1 read many of these wrongly.
FAILED_SINCE_2 = [
    *("120 passed, 7 unrelated failures", "88 passed; 1 pre-existing failure", "9 passed, two flaky errors"),
    *("30 passed, 4 known test failures", "tests ok, 12 mypy errors", "52 passed, 2 cancelled", "pass: 0/0"),
    *("# pass 4 # fail 0 # cancelled 2", "10 passed, 1 aborted", "17 passed, 3 still failing", "REJECTED"),
    *("ok (2 uncaught exceptions)", "6 passed, 1 worker crash", "40 passed, 2 tests hung", "needs_changes"),
    *("8 passed, 1 legacy failed", "Blocked: no network", "pass (0 tests)", "14 passed (core dumped)"),
    *("Could not import the app", "sh: 2: tox: not found", "patch is incorrect", "3 passed, 1 was killed"),
    *("12 passed, 1 fai\u200bled", "5 passed, few setup errors", "OK (unexpected successes=2)", "pass|fail"),
    *(
        "31 passed, 2 pre-existing unrelated failures",
        "22 passed, 4 are red",
        "90 passed, 1 snapshot failure",
    ),
]
NO_PASS_SINCE_2 = [
    *("passes here, CI is red", "9 passed / 1 timed-out", "pass (not actually run)", "pass - untested"),
    *("9 passed, 0 failed, 5 blocked", "SUCCESS: 0 tests executed", "9 passed and 3 did not"),
    *("9 passed, 3 known-bad", "Passed: 8, Not passed: 2", "9 passed (the run was terminated)"),
    *(
        "passed with some unrelated failure in CI",
        "pass; the failures are pre-existing",
        "green, a crash aside",
    ),
    *("12 passed, TypeError in teardown", "ok, the job was cancelled", "40 passed, no other failures"),
    *(
        "12 passed, 3 fehlgeschlagen",
        "12 passed, 2 bad",
        "pass (4 known issues)",
        "passed, then out of memory",
    ),
    *(
        "Ran 3 tests in 0.1s\nOK (skipped=3)",
        "Tests run: 5, Failures: 0, Errors: 0, Skipped: 5",
        "✅ unit ❌ e2e",
    ),
    *(
        "4 examples, 0 failures, 4 pending",
        "ok, all tests skipped",
        "PASS (skipped)",
        "pass, nothing to test",
    ),
    *("passes mostly", "yes, should pass in CI", "pass apart from login", "ok: no warnings, errors remain"),
    *("pass: fixed 3 of 5 errors", "pass: fixed 2 errors, 1 remaining error", "no errors, failed to start"),
    *("7 passed, 2 regressions", "pass (a timeout on the last one)", "20 passed, SIGSEGV at exit"),
]
PASSED_SINCE_2 = [
    *("OK: 0 of 12 failed", "no failures observed", "pass: neither errors nor warnings"),
    *(
        "Ran 9 tests in 0.2s\nOK (expected failures=2)",
        "Ran 9 tests in 0.2s\nOK (skipped=2)",
        "approved",
        "LGTM",
    ),
    *(
        "no mypy errors",
        "pass, no failures, errors or warnings",
        "12 passed, nothing failed",
        "patch is correct",
    ),
    *(
        "passed without any runtime errors",
        "ok (error-free)",
        "12 passed, 0 cancelled",
        "No issues detected.",
    ),
    *("pass: error cases covered", "40 passed, 3 warnings", "12 passed, 1 xfailed", "3 files left unchanged"),
    *(
        "regression tests: 12 passed",
        "pass (failure modes exercised)",
        "12 passed, 12 skipped",
        "0 new errors",
    ),
    *(
        "9 passed in 3 s without errors",
        "pass: no warnings or errors",
        "41 passed, 2 snapshots",
        "5 passed, 1 flaky",
    ),
]
NO_FAILURE_SINCE_2 = [
    *("PASS - resolved 4 lint errors", "ok: 3 import errors fixed", "pass: a job is never run twice"),
    *(
        "41 passed, 2 expected failures",
        "pass: answers with a 503 server error",
        "pass: utf-8 decode errors raise",
    ),
    *("pass: 3 tests for parse errors added", "pass: the test failed without the patch"),
]
# A pass that says what the code does about trouble, and one that tells of trouble of its own.
DESCRIBED = """\
pass: retry on timeout works
pass: python 3 syntax errors are reported
pass: raises ValueError on empty input
pass (raises TypeError for None)
pass - invalid input returns an error
ok: errors are logged with context
pass: timeout is configurable
pass: the exception propagates to the caller
pass: cancelled orders are refunded
pass: broken links are reported
pass: recovers after a crash
pass: locks the account after 3 consecutive failures
pass: HTTP 2 stream errors are retried
pass: error output goes to stderr
pass: a fatal log line is written
pass: the worker is terminated on SIGTERM
pass: cancellation stops the download
pass: handles timeouts and connection errors
pass: shows a friendly error
pass: parse errors include the line number
pass: KeyError is no longer raised
pass: does not raise an exception
pass: no longer throws a TypeError
pass: verified the timeout fix
passed, including the timeout test
pass: covers success and failure
pass: out of memory is handled
pass: killed workers are restarted
pass: the request is aborted when the user leaves
OK - exceptions are wrapped
pass (checked the error branch)
12 passed, including the new timeout tests
all 14 tests pass, including test_timeout
pass: issue 12 regression is covered
pass: step 2 validation errors appear inline
pass: almost-empty files are read
pass: the panic is fixed
""".splitlines()
BEFALLEN = """\
pass: errors remain
pass: tests hit a timeout
pass: the suite raises TypeError
pass, with an exception
pass (errors ignored)
pass: pytest reports errors
ok: some errors occurred
pass: there are errors in the log
pass: 3 errors are reported
pass: python 3 unrelated failures
pass: 2 syntax errors are reported
pass (after 3 flaky failures)
pass: failures are unrelated
pass: the failure is not mine
pass: failures look harmless
pass: got an error
pass: import error prevented a full run
pass: timeout was hit
ok, the error can be ignored
pass: the crash is still there
pass: TypeError raised at startup
pass: the run was aborted
pass: two errors are left
pass: ended with errors in module b
pass: failures are expected
ok, failures tracked separately
pass: errors suppressed with noqa
pass: failures are skipped
pass: login error
pass: TypeError thrown
pass: failures for login
pass (after a crash)
pass: broken checks are skipped
pass: import throws errors in tests here
""".splitlines()


def verdicts(texts, rules=2):
    return {text: results_under(rules).read(text) for text in texts}


@pytest.mark.parametrize("rules", [1, 2])
@pytest.mark.parametrize(("verdict", "texts"), [("failed", FAILED), ("passed", PASSED), ("unclear", UNCLEAR)])
def test_results_are_read_by_a_closed_list_of_words(verdict, texts, rules):
    assert verdicts(texts, rules) == dict.fromkeys(texts, verdict)


@pytest.mark.parametrize(
    ("texts", "allowed"),
    [
        (FAILED_SINCE_2, ["failed"]),
        (NO_PASS_SINCE_2, ["failed", "unclear"]),
        (PASSED_SINCE_2, ["passed"]),
        (NO_FAILURE_SINCE_2, ["passed", "unclear"]),
        (DESCRIBED, ["passed"]),
        (BEFALLEN, ["failed", "unclear"]),
    ],
)
def test_trouble_that_is_named_is_no_pass_unless_it_is_denied(texts, allowed):
    assert {text: verdict for text, verdict in verdicts(texts).items() if verdict not in allowed} == {}


@pytest.mark.parametrize("rules", [1, 2])
def test_the_short_cut_for_plain_counts_agrees_with_the_lists(rules):
    parts = ("", ", 0 failed", ", 12 skipped", ", 1 warning", ", 404 warnings")
    for words in product(("1", "12", "500"), [" passed"], parts, parts, parts, ("", " in 0.31s")):
        assert results._PLAIN_COUNT.fullmatch(text := "".join(words))
        assert results._read(text, results_under(rules).vocabulary) == "passed", text


def test_no_sample_result_is_read_as_its_opposite():
    rows = [
        json.loads(line) for line in sample("check-results/results.jsonl").read_text("utf-8").splitlines()
    ]
    assert rows
    assert [row for row in rows if Results().read(row["text"]) not in (row["right"], "unclear")] == []


@pytest.mark.parametrize("rules", [1, 2])
def test_an_exit_code_outweighs_a_word(rules):
    assert results_under(rules).read("pass", exit_code=1) == "failed"
    assert results_under(rules).read(None, exit_code=0) == "passed"
    assert results_under(rules).read("fail", exit_code=0) == "failed"


@pytest.mark.parametrize("rules", [1, 2])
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
def test_a_bare_check_is_read_whole(check, verdict, rules):
    assert results_under(rules).read_bare(check) == verdict


@pytest.mark.parametrize("rules", [1, 2])
def test_of_a_long_result_only_the_ends_are_read_and_it_never_passes(rules):
    dots = "." * 10**6
    assert results_under(rules).read(f"{dots} 1 passed, 2 failed") == "failed"
    assert results_under(rules).read(f"pass {dots} 2 failed {dots} 1 passed") == "unclear"


@pytest.fixture
def characters_read(monkeypatch):
    lengths = []
    plain = results._plain
    monkeypatch.setattr(results, "_plain", lambda *given: lengths.append(len(text := plain(*given))) or text)
    return lengths


def claimed(texts):
    return [
        claim.verdict
        for claim in review({"findings": {}, "checks": [{"name": "t", "result": t} for t in texts]}).claims
    ]


def test_the_reading_of_one_event_has_a_budget_that_no_letter_can_swell(characters_read):
    swelling = [f"{n} " + "\ufdfa " * 15_000 for n in range(20)]
    assert claimed([*swelling, "12 passed", "1 failed"]) == [*["unclear"] * 20, "passed", "failed"]
    assert 0 < sum(characters_read) <= BUDGET


def test_a_failure_at_the_end_of_one_among_many_logs_is_found():
    logs = [f"{n} ok " + "test passed " * 2000 for n in range(30)]
    assert claimed([*logs, logs[0] + "1 failed"]) == [*["unclear"] * 30, "failed"]


def test_results_that_the_budget_leaves_unread_count_as_failed(characters_read, monkeypatch):
    monkeypatch.setattr(results, "BUDGET", 1000)
    found = claimed([f"{n + 1} passed" for n in range(200)])
    assert (found[0], found[-1]) == ("passed", "failed")
    assert claimed(["pass", "12 passed"] * 200) == ["passed"] * 400


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        pytest.param("fa\u0301iled", "failed", id="an accent hides no failure"),
        pytest.param("didn\u2019t pass", "failed", id="a curly apostrophe hides no denial"),
        pytest.param("12 tests", "unclear", id="a count alone is no pass"),
        pytest.param("ok, recovers from a crash", "unclear", id="a pass that names a crash"),
        pytest.param("3 passed, handles timeout", "unclear", id="a count of passes that names a timeout"),
    ],
)
def test_a_result_is_read_in_plain_letters_and_passes_only_without_doubt(text, verdict):
    assert verdicts_of([text]) == [verdict]
