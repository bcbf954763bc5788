"""What leaves a verdict standing, unless the gate is strict."""

import pytest

from evidence_ledger import Malformed
from evidence_ledger.projections.policy.changes import EMPTY
from support.loops import codes, event, findings, goal, output, refusal, route
from support.memory import Memory
from support.policy import made, ran, said, start
from support.verdicts import warned

FOUND = [goal(), output(), findings(blocking=["It leaks"]), route("continue")]


def executed(command, revision=None, exit_code=0):
    data = {"name": "tests", "command": [command], "exit_code": exit_code, "revision": revision}
    return event("check.executed", data)


def evaluation(**more):
    return findings() | {"data": findings()["data"] | more}


CHECKED = {"checks": {"tests": ["pytest"]}}
LEAKS = {"blocking": ["Leaks"]}


@pytest.mark.parametrize(
    ("history", "code"),
    [
        ([*FOUND, output(), findings()], "loop.finding_dropped"),
        ([*FOUND, output(summary="New"), findings(residual_risk=["it  LEAKS"])], "loop.finding_dropped"),
        (
            [
                *(goal(), output(revision="a"), findings(important=["It leaks"]), route("continue")),
                *(output(summary="Reworded only", revision="a"), findings()),
            ],
            "loop.finding_dropped",
        ),
        ([goal(), output(checks=[{"name": "t", "result": "skipped"}]), findings()], "loop.check_unclear"),
        ([goal(), output(), executed("pytest"), executed("true"), findings()], "loop.check_unclear"),
        (
            [goal(), output(), executed("pytest"), executed("typo", None, 127), executed("true"), findings()],
            "loop.check_unclear",
        ),
        ([goal(), output(), evaluation(verdict="needs-attention")], "loop.objection_unread"),
        ([goal(), output(), evaluation(criticalIssues=["It loses data"])], "loop.objection_unread"),
        (
            [goal(), output(), findings(residual_risk=[{"summary": "It leaks", "severity": "Blocking"}])],
            "loop.objection_unread",
        ),
        ([goal(), executed("pytest", "a"), output(revision="b"), findings()], "loop.check_stale"),
        ([goal(), output(actor=None), findings()], "loop.unattributed"),
        ([goal(), output(), findings(actor={"model": "gpt-5"})], "loop.unattributed"),
        (
            [
                goal(),
                output(actor={"id": "a", "model": "claude-opus-5"}),
                findings(actor={"id": "b", "model": "us.anthropic.claude-sonnet-4-5-20250929-v1:0"}),
            ],
            "loop.same_family",
        ),
    ],
)
def test_a_warning_fails_only_a_strict_gate(ledger, history, code):
    ledger.append_many([*history, route("complete")])

    lenient, strict = ledger.gate("r"), ledger.gate("r", strict=True)

    assert (lenient.passed, codes(lenient.warnings)) == (True, [code])
    assert (strict.passed, codes(strict.reasons)) == (False, [code])


@pytest.mark.parametrize("before", [[], [executed("pytest")]])
def test_a_mistyped_command_is_no_change_of_command(ledger, before):
    checks = [*before, executed("pytets", exit_code=127), executed("pytest")]
    ledger.append_many([goal(), output(), *checks, findings(), route("complete")])
    assert ledger.gate("r", strict=True).passed


def test_an_approving_evaluation_may_have_keys_of_its_own(ledger):
    approving = evaluation(verdict="approve", approved=True, issues=[], notes=["Tidy"], status={"a": 1})
    ledger.append_many([goal(), output(), approving, route("complete")])
    assert ledger.gate("r", strict=True).passed


@pytest.mark.parametrize("key", ["missing-evidence", "missingEvidence", "blocking_findings"])
def test_a_list_of_findings_beside_findings_is_malformed_in_any_spelling(ledger, key):
    ledger.append_many([goal(), output()])
    with pytest.raises(Malformed, match="move it inside"):
        ledger.append(evaluation(**{key: ["No race test"]}))


@pytest.mark.parametrize("more", [{"exitCode": 1}, {"returncode": -9}, {"passed": False}])
def test_a_pass_that_its_own_check_contradicts_is_a_failure(ledger, more):
    ledger.append_many([goal(), output(), findings(checks=[{"name": "pytest", "result": "pass", **more}])])
    assert refusal(ledger, route("complete")) == ["loop.failed_check"]


def test_a_finding_that_was_fixed_is_not_dropped(ledger):
    ledger.append_many([*FOUND, output(summary="Closed the leak"), findings(), route("complete")])
    assert ledger.status("r").loop.warnings == ()


def test_a_dropped_finding_is_not_forgotten_a_round_later(ledger):
    ledger.append_many([*FOUND, output(), findings(), route("continue")])
    ledger.append_many([output(summary="More"), findings(), route("complete")])
    assert codes(ledger.status("r").loop.warnings) == ["loop.finding_dropped"]


def test_blocking_a_round_does_not_hide_a_dropped_finding(ledger):
    ledger.append_many([*FOUND, output(), route("blocked"), output(), findings(), route("complete")])
    assert codes(ledger.status("r").loop.warnings) == ["loop.finding_dropped"]


@pytest.mark.parametrize("trees", ["aaa", "abc"])
def test_three_rounds_with_one_tree_or_one_finding_are_a_stall(ledger, trees):
    ledger.append(start())
    for number, tree in enumerate(trees):
        assert warned(ledger) == []
        found = ["Leaks"] if trees == "abc" and not number else []
        ledger.append_many([made(tree), said(blocking=found), route("continue")])

    assert warned(ledger) == ["loop.stalled"]


@pytest.mark.parametrize(
    ("then", "is_dropped"),
    [
        pytest.param(
            [route("continue"), made("a", summary="Other words")], True, id="the same code in other words"
        ),
        pytest.param([route("continue"), made("b")], False, id="other code"),
        pytest.param([said(), route("continue"), made("a")], True, id="a clean second review hides nothing"),
        pytest.param(
            [route("continue"), made("a"), route("blocked"), made("a")],
            True,
            id="a blocked round hides nothing",
        ),
        pytest.param(
            [route("continue"), made("b"), route("blocked"), made("b")],
            False,
            id="other code across a blocked round",
        ),
        pytest.param(
            [route("continue"), made("b"), said(), route("continue"), made("b")],
            False,
            id="other code that was reviewed clean before",
        ),
    ],
)
def test_a_finding_that_vanishes_from_unchanged_code_is_a_warning(then, is_dropped):
    memory = Memory(goal(), made("a"), said(important=["Slow"]), *then, said())
    assert memory.warns() == memory.add(route("complete")).warns() == ["loop.finding_dropped"] * is_dropped


@pytest.mark.parametrize(
    ("before", "after"),
    [
        pytest.param("v1", None, id="only the first has one"),
        pytest.param(None, "v1", id="only the second has one"),
        pytest.param(None, None, id="neither has one"),
    ],
)
def test_where_a_revision_is_missing_only_the_same_words_are_the_same_output(before, after):
    memory = Memory(goal(), output(revision=before), said(**LEAKS), route("continue"))
    memory.add(output(revision=after), said())
    assert memory.warns() == (["loop.finding_dropped"] if before == after else [])


def test_a_stall_is_counted_in_rounds_and_not_in_evaluations():
    memory = Memory(start(review={"protected": ["x"]}), made("a", edits={"x": "a"}), said(), said(), said())
    assert memory.add(made("b", edits={"x": "a"}), said()).warns() == []
    assert memory.add(made("c", edits={"x": "a"}), said()).warns() == ["loop.stalled"]


def test_a_warning_is_given_once():
    assert Memory(goal(), output(actor=None), findings(actor=None)).warns() == ["loop.unattributed"]


def test_a_round_is_compared_with_the_one_before_it_alone():
    memory = Memory(goal(), made("a"), said(**LEAKS), route("continue"), made("b"), said(important=["Slow"]))
    assert memory.add(route("continue"), made("b"), said(important=["Slow"])).warns() == []


def test_an_artifact_that_is_not_there_is_a_warning_under_a_policy():
    sent = made("a")
    sent["data"]["git_change"]["missing"] = ["gone.py"]
    assert Memory(start(), sent).warns() == ["loop.artifact_missing"]


def test_a_dropped_finding_is_a_warning_only_where_no_policy_makes_it_stand():
    rounds = [made("a"), said(**LEAKS), route("continue"), made("a"), said()]
    assert (Memory(start(), *rounds).warns(), Memory(goal(), *rounds).warns()) == (
        [],
        ["loop.finding_dropped"],
    )


def test_an_output_that_changes_nothing_is_a_warning_under_a_policy():
    sent = made("a", edits={})
    sent["data"]["git_change"]["id"] = EMPTY
    assert Memory(start(), sent).warns() == ["loop.nothing_changed"]


@pytest.mark.parametrize(
    ("first", "is_noted"),
    [
        pytest.param(goal(), True, id="no policy"),
        pytest.param(start(), False, id="a policy"),
    ],
)
def test_without_a_policy_what_one_would_refuse_or_warn_of_is_a_note(first, is_noted):
    memory = Memory(goal("s"), made("a", "s"), said("s", **LEAKS), first, made("a"), ran("a", 1), ran("a"))
    assert codes(memory.loop().notes) == ["loop.check_flaky", "loop.tree_contested"] * is_noted


def test_only_a_runs_own_standing_findings_stall_it():
    memory = Memory(start("s"), made("a", "s"), said("s", **LEAKS), start(), made("b"), said(**LEAKS))
    assert memory.add(made("c"), said(resolved=["F1"]), made("d"), said()).warns() == []


def test_a_policy_keeps_the_other_warnings_but_for_a_stray_command_under_its_checks_name():
    kin = [made("a", actor={"id": "gen", "model": "gpt-5"}), said(actor={"id": "eval", "model": "gpt-5"})]
    assert Memory(start(**CHECKED), *kin, ran("a", command=["true"]), ran("a")).warns() == [
        "loop.same_family"
    ]
