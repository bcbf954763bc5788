"""The checks that a policy requires, on synthetic events."""

import pytest

from support.loops import codes, event, goal, output, refusal, route
from support.memory import Memory, change
from support.policy import made, ran, said, start
from support.verdicts import lacks, warned

CHECKED = {"checks": {"tests": ["pytest"]}}
NEXT = [said(), route("continue")]
FAILED, MISSING = ["loop.failed_check"], ["loop.check_missing"]


def outside_git(exit_code=0, revision=None):
    return event(
        "check.executed",
        {"name": "tests", "command": ["pytest"], "exit_code": exit_code, "revision": revision},
    )


@pytest.mark.parametrize(
    ("history", "seen", "expected"),
    [
        pytest.param(
            [ran("a", git_ignored=["conftest.py"])],
            None,
            MISSING,
            id="a pass beside an ignored protected file",
        ),
        pytest.param(
            [ran("a", git_ignored=["conftest.py"])], {"tests": 0}, [], id="the gate's pass outranks that pass"
        ),
        pytest.param([ran("a")], {"tests": 1}, FAILED, id="the gate's failure outranks the run's pass"),
        pytest.param([ran("a", 1)], {"tests": 0}, [], id="the gate's pass outranks the run's failure"),
        pytest.param(
            [ran("a", command=["true"])], None, MISSING, id="another command than the gate's policy names"
        ),
        pytest.param([ran("a", folder="sub")], None, MISSING, id="the command in another folder"),
    ],
)
def test_a_gates_own_check_outranks_the_runs_and_its_own_policy_names_the_command(history, seen, expected):
    memory = Memory(start(), made("a"), *history, said())
    verdict = memory.gate(given={"policy": CHECKED, "change": change("a"), "checks": seen})
    assert codes(verdict.reasons) == ["loop.not_complete", *expected]


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        pytest.param([output()], MISSING, id="no run"),
        pytest.param([output(), outside_git()], [], id="a run in this round"),
        pytest.param([output(revision="v1"), outside_git(0, "v1")], [], id="a run on this revision"),
        pytest.param([output(revision="v1"), outside_git(0, "v2")], MISSING, id="a run on another revision"),
        pytest.param(
            [output(), outside_git(), *NEXT, output(summary="More")], MISSING, id="a run in an earlier round"
        ),
    ],
)
def test_outside_git_a_required_check_is_of_the_last_round(history, expected):
    assert Memory(goal(), *history, said()).lacks(policy=CHECKED) == expected


@pytest.mark.parametrize(
    ("theirs", "seen", "expected"),
    [
        pytest.param(
            [ran("a", 1, "s")], None, [*MISSING, "loop.tree_contested"], id="it failed in another run"
        ),
        pytest.param([ran("a", 1, "s")], {"tests": 0}, [], id="the gate saw it pass"),
        pytest.param([ran("a", 1, "s"), ran("a", 0, "s")], None, MISSING, id="it then passed in that run"),
        pytest.param([ran("a", 1, "s", command=["false"])], None, MISSING, id="another command failed"),
        pytest.param([ran("a", 1, "s", folder="sub")], None, MISSING, id="it failed in another folder"),
        pytest.param(
            [ran("a", 1, "s", command=["false"]), ran("a", 130, "s")],
            None,
            MISSING,
            id="another command failed and this one was interrupted",
        ),
    ],
)
def test_only_the_required_command_failing_elsewhere_contests_a_tree(theirs, seen, expected):
    memory = Memory(start("s"), *theirs, start(**CHECKED), made("a"), said())
    assert codes(memory.gate(given={"checks": seen}).reasons) == ["loop.not_complete", *expected]


@pytest.mark.parametrize(
    ("checks", "expected"),
    [
        ([ran("a")], []),
        ([ran("b")], ["loop.check_missing"]),
        ([ran("a", folder="sub")], ["loop.check_missing"]),
        ([ran("a", 1)], ["loop.failed_check"]),
        ([ran("a", 127)], ["loop.failed_check"]),
        ([ran("a", 1), ran("a", command=["true"])], ["loop.failed_check"]),
        ([ran("a"), ran("a", 1, command=["pytest", "-k", "x"]), ran("b", 1)], []),
        ([ran("a"), ran("a", 127, name="lnit")], []),
        ([ran("a"), ran("a", 1, name="lint")], ["loop.failed_check"]),
        ([ran("a"), ran("a", 1, name="lint"), ran("a", 127, name="lint")], ["loop.failed_check"]),
    ],
)
def test_a_required_check_is_of_one_command_on_one_tree(ledger, checks, expected):
    ledger.append_many([start(**CHECKED), made("a"), *checks, said()])
    assert lacks(ledger) == expected
    assert expected or warned(ledger) == []


def test_a_complete_loop_takes_only_its_required_checks(ledger):
    ledger.append_many([start(**CHECKED), made("a"), ran("a"), said(), route("complete")])
    assert refusal(ledger, ran("a", name="lint")) == ["loop.closed"]

    ledger.append(ran("a", 1))

    assert codes(ledger.gate().reasons) == ["loop.failed_check"]


@pytest.mark.parametrize(
    "attempt",
    [
        pytest.param(ran("a", folder="sub"), id="in another folder"),
        pytest.param(ran("a", command=["true"]), id="another command"),
        pytest.param(said(), id="an evaluation"),
    ],
)
def test_a_complete_loop_takes_no_lookalike_of_a_required_check(attempt):
    memory = Memory(start(**CHECKED), made("a"), ran("a"), said(), route("complete"))
    assert memory.refuses(attempt) == ["loop.closed"]
