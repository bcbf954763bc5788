"""What each type of event says in a listing."""

import orjson
import pytest

from evidence_ledger.ledger import summaries
from evidence_ledger.projections import engine
from evidence_ledger.projections.protocol import Words
from support import history, loops, plans, shadow

SIGNED = {"reason": "Known", "signature": "-----BEGIN SSH SIGNATURE-----\nAA\n-----END SSH SIGNATURE-----\n"}
REVERT = {"commit": "a" * 40, "culprit": "b" * 40, "kind": "revert", "observed_at": plans.CAPTURED}
REFUSAL = {"attempt": loops.route("complete"), "reasons": [{"code": "loop.no_goal", "message": "None."}]}
STAMP = {"size": 3, "stamped_at": plans.CAPTURED, "checkpoint": "", "token": "", "authority": ""}
SAID = {
    "goal.created": (loops.goal()["data"], "Fix the login"),
    "generator.output": (loops.output()["data"], "Fixed it"),
    "evaluator.findings": (loops.findings(blocking=["It leaks"])["data"], "1 blocking"),
    "evaluator.observed": ({"findings": {}, "observed": {"unreadable": "cut"}}, "the review failed: cut"),
    "route.selected": ({"route": "blocked"}, "blocked"),
    "evaluator.started": ({"command": ["my", "reviewer"], "git_tree": "d" * 40}, "my reviewer"),
    "loop.reopened": ({"reason": "It leaks"}, "It leaks"),
    "finding.waived": ({"finding": "F1", **SIGNED}, "F1: Known"),
    "change.approved": ({"change_id": "c" * 64, "tree": "d" * 40, **SIGNED}, "change cccccccccccc: Known"),
    "check.executed": ({"name": "tests", "command": ["t"], "exit_code": 2}, "tests: exit code 2"),
    "hook.blocked": ({"reasons": ["loop.not_complete"]}, "sent the agent back: loop.not_complete"),
    "hook.waited": ({}, "let the agent wait for work in the background"),
    "hook.released": ({}, "let the agent stop unproven"),
    "roles.declared": ({"implementer": "one", "seal_authors": ["two"]}, "implementer one; sealed by two"),
    "suite.sealed": (shadow.seal(tests=["a", "b"])["data"], "the suite main, with 2 tests"),
    "ambiguity.assessed": (shadow.ambiguity()["data"], "2 criteria"),
    "tests.executed": ({"sealed": [{"name": "a", "status": "failed"}]}, "sealed tests: 1 failed"),
    "hardening.started": ({}, "a hardening cycle"),
    "seal.broken": ({"note": "It was read"}, "It was read"),
    "spec.truncated": ({"note": "It was cut"}, "It was cut"),
    "report.imported": ({"report": shadow.shadow_report()}, "a Shadow Report made elsewhere"),
    "plan.frozen": (plans.frozen()["data"], "p1 (N3)"),
    "plan.recorded": (
        {"policy": "router", "subject": "t1", "choice": "small", "baseline": "large"},
        "router chooses small for t1, against large",
    ),
    "outcome.observed": (plans.observed(arm="pair")["data"], "pair: succeeded"),
    "outcome.amended": (plans.amended(escaped_defect=True)["data"], "escaped defect"),
    "verification.reported": (plans.reported()["data"], "task/one: passed"),
    "cohort.registered": ({"name": "trial"}, "trial"),
    "outcome.recorded": ({"outcome": "Failed", "escaped_defect": False}, "failed, no escaped defect"),
    "defect.traced": (
        REVERT | {"reverted_by": ["c" * 40]},
        "aaaaaaaaaaaa reverts bbbbbbbbbbbb, and was reverted by cccccccccccc",
    ),
    "append.refused": (REFUSAL, "route.selected complete: loop.no_goal"),
    "checkpoint.anchored": (STAMP, f"entries up to 3 existed by {plans.CAPTURED}"),
    "attachments.erased": (
        {"attachments": [{"seq": 2, "digest": "0" * 64}], "reason": "Old"},
        "1 attachment: Old",
    ),
    "x.NAME": ({"tool": "grep", "hits": [1, 2]}, "tool: grep, hits: [1,2]"),
    "token.created": ({"name": "ci", "scopes": ["read", "append"], "runs": []}, "ci: read and append"),
    "token.revoked": ({"name": "bot", "scopes": ["agent"], "runs": ["a/*"]}, "bot: agent, in the runs a/*"),
    "data.redacted": (
        {"seq": 2, "pointers": ["/a"], "reason": "A key", "data_hash": "0" * 64},
        "entry 2: A key",
    ),
}


@pytest.mark.parametrize("event_type", engine.TYPES)
def test_each_declared_type_has_a_true_summary(event_type):
    data, said = SAID[event_type]
    engine.read(event_type, orjson.dumps(data), engine.RULES)  # the example is one that could be sent

    assert engine.words(event_type).summary(data) == said
    assert all(isinstance(name, str) for name, _ in engine.words(event_type).particulars(data))


def test_a_fault_in_the_words_is_never_blamed_on_a_sound_ledger(ledger, monkeypatch):
    ledger.append(loops.goal())
    monkeypatch.setattr(engine, "words", lambda _: Words(lambda data: data["absent"]))

    with pytest.raises(KeyError, match="absent"):
        summaries.summary_of(next(ledger.log()))


def test_changed_data_is_said_to_be_unreadable(ledger, tmp_path):
    ledger.append(plans.frozen())
    history.tamper(tmp_path / "evidence.db", "UPDATE events SET data = '{}'")

    assert summaries.summary_of(next(ledger.log())) == ("(its data cannot be read; run `verify`)", [])


def test_a_key_that_an_earlier_program_used_for_something_else_is_passed_over(ledger, monkeypatch):
    monkeypatch.setattr(engine, "RULES", 1)
    ledger.append_many([loops.goal(), loops.output(usage="heavy")])
    words = Words(lambda data: str(data["usage"]["cost_usd"]) if "usage" in data else "unmeasured")
    monkeypatch.setattr(engine, "words", lambda _: words)

    assert summaries.summary_of(list(ledger.log())[-1]) == ("unmeasured", [])
