"""When a pass of a command is doubted: it is flaky, changed, or says otherwise. The events are synthetic."""

import pytest

from support.loops import codes, event, goal, output, route
from support.memory import Memory
from support.policy import made, ran, said, start
from support.verdicts import lacks, warned


def outside_git(exit_code=0, revision=None):
    return event(
        "check.executed",
        {"name": "tests", "command": ["pytest"], "exit_code": exit_code, "revision": revision},
    )


CHECKED = {"checks": {"tests": ["pytest"]}}


@pytest.mark.parametrize(
    ("checks", "is_changed"),
    [
        pytest.param([ran("a"), ran("a")], False, id="the same command twice"),
        pytest.param([ran("a", 127, command=["pytset"]), ran("a")], False, id="a typo before the command"),
        pytest.param(
            [ran("a"), ran("a", 127, command=["pytset"]), ran("a")], False, id="a typo between two runs"
        ),
        pytest.param([ran("a", folder="sub"), ran("a")], True, id="another folder"),
        pytest.param(
            [ran("a", command=["true"]), ran("a"), ran("a")],
            True,
            id="another command, however often the new one runs",
        ),
    ],
)
def test_a_check_that_became_another_command_is_doubted_for_good(checks, is_changed):
    assert Memory(goal(), made("a"), *checks).warns() == (["loop.check_unclear"] if is_changed else [])


@pytest.mark.parametrize(
    ("history", "counts"),
    [
        pytest.param([ran("a", 1), ran("a"), ran("a")], "2 passed, 1 failed", id="a failure and two passes"),
        pytest.param(
            [ran("a", 1, "s"), ran("a", 1, "s"), ran("a")],
            "1 passed, 2 failed",
            id="two failures in another run and a pass here",
        ),
        pytest.param([ran("a", 1), ran("a", 1)], None, id="failures alone"),
        pytest.param([ran("a", 127), ran("a")], None, id="a command that could not start is no failure"),
        pytest.param([ran("a", 0, "s"), ran("a", 1)], None, id="another run's pass does not count"),
        pytest.param([ran("a", 1, "s"), ran("a", folder="sub")], None, id="a pass in another folder"),
        pytest.param([ran("a", 1, command=["false"]), ran("a")], None, id="a failure of another command"),
    ],
)
def test_flaky_means_that_one_command_failed_and_passed_on_one_tree(history, counts):
    warnings = Memory(start("s"), start(), made("a"), *history).loop().warnings
    flaky = [each.message for each in warnings if each.code == "loop.check_flaky"]
    assert [counts in message for message in flaky] == ([True] if counts else [])


def test_without_a_tree_a_failure_and_a_pass_may_be_of_different_code():
    assert Memory(start(), output(), outside_git(1), outside_git()).warns() == []


@pytest.mark.parametrize(
    ("exit_code", "expected"),
    [
        pytest.param(0, ["loop.check_unclear"], id="a pass"),
        pytest.param(1, [], id="a failure"),
    ],
)
def test_only_a_pass_is_doubted_for_its_output(exit_code, expected):
    memory = Memory(start(), made("a"), ran("a", exit_code, output_doubt="1 failed"))
    assert codes(memory.loop().warnings) == expected


def test_a_check_that_failed_and_passed_on_one_tree_is_flaky_in_any_run(ledger):
    ledger.append_many([start(**CHECKED), made("a"), ran("a", 1, id="1"), ran("a", 1, id="2")])
    ledger.append_many([start("s", **CHECKED), made("a", "s"), said("s")])
    assert lacks(ledger, "s") == ["loop.check_missing", "loop.tree_contested"]

    ledger.append(ran("a", 0, "s"))

    assert lacks(ledger, "s") == []
    assert "tests: 1 passed, 2 failed" in ledger.status("s").loop.warnings[0].message


def test_a_check_that_was_interrupted_is_not_flaky(ledger):
    ledger.append_many([start(**CHECKED), made("a"), ran("a", 130), ran("a")])
    assert warned(ledger) == []


@pytest.mark.parametrize(("first", "is_warning"), [(start(**CHECKED), True), (goal(), False)])
def test_new_doubts_are_warnings_only_under_a_policy(ledger, first, is_warning):
    ledger.append_many(
        [first, made("a"), ran("a", 1), ran("a", output_doubt="no tests ran"), said(resolved=["F1"])]
    )
    ledger.append(route("complete"))

    verdict = ledger.gate(strict=True)

    assert codes(verdict.reasons if is_warning else verdict.notes) == [
        "loop.check_flaky",
        "loop.check_unclear",
    ]
    assert verdict.passed is not is_warning


def test_a_flag_cannot_allow_what_the_policy_denies(ledger):
    ledger.append_many(
        [start(**CHECKED, gate={"deny": ["loop.check_flaky"]}), made("a"), ran("a", 1), ran("a")]
    )
    ledger.append_many([said(), route("complete")])

    assert codes(ledger.gate(allow=["loop.check_flaky"]).reasons) == ["loop.check_flaky"]
