"""What an execution shows, and what it exposes, on synthetic events."""

import pytest

from evidence_ledger.projections.shadow import status
from support.loops import codes, goal, output
from support.memory import Memory
from support.scores import score_after
from support.shadow import TESTS, execution, hardening, results, roles, seal

OBSERVED = {"commit": "c", "command": ["pytest"]}
NOT_EXECUTED, WEAK = "shadow.suite_not_executed", "shadow.weak_independence"


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        pytest.param("held", [], id="the control held"),
        pytest.param("partial", [], id="it held in part"),
        pytest.param("failed", ["shadow.control_failed"], id="it failed"),
    ],
)
def test_a_failed_control_leaves_no_score_to_harden(result, expected):
    memory = Memory(
        roles(), seal(), execution(observed=OBSERVED | {"control": {"result": result, "note": "N"}})
    )
    found = status.status(memory, "r")
    assert (codes(found.advisory_reasons), found.control, found.control_note) == (expected, result, "N")
    assert memory.refuses(hardening()) == ["shadow.cycles_exhausted"] * len(expected)


@pytest.mark.parametrize(
    ("observed", "expected"),
    [
        pytest.param(None, (False, False), id="claimed"),
        pytest.param(OBSERVED, (True, False), id="observed"),
        pytest.param(OBSERVED | {"sandbox": "bwrap"}, (True, True), id="observed in a sandbox"),
    ],
)
def test_only_what_the_ledger_ran_is_observed_and_only_a_named_sandbox_counts(observed, expected):
    found = score_after(roles(), seal(), execution(observed=observed))
    assert (found.observed, found.sandboxed) == expected


def test_a_score_with_a_claimed_shard_in_it_is_not_observed():
    claimed = execution(sealed=results(names=TESTS[:2]), revision="v1")
    rest = execution(sealed=results(names=TESTS[2:]), revision="v1", observed=OBSERVED)
    found = score_after(roles(), seal(), claimed, rest)
    assert (found.failed, found.observed) == (0, False)


def test_a_claim_that_nothing_ran_is_not_observed():
    assert not score_after(seal(), execution(sealed=[], not_executed="Crashed")).observed


@pytest.mark.parametrize(
    "revisions",
    [
        pytest.param((None, None), id="unnamed code"),
        pytest.param(("a", "b"), id="named revisions"),
    ],
)
def test_the_initial_score_is_of_the_first_code(revisions):
    first, second = revisions
    found = score_after(
        roles(), seal(), execution(failed=2, revision=first), hardening(), execution(revision=second)
    )
    assert (found.initial_shadow_score, found.shadow_score, found.cycles_completed) == (50, 0, 1)


@pytest.mark.parametrize(
    ("first", "between", "second", "is_exposed"),
    [
        pytest.param(
            {"revision": "a"}, [output()], {"revision": "a"}, False, id="the same revision after an output"
        ),
        pytest.param({"revision": "a"}, [], {"revision": "b"}, True, id="another revision"),
        pytest.param({}, [], {}, True, id="a second execution of unnamed code"),
        pytest.param(
            {"not_executed": "Crashed"}, [], {"revision": "b"}, False, id="a crash and then a named revision"
        ),
        pytest.param(
            {"not_executed": "Crashed", "revision": "a"},
            [],
            {},
            False,
            id="a crash on a named revision and then unnamed code",
        ),
        pytest.param({"not_executed": "Crashed"}, [output()], {}, True, id="a crash and then an output"),
        pytest.param(
            {"not_executed": "Crashed"},
            [execution(not_executed="Again", workspace_isolation="legacy")],
            {},
            False,
            id="two crashes and no output",
        ),
    ],
)
def test_work_after_a_legacy_execution_exposes_the_seal(first, between, second, is_exposed):
    legacy = execution(workspace_isolation="legacy", **first)
    found = score_after(goal(), roles(), seal(), legacy, *between, execution(**second))
    assert codes(found.advisory_reasons) == ["shadow.seal_exposed"] * is_exposed


def test_hardening_after_a_legacy_execution_exposes_the_seal_at_once():
    found = score_after(roles(), seal(), execution(failed=1, workspace_isolation="legacy"), hardening())
    assert codes(found.advisory_reasons) == ["shadow.seal_exposed"]


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        pytest.param([], [], id="the first seal"),
        pytest.param([seal(suite="first")], [NOT_EXECUTED], id="a further seal"),
    ],
)
def test_a_further_suite_that_is_sealed_after_the_execution_has_not_run(before, expected):
    found = score_after(roles(), *before, execution(hashes=None), seal())
    assert codes(found.advisory_reasons) == expected
