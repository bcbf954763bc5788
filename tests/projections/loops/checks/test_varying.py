"""What two runs of a base teach, on synthetic results."""

import pytest

from evidence_ledger.projections.loops.checks import varying
from evidence_ledger.projections.loops.checks.comparison import CheckedTest, SuiteResults, compare


def shifts(base, again, change):
    if varying.may_vary(base, change):
        base, change = varying.steadied(base, again, change)
    return {shift: each.names for shift, each in compare(base, change).shifts.items()}


def failing(text):
    return SuiteResults({"it": CheckedTest("failed", text)})


def passing(names):
    return SuiteResults({f"a.py::{name}": CheckedTest("passed") for name in names.split()})


@pytest.mark.parametrize(
    ("again", "now", "shift"),
    [
        ("got 5 at 09:59:59.4", "got 5 at 10:00:00.1", "failing_still"),
        ("got 5 at 09:59:59.4", "got 6 at 10:00:00.1", "failing_otherwise"),
        ("got 5 at 09:59:59.4", "got 5 at 10:00:00.1 and more", "failing_otherwise"),
        ("got 5 at 09:59:58.2", "got 5 at 10:00:00.1", "failing_otherwise"),
        ("something else", "got 5 at 10:00:00.1", "failing_otherwise"),
        (None, "got 5 at 10:00:00.1", "failing_otherwise"),
    ],
)
def test_only_the_words_that_vary_on_the_base_may_differ(again, now, shift):
    assert [*shifts(failing("got 5 at 09:59:58.2"), failing(again), failing(now))] == [shift]


def test_a_time_varies_as_a_whole():
    times = (failing(f"datetime(2020, 1, 1, {it})") for it in ("9, 59, 57, 1", "9, 59, 58, 2", "10, 0, 1, 3"))
    assert [*shifts(*times)] == ["failing_still"]


@pytest.mark.parametrize(
    ("now", "gone"),
    [
        ("id[5] id[6] id[fixed] sum[1]", None),
        ("id[5] id[6] id[7] id[fixed] sum[1]", None),
        ("id[5] id[fixed] sum[1]", "id[…]"),
        ("id[5] other[6] id[fixed] sum[1]", "id[…]"),
        ("id[5] id[6] id[7] sum[1]", "id[fixed]"),
        ("id[5] id[6] id[fixed] sum[2]", "sum[1]"),
    ],
)
def test_tests_whose_names_vary_are_counted(now, gone):
    base, again = passing("id[1] id[2] id[fixed] sum[1]"), passing("id[4] id[3] id[fixed] sum[1]")
    assert shifts(base, again, passing(now)) == ({"gone": (f"a.py::{gone}",)} if gone else {})


def test_a_failure_hides_no_lost_test_whose_name_varies_too():
    def run(failed, passed=""):
        return SuiteResults({f"a.py::{failed}": CheckedTest("failed", "wrong"), **passing(passed).tests})

    base, again = run("id[1]", "id[2]"), run("id[3]", "id[4]")
    assert [*shifts(base, again, run("id[5]", "id[6]"))] == ["failing_still"]
    assert [*shifts(base, again, run("id[5]"))] == ["gone"]


@pytest.mark.parametrize("now", ["a", "a b c", "a b[1]"])
def test_a_test_that_is_only_lost_or_added_needs_no_second_run(now):
    assert not varying.may_vary(passing("a b"), passing(now))
