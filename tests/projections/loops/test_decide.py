"""What a loop refuses, and what it must not."""

import pytest

from evidence_ledger import Malformed
from support.loops import codes, complete_loop, event, findings, goal, output, refusal, route


def executed(exit_code, revision=None, name="tests", command=("pytest",)):
    data = {"name": name, "command": command, "exit_code": exit_code, "revision": revision}
    return event("check.executed", data)


def test_an_honest_loop_completes(ledger):
    ledger.append_many([goal(), output(), findings(blocking=["It crashes"]), route("continue")])
    ledger.append_many([output(summary="No crash"), findings(residual_risk=["Slow"]), route("complete")])

    loop = ledger.status("r").loop

    assert (loop.status, loop.rounds, loop.awaiting) == ("complete", 2, None)
    assert (loop.reasons, loop.warnings) == ((), ())
    assert loop.findings.residual_risk == ("Slow",)


@pytest.mark.parametrize(
    ("history", "attempt"),
    [
        ([], output()),
        ([goal()], goal(objective="Another")),
        ([goal()], findings()),
        ([goal()], route("continue")),
        ([goal()], route("complete")),
        ([goal(), output()], output(summary="Again")),
        ([goal(), output()], route("continue")),
        ([goal(), output()], route("complete")),
        ([goal(), output(), findings()], output(summary="Again")),
        ([goal(), output(), findings(), route("continue")], findings()),
        ([goal(), output(), findings(), route("continue")], route("complete")),
        ([goal(), output(), findings(), route("blocked")], route("complete")),
    ],
)
def test_a_round_is_an_output_then_evaluations_then_a_route(ledger, history, attempt):
    ledger.append_many(history)
    assert refusal(ledger, attempt) == ["loop.out_of_order"]


@pytest.mark.parametrize("steps", range(1, 4))
def test_blocked_can_come_at_any_point_and_a_new_round_can_follow(ledger, steps):
    ledger.append_many([*complete_loop()[:steps], route("blocked")])
    assert ledger.status("r").loop.status == "blocked"

    ledger.append_many(complete_loop()[1:])

    assert ledger.status("r").loop.status == "complete"


@pytest.mark.parametrize("attempt", [goal(), output(), findings(), route("blocked"), executed(0)])
def test_nothing_follows_complete(ledger, attempt):
    ledger.append_many(complete_loop())
    assert refusal(ledger, attempt) == ["loop.closed"]


def test_a_second_evaluation_cannot_take_findings_away(ledger):
    ledger.append_many([goal(), output(), findings(blocking=["Leaks"]), findings(actor="lenient")])
    assert refusal(ledger, route("complete")) == ["loop.unresolved_findings"]


@pytest.mark.parametrize(
    ("last_round", "code"),
    [
        ([output(), findings(blocking=["x"]), route("complete")], "loop.unresolved_findings"),
        ([output(), findings(important=[{"summary": "x"}]), route("complete")], "loop.unresolved_findings"),
        ([output(), findings(missing_evidence=["x"]), route("complete")], "loop.missing_evidence"),
        ([output(summary=" \n"), findings(), route("complete")], "loop.incomplete_evidence"),
        ([output(artifacts=[]), findings(), route("complete")], "loop.incomplete_evidence"),
        ([output(artifacts=[" ", {}]), findings(), route("complete")], "loop.incomplete_evidence"),
        ([output(checks=[]), findings(), route("complete")], "loop.incomplete_evidence"),
        ([output(), findings(checks=[" "]), route("complete")], "loop.incomplete_evidence"),
        ([output(), findings(), route("complete", acceptance=[])], "loop.incomplete_evidence"),
        ([output(), findings(), route("complete", acceptance=[" ", {}])], "loop.incomplete_evidence"),
        (
            [output(checks=[{"name": "t", "result": False}]), findings(), route("complete")],
            "loop.failed_check",
        ),
        ([output(), findings(checks=["pytest: 3 failed"]), route("complete")], "loop.failed_check"),
        (
            [output(), findings(checks=[{"name": "t", "result": "pass", "exit_code": 1}]), route("complete")],
            "loop.failed_check",
        ),
        ([output(), executed(1), findings(), route("complete")], "loop.failed_check"),
        (
            [output(), findings(), route("complete", acceptance=[{"criterion": "x", "met": False}])],
            "loop.acceptance_unmet",
        ),
        (
            [output(), findings(), route("complete", acceptance=[{"criterion": "x", "result": "FAIL"}])],
            "loop.acceptance_unmet",
        ),
        (
            [output(), findings(), route("complete", independence={"subagent_tools_available": False})],
            "loop.not_adversarial",
        ),
        (
            [output(), findings(), route("complete", independence={"complete_adversarial_loop": False})],
            "loop.not_adversarial",
        ),
    ],
)
def test_complete_is_refused(ledger, last_round, code):
    ledger.append_many([goal(), *last_round[:-1]])

    assert refusal(ledger, last_round[-1]) == [code]
    loop = ledger.status("r").loop
    assert (loop.status, loop.refused_completions) == ("active", 1)


def test_a_refusal_gives_every_reason_and_status_foretells_them(ledger):
    failing = [{"name": "t", "result": "fail"}]
    ledger.append_many(
        [goal(), output(artifacts=[], checks=failing), findings(blocking=["a"], missing_evidence=["b"])]
    )
    expected = [
        "loop.unresolved_findings",
        "loop.missing_evidence",
        "loop.incomplete_evidence",
        "loop.failed_check",
    ]

    assert codes(ledger.status("r").loop.reasons) == expected
    assert refusal(ledger, route("complete")) == expected


def test_only_the_last_round_is_judged(ledger):
    failing = [{"name": "t", "result": "fail"}]
    ledger.append_many([goal(), output(summary="", checks=failing), findings(blocking=["a"])])
    ledger.append_many([route("continue"), *complete_loop()[1:]])
    assert ledger.status("r").loop.status == "complete"


def test_the_latest_execution_of_each_name_counts(ledger):
    ledger.append_many([goal(), output(), executed(1), executed(0), executed(1, name="lint"), findings()])
    assert refusal(ledger, route("complete")) == ["loop.failed_check"]

    ledger.append_many([executed(0, name="lint"), route("complete")])

    assert ledger.gate("r").passed


def test_a_pass_on_other_code_does_not_undo_a_failure(ledger):
    ledger.append_many([goal(), output(revision="a"), executed(1, "a"), executed(0, "b"), findings()])
    assert refusal(ledger, route("complete")) == ["loop.failed_check"]


def test_a_pass_outside_the_repository_does_not_undo_a_failure(ledger):
    tree = "4b82" * 10
    ledger.append_many([goal(), output(revision=tree), executed(1, tree), executed(0), findings()])
    assert refusal(ledger, route("complete")) == ["loop.failed_check"]


def test_a_pass_before_the_output_of_the_same_code_counts(ledger):
    ledger.append_many([goal(), executed(1, "a"), executed(0, "b"), output(revision="b", checks=[])])
    ledger.append_many([findings(), route("complete")])
    assert ledger.gate("r", strict=True).passed


def test_an_event_cannot_be_dated_before_the_one_that_it_answers(ledger):
    ledger.append_many([goal(at="2026-01-01T10:00:00Z"), output(at="2026-01-01T12:00:00+01:00")])

    assert refusal(ledger, findings(at="2026-01-01T10:59:59Z")) == ["time.out_of_order"]
    ledger.append(findings(at="2026-01-01T11:30:00Z"))
    ledger.append(findings(at="2026-01-01T11:00:00Z", actor="slow"))  # evaluators may work side by side
    assert refusal(ledger, route("continue", at="2026-01-01T11:15:00Z")) == ["time.out_of_order"]


def test_an_unknown_list_of_findings_is_malformed(ledger):
    ledger.append_many([goal(), output()])
    with pytest.raises(Malformed, match=r"data\.findings\.critical"):
        ledger.append(findings(critical=["Leaks"]))


def test_findings_beside_their_object_are_malformed(ledger):
    ledger.append_many([goal(), output()])
    with pytest.raises(Malformed, match="blocking stands beside findings"):
        ledger.append(event("evaluator.findings", {"findings": {}, "blocking": ["Leaks"]}))


def test_routes_are_read_in_any_letter_case(ledger):
    ledger.append_many([*complete_loop()[:3], route("COMPLETE", acceptance=["Works"])])
    assert ledger.status("r").loop.status == "complete"
