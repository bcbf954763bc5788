"""Each test beside the base's, on synthetic results."""

import random

import msgspec
import pytest

from evidence_ledger.projections.loops.checks import comparison
from evidence_ledger.projections.loops.checks.comparison import SuiteResults, compare, failure

STATES = {
    "passes": comparison.CheckedTest("passed"),
    "passes twice": comparison.CheckedTest("passed", times=2),
    "skipped": comparison.CheckedTest("skipped"),
    "fails": comparison.CheckedTest("failed", "one way"),
    "fails otherwise": comparison.CheckedTest("failed", "another way"),
    "fails, doubted": comparison.CheckedTest("failed"),
    "absent": None,
}


def results(state):
    return SuiteResults({"sound": STATES["passes"]} | ({"it": STATES[state]} if STATES[state] else {}))


@pytest.mark.parametrize(
    ("base", "change", "shift"),
    [
        *((base, "passes", None) for base in ("passes", "skipped", "fails", "absent")),
        *((base, "fails", "failing") for base in ("passes", "skipped", "absent")),
        *((base, "absent", "gone") for base in ("passes", "skipped", "fails")),
        *((base, "skipped", "skipped") for base in ("passes", "fails")),
        *((base, "skipped", None) for base in ("skipped", "absent")),
        ("passes twice", "passes", "gone"),
        ("fails", "fails", "failing_still"),
        ("fails", "fails otherwise", "failing_otherwise"),
        ("fails, doubted", "fails, doubted", "failing_otherwise"),
    ],
)
def test_the_table(base, change, shift):
    tests = compare(results(base), results(change))
    assert {name: each.names for name, each in tests.shifts.items()} == ({shift: ("it",)} if shift else {})
    assert bool(failure(0, tests)) == (shift == "failing")
    assert bool(tests.concerns) == (shift in ("gone", "skipped", "failing_otherwise"))


@pytest.mark.parametrize(
    ("exit_code", "state", "fails"),
    [
        (1, "passes", True),
        (1, "fails", False),
        (137, "fails", True),
        (-9, "fails", True),
        (0, "passes", False),
    ],
)
def test_an_exit_code_needs_a_failed_test_to_explain_it(exit_code, state, fails):
    said = failure(exit_code, compare(results(state), results(state)))
    assert said == (f"failed with exit code {exit_code}, which no failed test explains" if fails else None)


@pytest.mark.parametrize("state", ["skipped", "fails", "absent"])
def test_a_run_in_which_nothing_passed_has_failed(state):
    alone = SuiteResults({name: test for name, test in results(state).tests.items() if name == "it"})
    assert "no test passed" in failure(0, compare(alone, alone))


def test_so_has_one_with_no_whole_report():
    tests = compare(results("passes"), SuiteResults(results("absent").tests, "it was cut short"))
    assert failure(0, tests).endswith("it was cut short; 1 test of the base did not run (it)")


@pytest.mark.slow
def test_a_huge_suite_makes_a_small_event_that_still_tells_one_loss_from_another():
    names = [f"{'long' * 60}{number}" for number in range(100_000)]
    base = SuiteResults(dict.fromkeys(names, STATES["passes"]))
    one, other = (compare(base, SuiteResults({name: STATES["passes"]})) for name in names[:2])
    assert one.shifts["gone"].count == 99_999
    assert len(msgspec.json.encode(one)) < 5000
    assert one.concerns != other.concerns


def test_a_secret_in_a_parameter_is_not_shown():
    tests = compare(
        SuiteResults(), SuiteResults({"login[hunter2hunter2]": STATES["fails"]}), ["hunter2hunter2"]
    )
    assert tests.shifts["failing"].names == ("login[***]",)


def test_no_test_of_the_base_stops_passing_unremarked():
    chance = random.Random(24)
    for _ in range(300):
        base, change = (
            SuiteResults({name: test for name in "abc" if (test := chance.choice([*STATES.values()]))})
            for _ in "12"
        )
        tests = compare(base, change)
        if not (failure(0, tests) or tests.concerns):
            passing = [name for name, test in base.tests.items() if test.status == "passed"]
            assert all(change.tests[name].status == "passed" for name in passing)


def test_a_renamed_test_that_is_then_skipped_is_a_new_concern():
    renamed, skipped = (
        compare(results("passes"), SuiteResults({"sound": STATES["passes"], "new": STATES[state]}))
        for state in ("passes", "skipped")
    )
    assert skipped.shifts["skipped"].names == ("new",)
    assert {*renamed.concerns} < {*skipped.concerns}
