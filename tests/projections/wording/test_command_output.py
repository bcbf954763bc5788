"""What the last lines of a command that exited 0 give away. The texts are synthetic."""

import subprocess
import sys

import pytest

from evidence_ledger.projections.wording.command_output import doubt
from support import samples

DOUBTFUL = [
    *("==== 2 failed, 10 passed in 0.31s ====", "10 passed, 1 error in 0.1s", "no tests ran in 0.01s"),
    *(
        "3 skipped in 0.02s",
        "1 skipped, 2 xfailed in 0.1s",
        "5 deselected, 1 warning in 0.02s",
        "FAILED (failures=1)",
        "Ran 0 tests in 0.000s",
    ),
    *(
        "Tests: 1 failed, 4 passed, 5 total",
        "Tests 2 failed | 10 passed (12)",
        "1 failing",
        "0 passing (2ms)",
    ),
    *(
        "No tests found, exiting with code 0",
        "# fail 2",
        "\u2139 cancelled 1",
        "# tests 0",
        "FAIL",
        "FAILURES!",
    ),
    *(
        "FAIL example.com/a 0.01s",
        "? example.com/a [no test files]",
        "ok example.com/a 0.1s [no tests to run]",
    ),
    *(
        "test result: FAILED. 1 passed; 1 failed; 0 ignored",
        "test result: ok. 0 passed; 0 failed; 2 filtered out",
    ),
    *(
        "[ERROR] Tests run: 4, Failures: 0, Errors: 1, Skipped: 0",
        "[INFO] BUILD FAILURE",
        "4 examples, 1 failure",
    ),
    *("Failed! - Failed: 1, Passed: 2, Skipped: 0, Total: 3", "0 examples, 0 failures", "Found 3 errors."),
    *("5 runs, 9 assertions, 0 failures, 2 errors, 0 skips", "make: [Makefile:3: test] Error 1 (ignored)"),
    *("67% tests passed, 1 tests failed out of 3", "Tests: 2 skipped, 2 total", "not ok 3 - renews once"),
]
SOUND = [
    *("", "12 passed in 0.3s", "12 passed, 3 skipped, 1 xfailed, 2 warnings in 0.3s", "All checks passed!"),
    "test_a.py::test_3_failed_logins PASSED\ntest_a.py::test_x[2 failed] PASSED\n2 passed in 0.1s",
    "ERROR app: 3 errors while connecting, retrying\nWARNING 2 failed attempts\n4 passed in 0.1s",
    "  ✓ reports 2 errors\n  ✓ 3 failed logins lock the account\n\n  2 passing (9ms)",
    "Ran 4 tests in 0.1s\n\nOK (skipped=1, expected failures=1)",
    "ok  \texample.com/a\t0.1s\n?   \texample.com/b\t[no test files]",
    "test result: ok. 4 passed; 0 failed\n Doc-tests a\nrunning 0 tests\ntest result: ok. 0 passed; 0 failed",
    *("# tests 2\n# pass 2\n# fail 0\n# cancelled 0", "Tests run: 4, Failures: 0, Errors: 0, Skipped: 0"),
    *(
        "4 examples, 0 failures",
        "Found 2 errors (2 fixed, 0 remaining).",
        "✖ 1 problem (0 errors, 1 warning)",
    ),
    *("100% tests passed, 0 tests failed out of 3", "not ok 3 - later # TODO", "0 errors, 0 warnings"),
    "1 failed in 0.1s\n" + "building\n" * 20 + "9 passed in 0.2s",
]


@pytest.mark.parametrize("line", DOUBTFUL)
def test_a_summary_of_failures_or_of_no_tests_is_quoted(line):
    assert doubt(f"starting\r\n\x1b[31m{line}\x1b[0m\r\n\r\nDone.\r\n") == line


@pytest.mark.parametrize("output", SOUND)
def test_names_logs_and_parts_without_tests_raise_no_doubt(output):
    assert doubt(output) is None


@pytest.mark.parametrize(
    ("runner", "body", "said"),
    [
        ("pytest", "self.fail()", "1 failed"),
        ("pytest", "self.skipTest('later')", "1 skipped"),
        ("unittest", "self.fail()", "FAILED (failures=1)"),
        ("unittest", "self.skipTest('later')", "OK (skipped=1)"),
    ],
)
def test_real_runners_give_themselves_away(tmp_path, monkeypatch, runner, body, said):
    test = f"import unittest\nclass T(unittest.TestCase):\n    def test_it(self): {body}\n"
    (tmp_path / "test_it.py").write_text(test)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    ran = subprocess.run([sys.executable, "-m", runner], cwd=tmp_path, capture_output=True, text=True)
    assert said in doubt(ran.stdout + ran.stderr)


@pytest.mark.parametrize(
    "output",
    [
        "01:12 +40 ~1 -3: Some tests failed.",
        "✖ 2 problems (2 errors, 0 warnings)",
        "Firefox 130 (Linux): Executed 5 of 5 (2 FAILED) (0.1 secs / 0.1 secs)",
        "Executed 3 tests, with 1 test skipped and 1 failure (0 unexpected) in 0.1 (0.1) seconds",
        "=== tests finished: 4 passed, 1 failed, in 0.20 seconds ===",
        "FAILED (errors=2)\n" + "Cleaning up\n" * 40,
    ],
)
def test_more_runners_summaries_are_seen_and_some_from_far_above(output):
    assert doubt(output) == output.splitlines()[0]


def test_each_sample_that_belies_exit_0_is_doubted():
    paths = sorted(samples.sample("check-output").glob("doubt-*"))
    assert paths
    assert [path.name for path in paths if not doubt(path.read_text())] == []
