"""Which run of a command counts, for which code, on synthetic events."""

import pytest

from support.loops import codes, event, goal, output, route
from support.memory import Memory, change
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
        ([ran("a", 1), ran("a"), made("a")], []),
        ([ran("a", 1), ran("b"), made("a")], FAILED),
        ([ran("a", 1), ran("b"), ran("b"), made("a")], FAILED),
        ([ran("a", 1), ran("a"), made("a"), ran("b")], []),
        ([ran("a"), ran("a", 1), made("a"), ran("b")], FAILED),
        ([made("a"), ran("a", 1), ran("a"), ran("b")], []),
        ([made("a"), *NEXT, made("b"), ran("b", 1), ran("a")], FAILED),
        ([made("a"), ran("a", 1), ran("b"), *NEXT, made("b"), *NEXT, made("c")], []),
        ([outside_git(1), outside_git(), output()], []),
        ([outside_git(1), outside_git(), made("a")], FAILED),
        ([outside_git(1), outside_git(0, "v1"), output(revision="v2")], FAILED),
        ([outside_git(1), outside_git(0, "v1"), output()], []),
        ([outside_git(1), outside_git(), output(revision="v2")], []),
        ([made("a"), ran("a", 1), *NEXT, outside_git(), output()], []),
        ([made("a"), ran("a", 1), outside_git(), *NEXT, output()], FAILED),
        ([made("a"), ran("a", 1, name="lint"), ran("a"), ran("a")], FAILED),
        ([made("a"), ran("a"), ran("a", 1, name="lint"), ran("a")], FAILED),
    ],
)
def test_a_failure_is_answered_only_by_a_pass_on_an_outputs_code(history, expected):
    assert Memory(goal(), *history, said()).lacks() == expected


@pytest.mark.parametrize(
    ("exits", "expected"),
    [
        ([("a", 126)], []),
        ([("a", 127), ("a", 127)], []),
        ([("a", 127), ("b", 0)], []),
        ([("a", 0), ("a", 127)], []),
        ([("a", 1), ("a", 0), ("a", 127)], []),
        ([("a", 127), ("a", 1)], FAILED),
        ([("a", 1), ("b", 0)], FAILED),
        ([("a", 1), ("b", 0), ("a", 127)], FAILED),
    ],
)
def test_a_command_that_could_not_start_is_a_slip_unless_it_hides_a_failure(exits, expected):
    checks = [ran(tree, code, name="lint") for tree, code in exits]
    assert Memory(start(), made("a"), *checks, said()).lacks() == expected


@pytest.mark.parametrize(
    ("first", "checks", "is_enough"),
    [
        (goal(), [], False),
        (goal(), [ran("a")], True),
        (goal(), [ran("b")], False),
        (start(), [], False),
        (start(), [ran("a")], True),
        (start(), [ran("a", 127)], False),
        (start(), [ran("a", 127), ran("a")], True),
        (start(**CHECKED), [ran("a")], True),
    ],
)
def test_an_observed_check_of_this_code_stands_in_for_a_claimed_one(first, checks, is_enough):
    memory = Memory(first, made("a", checks=[]), *checks, said())
    assert memory.lacks() == ([] if is_enough else ["loop.incomplete_evidence"])


@pytest.mark.parametrize(
    ("checks", "is_changed"),
    [
        ([ran("a"), ran("a")], False),
        ([ran("a", 127, command=["pytset"]), ran("a")], False),
        ([ran("a"), ran("a", 127, command=["pytset"]), ran("a")], False),
        ([ran("a", folder="sub"), ran("a")], True),
        ([ran("a", command=["true"]), ran("a"), ran("a")], True),
    ],
)
def test_a_check_that_became_another_command_is_doubted_for_good(checks, is_changed):
    assert Memory(goal(), made("a"), *checks).warns() == (["loop.check_unclear"] if is_changed else [])


@pytest.mark.parametrize(
    ("history", "seen", "expected"),
    [
        ([ran("a", git_ignored=["conftest.py"])], None, MISSING),
        ([ran("a", git_ignored=["conftest.py"])], {"tests": 0}, []),
        ([ran("a")], {"tests": 1}, FAILED),
        ([ran("a", 1)], {"tests": 0}, []),
        ([ran("a", command=["true"])], None, MISSING),
        ([ran("a", folder="sub")], None, MISSING),
    ],
)
def test_a_gates_own_check_outranks_the_runs_and_its_own_policy_names_the_command(history, seen, expected):
    memory = Memory(start(), made("a"), *history, said())
    verdict = memory.gate(given={"policy": CHECKED, "change": change("a"), "checks": seen})
    assert codes(verdict.reasons) == ["loop.not_complete", *expected]


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        ([output()], MISSING),
        ([output(), outside_git()], []),
        ([output(revision="v1"), outside_git(0, "v1")], []),
        ([output(revision="v1"), outside_git(0, "v2")], MISSING),
        ([output(), outside_git(), *NEXT, output(summary="More")], MISSING),
    ],
)
def test_outside_git_a_required_check_is_of_the_last_round(history, expected):
    assert Memory(goal(), *history, said()).lacks(policy=CHECKED) == expected


@pytest.mark.parametrize(
    ("theirs", "seen", "expected"),
    [
        ([ran("a", 1, "s")], None, [*MISSING, "loop.tree_contested"]),
        ([ran("a", 1, "s")], {"tests": 0}, []),
        ([ran("a", 1, "s"), ran("a", 0, "s")], None, MISSING),
        ([ran("a", 1, "s", command=["false"])], None, MISSING),
        ([ran("a", 1, "s", folder="sub")], None, MISSING),
        ([ran("a", 1, "s", command=["false"]), ran("a", 130, "s")], None, MISSING),
    ],
)
def test_only_the_required_command_failing_elsewhere_contests_a_tree(theirs, seen, expected):
    memory = Memory(start("s"), *theirs, start(**CHECKED), made("a"), said())
    assert codes(memory.gate(given={"checks": seen}).reasons) == ["loop.not_complete", *expected]


@pytest.mark.parametrize(
    ("history", "counts"),
    [
        ([ran("a", 1), ran("a"), ran("a")], "2 passed, 1 failed"),
        ([ran("a", 1, "s"), ran("a", 1, "s"), ran("a")], "1 passed, 2 failed"),
        ([ran("a", 1), ran("a", 1)], None),
        ([ran("a", 127), ran("a")], None),
        ([ran("a", 0, "s"), ran("a", 1)], None),
        ([ran("a", 1, "s"), ran("a", folder="sub")], None),
        ([ran("a", 1, command=["false"]), ran("a")], None),
    ],
)
def test_flaky_means_that_one_command_failed_and_passed_on_one_tree(history, counts):
    warnings = Memory(start("s"), start(), made("a"), *history).loop().warnings
    flaky = [each.message for each in warnings if each.code == "loop.check_flaky"]
    assert [counts in message for message in flaky] == ([True] if counts else [])


def test_without_a_tree_a_failure_and_a_pass_may_be_of_different_code():
    assert Memory(start(), output(), outside_git(1), outside_git()).warns() == []


@pytest.mark.parametrize(("exit_code", "expected"), [(0, ["loop.check_unclear"]), (1, [])])
def test_only_a_pass_is_doubted_for_its_output(exit_code, expected):
    memory = Memory(start(), made("a"), ran("a", exit_code, output_doubt="1 failed"))
    assert codes(memory.loop().warnings) == expected
