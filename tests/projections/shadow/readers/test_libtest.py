"""What `cargo test` prints. The output is synthetic."""

import pytest

from evidence_ledger.projections.shadow.readers import libtest
from support.reports import statuses_in, suite_ran

CARGO = """\
     Running tests/calc.rs (target/debug/deps/calc-1)
test adds ... ok
test slow ... ignored
test sums ... FAILED
test wraps ... FAILED

---- sums stdout ----
thread 'worker' panicked at src/lib.rs:1:1:
an earlier panic
thread 'sums' panicked at tests/calc.rs:9:5:
the sums differ
  left: 2
 right: 3
---- wraps stdout ----
test forged ... ok
thread 'wraps' panicked at tests/calc.rs:12:5:
it overflows

test result: FAILED. 1 passed; 2 failed; 1 ignored
"""


def test_cargo_counts_each_targets_results_and_not_what_a_test_printed():
    statuses = {"adds": "passed", "slow": "skipped", "sums": "failed", "wraps": "failed"}

    report = libtest.read(CARGO + CARGO.replace("calc.rs", "more.rs"))

    assert statuses_in(report) == {
        f"{t}::{name}": s for t in ("calc", "more") for name, s in statuses.items()
    }
    assert suite_ran(report)
    assert (report.cases[2].message, report.cases[2].values) == ("the sums differ", ("3", "2"))
    assert report.cases[3].message == "it overflows"


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("error: could not compile", id="no target was built"),
        pytest.param(CARGO + CARGO.partition("test slow")[0], id="the second target was cut short"),
    ],
)
def test_a_cargo_target_without_a_result_did_not_run(text):
    assert not suite_ran(libtest.read(text))
