"""What leaves a verdict standing, unless the gate is strict."""

import pytest

from support.loops import codes, event, findings, goal, output, route

FOUND = [goal(), output(), findings(blocking=["It leaks"]), route("continue")]


def executed(command, revision=None):
    data = {"name": "tests", "command": [command], "exit_code": 0, "revision": revision}
    return event("check.executed", data)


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
