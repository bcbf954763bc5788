import random

import pytest

from evidence_ledger import Malformed
from support import loops
from support.loops import codes, refusal
from support.shadow import TESTS, execution, hardening, results, roles, scored_run, seal, seal_hash, verdict


def many(count):
    return [f"t{number}" for number in range(count)]


@pytest.mark.parametrize(
    ("failed", "total", "score", "level"),
    [
        (0, 5, 0.0, "perfect"),
        (1, 2500, 0.0, "minor"),
        (2, 18, 11.1, "minor"),
        (3, 20, 15.0, "minor"),
        (301, 2001, 15.0, "moderate"),
        (3, 10, 30.0, "moderate"),
        (1, 2, 50.0, "significant"),
        (9, 15, 60.0, "critical"),
    ],
)
def test_the_score_is_rounded_and_the_level_is_exact(ledger, failed, total, score, level):
    found = verdict(ledger, execution(sealed=results(failed, many(total))))
    assert (found.shadow_score, found.level) == (score, level)


def test_any_failure_exceeds_zero_and_other_thresholds_take_the_shown_score(ledger):
    verdict(ledger, roles(), seal(tests=many(2500)), execution(sealed=results(1, many(2500))))
    assert codes(ledger.gate("r").reasons) == ["shadow.above_threshold"]
    verdict(ledger, roles("b"), seal("b", tests=many(18)), execution("b", sealed=results(2, many(18))))
    assert [ledger.gate("b", max_shadow=limit).passed for limit in (11, 11.1)] == [False, True]


@pytest.mark.parametrize("status", ["failed", "ERROR", "errored", "Skipped", "unfinished"])
def test_only_a_pass_passes(ledger, status):
    sealed = [{"name": "a", "status": "PASSED"}, {"name": "b", "status": status}]
    assert verdict(ledger, execution(sealed=sealed)).shadow_score == 50


def test_an_unknown_status_is_malformed(ledger):
    with pytest.raises(Malformed, match=r"data.sealed\[0\].status"):
        ledger.append(execution(sealed=[{"name": "a", "status": "flaky"}]))


def test_a_listed_test_that_is_missing_has_failed(ledger):
    found = verdict(ledger, roles(), seal(), execution(sealed=results(0, TESTS[:3])))
    assert (found.shadow_score, found.advisory) == (25, False)


def test_a_test_that_ran_once_is_expected_from_then_on(ledger):
    events = [seal(tests=None), execution(failed=1), hardening(), execution(sealed=results(0, TESTS[1:]))]
    assert verdict(ledger, *events).shadow_score == 25
    assert verdict(ledger, hardening(), execution(sealed=results(0, TESTS[2:]))).shadow_score == 50


def test_a_list_made_by_hand_is_all_that_is_scored(ledger):
    others = [{"name": f"test_{status}", "status": status} for status in ("skipped", "failed", "errored")]
    found = verdict(ledger, seal(), execution(sealed=results() + others))
    assert (found.tests, found.failed, ledger.feedback().failures) == (4, 0, ())
    assert [(each.code, each.message[:7]) for each in found.warnings] == [
        ("shadow.unlisted_failure", "2 tests")
    ]
    assert verdict(ledger, hardening(), execution(sealed=results() + others[:1])).warnings == ()


@pytest.mark.parametrize(("found_by", "counts"), [("pytest", (3, 0)), (None, (4, 2))])
def test_what_the_base_skips_too_is_left_out_unless_it_was_listed_by_hand(ledger, found_by, counts):
    skips = results(0, ["test_a", "test_b[2]"], status="skipped", skipped_on_base=True)
    sealed = skips + results(0, ["test_b[1]", "test_c", "test_d"])
    found = verdict(ledger, seal(found_by=found_by), execution(sealed=sealed))
    assert (found.tests, found.failed) == counts
    assert [reason.code for reason in found.disclosures] == ["shadow.skipped_on_base"] * bool(found_by)


def test_a_skip_on_the_base_excuses_no_failure_and_is_no_score_alone(ledger):
    skips = results(status="skipped", skipped_on_base=True)
    found = verdict(ledger, roles(), seal(found_by="pytest"), execution(sealed=skips))
    assert (found.shadow_score, found.advisory) == (None, True)
    assert verdict(ledger, execution(sealed=results(1, skipped_on_base=True) + skips)).shadow_score == 25


@pytest.mark.parametrize(
    ("found_by", "name", "score"),
    [(None, "test_x", 0), (None, "test_a[1]", None), ("pytest", "test_x", None)],
)
def test_what_the_set_up_lacks_stops_the_score_unless_that_test_is_not_scored(ledger, found_by, name, score):
    sealed = [*results(), {"name": name, "status": "errored", "lacks": "the fixture 'db'"}]
    found = verdict(ledger, roles(), seal(found_by=found_by), execution(sealed=sealed))
    assert found.initial_shadow_score == score
    assert ledger.feedback().not_executed == (None if score == 0 else "the set-up lacks the fixture 'db'")
    assert verdict(ledger, execution()).shadow_score == 0


def test_outside_a_list_from_the_source_passes_are_left_out_and_failures_count(ledger):
    found = verdict(ledger, seal(found_by="pytest"), execution(sealed=results() + results(1, many(95))))
    assert (found.tests, found.failed) == (5, 1)
    assert verdict(ledger, hardening(), execution()).failed == 1  # deleting it mends nothing
    assert verdict(ledger, hardening(), execution(sealed=results() + results(0, ["t0"]))).tests == 4


def test_a_test_reported_twice_counts_once_by_its_worst_result(ledger):
    found = verdict(ledger, execution(sealed=results() + results(1) + results()))
    assert (found.tests, found.failed) == (4, 1)


@pytest.mark.parametrize(
    ("listed", "reported", "matches"),
    [
        ("test_x.py::TestA::test_b[a/b::c]", "tests.sealed.test_x.TestA::test_b[a/b::c]", True),
        ("sealed/test_x.py::test_b", "sealed.test_x::test_b", True),
        ("test_b", "sealed.test_x::test_b", True),
        ("TestA/case_1.5", "example.com/calc::TestA/case_1.5", True),
        ("test_x.py::test_b", "tests.other_test_x::test_b", False),
        ("test_x.py::TestA::test_b", "test_x.TestB::test_b", False),
        ("TestA", "example.com/calc::TestB/TestA", False),
        ("test_b[1]", "test_x::test_b[2]", False),
    ],
)
def test_a_listed_name_matches_as_a_runner_qualifies_it(ledger, listed, reported, matches):
    found = verdict(ledger, seal(tests=[listed, "other"]), execution(sealed=results(0, [reported, "other"])))
    assert (found.tests, found.failed) == (2, 0 if matches else 1)


def test_running_one_revision_until_it_is_green_gains_nothing(ledger):
    found = verdict(ledger, *scored_run(failed=1, revision="A"), execution(revision="A"))
    assert (found.shadow_score, found.conformance_level) == (25, 4)
    assert verdict(ledger, hardening(), execution(revision="B")).shadow_score == 0
    assert verdict(ledger, hardening(), execution(revision="A")).shadow_score == 25


def test_a_worse_rerun_of_the_first_revision_is_the_initial_score(ledger):
    found = verdict(ledger, *scored_run(revision="A"), execution(failed=2, revision="A"))
    assert (found.initial_shadow_score, found.shadow_score) == (50, 50)


def test_shards_of_one_revision_count_as_one_execution(ledger):
    shards = [execution(sealed=results(0, names), revision="A") for names in (TESTS[:2], TESTS[2:])]
    found = verdict(ledger, roles(), seal(), *shards)
    assert (found.shadow_score, found.initial_shadow_score, found.conformance_level) == (0, 0, 4)


def test_velocity_is_points_gained_for_each_cycle(ledger):
    assert verdict(ledger, *scored_run(failed=3)).hardening_velocity == 0
    found = verdict(ledger, hardening(), execution(failed=2), hardening(), execution(), hardening())
    assert (found.initial_shadow_score, found.cycles_completed, found.hardening_velocity) == (75, 2, 37.5)


LOAD_FAILURE = {"sealed": [{"name": "test_x", "status": "errored"}], "not_executed": "test_x failed to load"}


@pytest.mark.parametrize("broken", [{"sealed": []}, {"sealed": results(1, ["open", "other"])}, LOAD_FAILURE])
def test_a_suite_that_did_not_run_is_advisory_and_uses_nothing_up(ledger, broken):
    found = verdict(ledger, roles(max_cycles=1), seal(), execution(revision="A", **broken))
    assert codes(found.advisory_reasons) == ["shadow.suite_not_executed"]
    assert (found.initial_shadow_score, ledger.gate("r", max_shadow=100).passed) == (None, False)
    found = verdict(ledger, execution(failed=1, revision="A"), hardening(), execution(revision="B", **broken))
    assert (found.advisory, found.initial_shadow_score, found.cycles_completed) == (True, 25, 0)
    found = verdict(ledger, hardening(), execution(revision="B"))
    assert (found.shadow_score, found.advisory, found.cycles_completed) == (0, False, 1)
    assert found.conformance_level == 4


def test_a_real_failure_in_a_crashed_execution_stands_for_its_revision(ledger):
    crashed = execution(failed=1, revision="A", not_executed="it timed out")
    assert verdict(ledger, roles(), seal(), crashed, execution(revision="A")).shadow_score == 25


def test_a_pass_in_a_crashed_execution_does_not(ledger):
    crashed = execution(revision="A", not_executed="it timed out")
    partial = execution(sealed=results(0, TESTS[:3]), revision="A")
    assert verdict(ledger, roles(), seal(), crashed, partial).shadow_score == 25


def test_no_tests_at_all_give_no_score(ledger):
    found = verdict(ledger, roles(), seal(tests=None), execution(sealed=[]))
    assert (found.shadow_score, found.level) == (None, None)
    assert codes(ledger.gate("r").reasons) == ["shadow.suite_not_executed"]


def two_suites(**data):
    return execution(hashes={name: seal_hash("r", name) for name in ("main", "other")}, **data)


def test_suites_keep_their_tests_apart_and_each_must_run(ledger):
    one, other = results(1, suite="main"), results(0, suite="other")
    found = verdict(ledger, roles(), seal(), seal(suite="other"), two_suites(sealed=one, revision="A"))
    assert codes(found.advisory_reasons) == ["shadow.suite_not_executed"]
    found = verdict(ledger, two_suites(sealed=other, revision="A"))
    assert (found.tests, found.failed, found.advisory) == (8, 1, False)


def test_a_result_finds_its_suite_by_the_lists_or_is_refused(ledger):
    verdict(ledger, seal(), seal(suite="other", tests=["test_z"]))
    assert refusal(ledger, two_suites(sealed=results(1, ["stray"]))) == ["shadow.unknown_suite"]
    assert refusal(ledger, execution(hashes={"mian": "x"})) == ["shadow.unknown_suite"]
    assert verdict(ledger, two_suites(sealed=results(0, [*TESTS, "test_z"]))).tests == 5


@pytest.mark.parametrize(
    ("scored", "made", "stale"), [("A", "A", False), ("A", "B", True), (None, "A", True), ("A", None, True)]
)
def test_a_score_is_stale_after_an_output_of_other_code(ledger, scored, made, stale):
    found = verdict(ledger, *scored_run(revision=scored), loops.goal(), loops.output(revision=made))
    assert (found.stale, found.advisory) == (stale, False)
    assert codes(ledger.gate("r", only="shadow").reasons) == (["shadow.stale"] if stale else [])


def test_a_later_score_of_other_code_is_stale_too(ledger):
    events = [roles(), seal(), loops.goal(), loops.output(revision="A"), execution(revision="B")]
    assert verdict(ledger, *events).stale


@pytest.mark.parametrize("seed", range(5))
def test_the_score_equals_a_plain_count_of_the_history(ledger, seed):
    chance, history = random.Random(seed), []
    ledger.append(seal(tests=None))
    for number in range(15):
        names = chance.choices(many(8), k=chance.randint(1, 10))
        sealed = [{"name": n, "status": chance.choice(["passed"] * 6 + ["failed", "skipped"])} for n in names]
        history.append((revision := chance.choice("ABCDEF"), sealed))
        found = verdict(ledger, execution(sealed=sealed, revision=revision, id=f"e{number}"))
        expected = {test["name"] for _, tests in history for test in tests}
        here = [test for code, tests in history if code == revision for test in tests]
        passed = {t["name"] for t in here} - {t["name"] for t in here if t["status"] != "passed"}
        assert (found.tests, found.failed) == (len(expected), len(expected - passed))
    assert ledger.replay().entries == 16
