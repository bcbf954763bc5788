"""No review is lost, and each counts only for the code of its brief. The hooks' input is synthetic."""

import fcntl
import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from evidence_ledger import Ledger
from evidence_ledger.observers.home import shared_ledger
from evidence_ledger.observers.loop import inbox
from support import agents
from support.agents import POLICY, review
from support.service import serving
from support.shell import BIN

repository, user, guarded, agent = agents.repository, agents.user, agents.guarded, agents.agent
slow = pytest.mark.slow
COMPLETE = "loop route complete --acceptance Done"
NO_VERDICT = {"findings": {}, "checks": [{"name": "read", "result": "pass"}]}


@pytest.fixture
def edited(agent, monkeypatch):
    monkeypatch.setattr("evidence_ledger.cli.loops.hook._WAIT_SECONDS", 0.05)
    agent.prompt()
    agent.edit()
    agent.runs("loop check")
    return agent


@contextmanager
def locked(agent):
    with open(f"{shared_ledger(agent.root)}-lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def ending(reply, name="e1", **more):
    return {"agent_id": name, "agent_type": "evidence-evaluator", "last_assistant_message": reply, **more}


def in_the_library(agent):
    with Ledger.open(shared_ledger(agent.root)) as ledger:
        return str(ledger.gate().reasons)


@slow
@pytest.mark.parametrize(
    "verdict",
    [
        pytest.param(lambda agent: agent.runs("gate --strict", code=1).out, id="gate"),
        pytest.param(lambda agent: agent.runs("status").out, id="status"),
        pytest.param(lambda agent: agent.runs(COMPLETE, code=1).err, id="complete"),
        pytest.param(lambda agent: agent.stop(), id="stop"),
        pytest.param(lambda agent: agent.runs("report -o -").out, id="report"),
        pytest.param(in_the_library, id="library"),
    ],
)
def test_a_blocker_that_met_a_locked_ledger_comes_before_the_next_verdict(edited, verdict):
    edited.starts()
    edited.prove()
    with locked(edited):
        assert "waits in" in edited.hook("SubagentStop", **ending(review("SQL injection")))["systemMessage"]
    assert "SQL injection" in verdict(edited)
    assert (edited.types.count("evaluator.observed"), list(inbox.folder().iterdir())) == (2, [])


@slow
def test_no_verdict_is_given_while_a_reply_cannot_be_recorded(edited):
    edited.starts()
    edited.prove()
    edited.shell.env["EVIDENCE_LEDGER_WAIT"] = "0"
    with locked(edited):
        edited.stops(review("SQL injection"))
        assert "an evaluator's reply waits" in edited.runs("gate", code=4).err


@slow
def test_evaluators_that_end_together_are_each_recorded_once(edited):
    for name in "abc":
        edited.starts(name)

    def end(name):
        sent = {
            "hook_event_name": "SubagentStop",
            "session_id": "s1",
            **ending(review(f"Fault {name}"), name),
        }
        return edited.shell.spawn("hook", "event", stdin=sent)

    with ThreadPoolExecutor() as together:
        list(together.map(end, "abc"))
    found = edited.runs("loop findings --json").json
    assert sorted(each["summary"] for each in found) == ["Fault a", "Fault b", "Fault c"]
    assert "append.refused" not in edited.types


@slow
def test_an_evaluator_whose_start_met_a_locked_ledger_is_briefed_when_it_stops(edited):
    with locked(edited):
        assert edited.starts() is None
        edited.stops(review("It leaks"))
    assert edited.starts() is None
    again = edited.stops(review())
    assert ("+answer = 42" in again, "It leaks" in again) == (True, True)


@slow
def test_a_reply_that_was_kept_under_another_token_approves_nothing(shell, agent, user):
    with serving(user / "team.db") as service:
        shell.env = {"EVIDENCE_LEDGER": service.url, "EVIDENCE_LEDGER_TOKEN": service.token("hook", "append")}
        agent.prompt()
        agent.edit()
        agent.runs("loop check")
        agent.starts()
        token, shell.env["EVIDENCE_LEDGER_TOKEN"] = shell.env["EVIDENCE_LEDGER_TOKEN"], "evl_synthetic"
        agent.stops(review())
        shell.env["EVIDENCE_LEDGER_TOKEN"] = token
        assert "loop.evaluation_stale" in agent.runs(COMPLETE, code=1).err


@slow
def test_the_reply_of_the_policys_reviewer_outlasts_a_locked_ledger(agent, guarded, user):
    script = f"touch {user}/began; until [ -e {user}/go ]; do sleep 0.05; done; echo '{review('It leaks')}'"
    guarded.write(
        "evidence.toml", POLICY.replace("[gate]", f"command = {json.dumps(['sh', '-c', script])}\n[gate]")
    )
    guarded.commit()
    agent.prompt()
    agent.edit()
    env = agent.shell.environment() | {"EVIDENCE_LEDGER_WAIT": "0.1"}

    def started():
        (user / "began").unlink(missing_ok=True)
        process = subprocess.Popen(
            [BIN / "evidence-ledger", "loop", "review"], cwd=agent.root, env=env, stderr=-1
        )
        while not (user / "began").exists():
            assert process.poll() is None
            time.sleep(0.05)
        return process

    with started() as killed:
        killed.kill()
    with started() as patient, locked(agent):
        (user / "go").touch()
        assert b"The reply is kept" in patient.communicate()[1]
    loop = agent.runs("status --json").json["loop"]
    assert loop["findings"]["blocking"] == ["It leaks"]
    assert "loop.review_unfinished" in [note["code"] for note in loop["notes"]]


@slow
def test_an_evaluator_that_never_ends_is_on_record_and_refuses_no_honest_run(edited):
    edited.starts("lost")
    edited.evaluate()
    edited.runs(COMPLETE)
    (note,) = edited.runs("gate --strict --json").json["notes"]
    lost = next(entry for entry in edited.log if entry.type == "evaluator.started")
    assert (note["code"], f"entry {lost.seq} " in note["message"]) == ("loop.review_unfinished", True)


@slow
def test_each_evaluator_that_is_lost_takes_one_that_answers(edited):
    edited.starts("lost")
    edited.starts("slow")
    edited.evaluate()
    assert "get 1 more" in edited.runs(COMPLETE, code=1).err
    assert "Next, start the subagent" in edited.stop()
    edited.starts("lost too")
    edited.stops(review(), "slow")
    edited.runs(COMPLETE)


@slow
def test_recording_the_same_code_again_makes_up_for_no_lost_review(edited):
    edited.starts("lost")
    edited.starts("lost too")
    edited.runs("loop route blocked --note Stuck")
    edited.runs("loop generator --summary Again --artifact app.py")
    edited.evaluate()
    assert "get 1 more" in edited.runs(COMPLETE, code=1).err
    edited.evaluate()
    edited.runs(COMPLETE)


@slow
def test_a_fault_is_fixed_before_lost_reviews_are_made_up_for(edited):
    edited.starts("lost")
    edited.starts("lost too")
    edited.starts("strict")
    edited.stops(review("It overflows"), "strict")
    assert "Next, fix" in edited.stop()


@slow
@pytest.mark.parametrize("has_start", [True, False], ids=["claude", "codex"])
def test_a_continued_evaluator_counts_once_it_has_been_handed_the_new_code(edited, has_start):
    edited.evaluate(review("It leaks"), "e1")
    edited.edit("answer = 42  # sealed\n")
    edited.runs("loop check")
    if has_start:
        assert edited.starts() is None
    approval = review(resolved=["F1"])
    for _ in range(2):  # the tool does not say that it has sent the evaluator back
        assert "+answer = 42  # sealed" in edited.stops(approval)
        assert "It leaks" in edited.runs(COMPLETE, code=1).err
    assert edited.hook("SubagentStop", **ending(approval, stop_hook_active=True)) == {}
    edited.runs(COMPLETE)


@slow
def test_a_missing_verdict_is_asked_for_once_and_the_first_reply_stays(edited):
    edited.starts()
    first = json.dumps({**NO_VERDICT, "findings": {"blocking": ["It leaks"]}})
    assert '"verdict"' in edited.stops(first)
    assert edited.stops(json.dumps(NO_VERDICT)) is None
    assert edited.types.count("evaluator.observed") == 1
    assert "It leaks" in edited.runs(COMPLETE, code=1).err


@slow
def test_a_rejection_stands_though_the_evaluator_never_answers_again(edited):
    edited.starts()
    assert edited.stops("I reject this change: it must not be merged.")
    edited.evaluate()
    assert "must not be merged" in edited.runs(COMPLETE, code=1).err


@slow
def test_a_reply_that_no_event_can_hold_keeps_its_findings_and_holds_up_no_verdict(edited):
    edited.starts()
    edited.stops(review("It leaks"), model="m" * 10_000)
    said = edited.runs("gate", code=1).out
    assert ("It leaks" in said, "cannot be recorded whole" in said) == (True, True)


@slow
def test_a_report_that_is_handed_back_through_a_tool_is_the_reply(edited, user):
    call = {"type": "tool_use", "name": "SubagentHandback", "input": {"message": review("It leaks")}}
    lines = [
        {"type": "user", "message": {"content": "Look"}},
        {"type": "assistant", "message": {"content": [call]}},
    ]
    (user / "agent.jsonl").write_text("\n".join(map(json.dumps, lines)))
    edited.starts()
    assert (
        edited.hook("SubagentStop", **ending("Sent.", agent_transcript_path=str(user / "agent.jsonl"))) == {}
    )
    assert "It leaks" in edited.stop()


@pytest.mark.parametrize(
    ("given", "is_denied"),
    [
        ({"task_name": "review"}, True),
        ({"task_name": "review", "fork_turns": "none"}, False),
        ({"task_name": "review", "agent_type": "worker"}, False),
        ({"fork_context": True}, True),
        ({}, False),
    ],
)
def test_codex_may_not_hand_its_conversation_to_the_evaluator(agent, given, is_denied):
    answer = agent.hook("PreToolUse", turn_id="t", tool_input={"agent_type": "evidence-evaluator", **given})
    assert answer.get("hookSpecificOutput", {}).get("permissionDecision") == ("deny" if is_denied else None)


@slow
def test_erasing_a_text_from_a_reply_that_waits_loses_no_finding(edited, user):
    edited.starts()
    with locked(edited):
        edited.stops(review("The password is swordfish", "SQL injection"))
    edited.runs("redact --text swordfish --reason leak")
    assert not any(b"swordfish" in path.read_bytes() for path in user.rglob("*") if path.is_file())
    edited.evaluate()
    assert "SQL injection" in edited.runs(COMPLETE, code=1).err


@slow
def test_a_reply_that_waits_for_another_ledger_is_named_and_kept(edited, user):
    edited.starts()
    with locked(edited):
        edited.stops(review("The password is swordfish"))
    edited.runs(f"--ledger {user}/other.db loop start Other")
    done = edited.runs(f"--ledger {user}/other.db redact --text swordfish --reason leak", code=1)
    assert "waits for its ledger" in done.out + done.err
    assert "swordfish" in edited.runs("status").out
