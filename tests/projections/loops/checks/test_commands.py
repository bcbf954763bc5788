"""Which run of a command counts, and for which code, on synthetic events."""

import pytest

from support.loops import event, goal, output, route
from support.memory import Memory
from support.policy import made, ran, said, start

CHECKED = {"checks": {"tests": ["pytest"]}}
NEXT = [said(), route("continue")]
FAILED, MISSING = ["loop.failed_check"], ["loop.check_missing"]


def outside_git(exit_code=0, revision=None):
    return event(
        "check.executed",
        {"name": "tests", "command": ["pytest"], "exit_code": exit_code, "revision": revision},
    )


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        pytest.param([ran("a", 1), ran("a"), made("a")], [], id="a pass on the code that is then output"),
        pytest.param([ran("a", 1), ran("b"), made("a")], FAILED, id="a pass on other code"),
        pytest.param([ran("a", 1), ran("b"), ran("b"), made("a")], FAILED, id="two passes on other code"),
        pytest.param(
            [ran("a", 1), ran("a"), made("a"), ran("b")], [], id="an answer outlasts a run on other code"
        ),
        pytest.param([ran("a"), ran("a", 1), made("a"), ran("b")], FAILED, id="a failure after the pass"),
        pytest.param(
            [made("a"), ran("a", 1), ran("a"), ran("b")],
            [],
            id="an answer after the output outlasts a run on other code",
        ),
        pytest.param(
            [made("a"), *NEXT, made("b"), ran("b", 1), ran("a")],
            FAILED,
            id="a pass on an earlier output's code",
        ),
        pytest.param(
            [made("a"), ran("a", 1), ran("b"), *NEXT, made("b"), *NEXT, made("c")],
            [],
            id="an answer outlasts later rounds",
        ),
        pytest.param(
            [outside_git(1), outside_git(), output()], [], id="outside git, a pass in the same round"
        ),
        pytest.param(
            [outside_git(1), outside_git(), made("a")], FAILED, id="a pass outside git is not of a git tree"
        ),
        pytest.param(
            [outside_git(1), outside_git(0, "v1"), output(revision="v2")],
            FAILED,
            id="outside git, a pass on another revision",
        ),
        pytest.param(
            [outside_git(1), outside_git(0, "v1"), output()], [], id="an output that names no revision"
        ),
        pytest.param(
            [outside_git(1), outside_git(), output(revision="v2")], [], id="a pass that names no revision"
        ),
        pytest.param(
            [made("a"), ran("a", 1), *NEXT, outside_git(), output()],
            [],
            id="a pass with no revision in the next output's round",
        ),
        pytest.param(
            [made("a"), ran("a", 1), outside_git(), *NEXT, output()],
            FAILED,
            id="a pass with no revision in an earlier round",
        ),
        pytest.param(
            [made("a"), ran("a", 1, name="lint"), ran("a"), ran("a")],
            FAILED,
            id="later passes of another check",
        ),
        pytest.param(
            [made("a"), ran("a"), ran("a", 1, name="lint"), ran("a")],
            FAILED,
            id="passes of another check on both sides",
        ),
    ],
)
def test_a_failure_is_answered_only_by_a_pass_on_an_outputs_code(history, expected):
    assert Memory(goal(), *history, said()).lacks() == expected


@pytest.mark.parametrize(
    ("exits", "expected"),
    [
        pytest.param([("a", 126)], [], id="not executable"),
        pytest.param([("a", 127), ("a", 127)], [], id="not found, twice"),
        pytest.param([("a", 127), ("b", 0)], [], id="not found, and then a pass on other code"),
        pytest.param([("a", 0), ("a", 127)], [], id="not found after a pass"),
        pytest.param([("a", 1), ("a", 0), ("a", 127)], [], id="not found after an answered failure"),
        pytest.param([("a", 127), ("a", 1)], FAILED, id="not found, and then a failure"),
        pytest.param([("a", 1), ("b", 0)], FAILED, id="a failure, and a pass on other code"),
        pytest.param([("a", 1), ("b", 0), ("a", 127)], FAILED, id="not found after an unanswered failure"),
    ],
)
def test_a_command_that_could_not_start_is_a_slip_unless_it_hides_a_failure(exits, expected):
    checks = [ran(tree, code, name="lint") for tree, code in exits]
    assert Memory(start(), made("a"), *checks, said()).lacks() == expected


@pytest.mark.parametrize(
    ("first", "checks", "is_enough"),
    [
        pytest.param(goal(), [], False, id="no policy and no check"),
        pytest.param(goal(), [ran("a")], True, id="no policy and a check of this code"),
        pytest.param(goal(), [ran("b")], False, id="no policy and a check of other code"),
        pytest.param(start(), [], False, id="a policy and no check"),
        pytest.param(start(), [ran("a")], True, id="a policy and a check of this code"),
        pytest.param(start(), [ran("a", 127)], False, id="a command that could not start"),
        pytest.param(
            start(), [ran("a", 127), ran("a")], True, id="a pass after a command that could not start"
        ),
        pytest.param(start(**CHECKED), [ran("a")], True, id="the required check"),
    ],
)
def test_an_observed_check_of_this_code_stands_in_for_a_claimed_one(first, checks, is_enough):
    memory = Memory(first, made("a", checks=[]), *checks, said())
    assert memory.lacks() == ([] if is_enough else ["loop.incomplete_evidence"])
