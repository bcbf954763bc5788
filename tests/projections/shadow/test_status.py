"""What the verdict on sealed tests says besides the score, on synthetic events."""

import pytest

from evidence_ledger.projections.shadow import status
from support.loops import codes, event, goal, output
from support.memory import Memory
from support.scores import score_after
from support.shadow import execution, roles, seal, seal_hash, shadow_report

NOT_EXECUTED, WEAK = "shadow.suite_not_executed", "shadow.weak_independence"


@pytest.mark.parametrize(
    ("made", "is_stale"),
    [
        pytest.param("a", False, id="the scored revision"),
        pytest.param("b", True, id="another revision"),
    ],
)
def test_a_score_is_stale_by_revision_whichever_event_came_first(made, is_stale):
    events = (execution(revision="a"), output(revision=made))
    for order in (events, events[::-1]):
        assert score_after(goal(), roles(), seal(), *order).stale is is_stale


@pytest.mark.parametrize(
    ("scored", "made"),
    [
        pytest.param("a", None, id="the output names none"),
        pytest.param(None, "a", id="the execution names none"),
    ],
)
def test_without_two_revisions_a_score_is_stale_only_if_the_output_came_later(scored, made):
    tested, changed = execution(revision=scored), output(revision=made)
    assert score_after(goal(), roles(), seal(), tested, changed).stale
    assert not score_after(goal(), roles(), seal(), changed, tested).stale


@pytest.mark.parametrize(
    ("cycles", "last", "rules", "is_asked"),
    [
        pytest.param(0, execution(failed=1), 2, True, id="a failure and no cycle left"),
        pytest.param(0, execution(failed=1), 1, False, id="not under rules 1"),
        pytest.param(1, execution(failed=1), 2, False, id="a cycle is left"),
        pytest.param(0, execution(), 2, False, id="nothing failed"),
        pytest.param(0, execution(failed=1, not_executed="Crashed"), 2, False, id="the suite did not run"),
    ],
)
def test_a_person_is_asked_for_when_tests_ran_and_failed_with_no_cycle_left(cycles, last, rules, is_asked):
    found = score_after(roles(max_cycles=cycles), seal(), last, rules=rules)
    assert codes(found.disclosures) == ["shadow.needs_person"] * is_asked


def test_extra_tries_are_a_warning_only_past_the_budget():
    tries = [seal(), execution(), execution()]
    assert [len(score_after(roles(max_cycles=n), *tries).warnings) for n in (0, 1)] == [1, 0]


def test_a_seal_that_two_runs_executed_warns_both_however_often_the_first_did():
    theirs = [seal("s", hash=seal_hash()), execution("s", hashes={"main": seal_hash()})]
    memory = Memory(seal(), execution(), execution())
    assert status.status(memory, "r").warnings == ()
    memory.add(*theirs)
    assert [codes(status.status(memory, run).warnings) for run in "rs"] == [["shadow.seal_reused"]] * 2


def test_a_suite_that_did_not_run_is_not_also_said_to_have_no_score():
    found = score_after(roles(), execution(sealed=[], hashes=None))
    assert codes(status.unproven(found, 0, 1)) == [NOT_EXECUTED]
    assert codes(status.unproven(score_after(seal()), 0, 1))[-1] == "shadow.no_score"


def test_an_imported_report_goes_stale_and_never_displaces_an_execution():
    report = event("report.imported", {"report": shadow_report()})
    assert score_after(goal(), report, output()).stale
    assert score_after(roles(), seal(), execution(failed=2), report).initial_shadow_score == 50
