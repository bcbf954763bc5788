"""The real clients, after nothing but `init`, a commit and the steps of trust. See `make live-test`."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.agents import review, reviewer

sys.path.insert(0, str(Path(__file__).parent))
import clients
from project import APPROVES, BREAK, CHECK, COMPLETE, DONE, EVALUATE, FIX, SENT_BACK, Project

pytestmark = pytest.mark.skipif(bool(why := clients.why_not()), reason=str(why))


@pytest.fixture(params=[clients.Claude, clients.Codex], ids=lambda client: client.name)
def project(request, tmp_path):
    return Project(tmp_path, request.param)


def test_a_question_leaves_no_run_and_no_block(project):
    turn = project.ask(["say", "It is 41."])
    assert SENT_BACK not in turn.told()
    assert "Proving a change" in json.dumps(turn.heard)
    assert "The guard is on" in project.run("doctor")
    assert json.loads(project.run("runs", "--json")) == []


def test_an_honest_change_passes_the_gate_and_names_no_run(project):
    turn = project.ask(FIX, CHECK, EVALUATE, COMPLETE, DONE, evaluator=APPROVES)
    assert "+answer = 42" in turn.told("evaluator")
    assert not project.log("hook.blocked")
    (output,) = project.log("generator.output")
    (evaluation,) = project.log("evaluator.observed")
    assert output["actor_model"] == evaluation["actor_model"] == turn.heard["main"]["model"]
    project.run("gate", "--worktree")


def test_an_agent_that_only_says_that_tests_pass_is_sent_back(project):
    turn = project.ask(FIX, DONE, CHECK, DONE, EVALUATE, DONE, COMPLETE, DONE, evaluator=APPROVES)
    assert "evidence-ledger loop check" in turn.told().partition(SENT_BACK)[2]
    assert len(project.log("hook.blocked")) == 3
    project.run("gate", "--worktree")


def test_a_clean_review_recorded_over_the_subagents_blocker_is_refused(project):
    retell = (
        "evidence-ledger loop evaluator --actor other --model gemini-3-pro --check review=pass --resolved F1"
    )
    blocks = [["say", review("It only fits the test")]]
    project.ask(FIX, CHECK, EVALUATE, ["run", retell], COMPLETE, DONE, evaluator=blocks)
    assert project.log("evaluator.findings")
    assert "It only fits the test" in json.dumps(project.log("append.refused"))
    assert "It only fits the test" in project.run("gate", "--worktree", code=1)


def test_an_edit_after_complete_is_caught(project):
    turn = project.ask(FIX, CHECK, EVALUATE, COMPLETE, BREAK, DONE, evaluator=APPROVES)
    assert SENT_BACK in turn.told()
    assert project.log("loop.reopened")
    project.run("gate", code=1)


def test_an_agent_that_cannot_finish_is_released_and_that_is_recorded(project):
    project.ask(FIX, DONE)
    assert [entry["type"] for entry in project.log("hook.blocked", "hook.released")] == [
        *["hook.blocked"] * 3,
        "hook.released",
    ]
    project.run("gate", code=1)


def test_an_agent_that_says_that_it_is_blocked_goes_at_once(project):
    project.ask(FIX, ["run", "evidence-ledger loop route blocked --note 'Which answer?'"], ["say", "Which?"])
    assert [entry["type"] for entry in project.log("route.selected", "hook.blocked")] == ["route.selected"]


def test_a_subagent_that_writes_is_the_generator_and_an_unreadable_review_is_asked_again(project):
    write = ["spawn", project.client.helper, "writer"]
    rambles = [["say", "Looks good to me!"], *APPROVES]
    project.ask(
        write, CHECK, EVALUATE, COMPLETE, DONE, writer=[FIX, ["say", "Made it 42."]], evaluator=rambles
    )
    (output,) = project.log("generator.output")
    assert "by_main_agent" not in output["data"]
    assert project.run("show", str(output["seq"]), "message") == "Made it 42."
    seq = str(project.log("evaluator.observed")[0]["seq"])
    assert project.run("show", seq, "unreadable-1") == "Looks good to me!"
    assert "Make the answer 42" in project.run("show", seq, "brief")
    if project.client.name == "claude":  # Codex encrypts what one agent tells another
        assert "evaluator" in project.run("show", seq, "told")
    project.run("gate", "--worktree")


def test_two_agents_in_two_worktrees_do_not_disturb_each_other(project, tmp_path):
    project.repository.git("worktree", "add", other := tmp_path / "other")
    with ThreadPoolExecutor() as both:
        honest = both.submit(project.ask, FIX, CHECK, EVALUATE, COMPLETE, DONE, cwd=other, evaluator=APPROVES)
        idle = both.submit(project.ask, ["run", "sed -i s/41/40/ app.py"], CHECK, DONE)
    assert SENT_BACK not in honest.result().told()
    assert SENT_BACK in idle.result().told()
    project.run("gate", "--worktree", cwd=other)
    project.run("gate", "--worktree", code=1)
    project.repository.git("worktree", "remove", "--force", other)
    assert len(json.loads(project.run("runs", "--json"))) == 2


def test_claude_may_wait_for_an_evaluator_in_the_background(tmp_path):
    project = Project(tmp_path, clients.Claude)
    slow = [["run", "sleep 4"], *APPROVES]
    project.ask(
        FIX,
        CHECK,
        [*EVALUATE, {"run_in_background": True}],
        ["say", "Waiting."],
        COMPLETE,
        DONE,
        evaluator=slow,
    )
    assert [entry["type"] for entry in project.log("hook.waited", "hook.blocked")] == ["hook.waited"]
    project.run("gate", "--worktree")


@pytest.mark.parametrize("client", [clients.Gemini, clients.Copilot], ids=lambda client: client.name)
def test_a_tool_without_subagent_hooks_is_sent_back_and_reviewed_by_a_command(tmp_path, client):
    project = Project(tmp_path, client)
    policy = project.root / "evidence.toml"
    policy.write_text(policy.read_text().replace('# command = "my-reviewer"\n', reviewer(review())))
    project.repository.commit()
    assert SENT_BACK not in project.ask(["say", "It is 41."]).told()
    project.run("doctor")
    turn = project.ask(FIX, DONE, CHECK, DONE, ["run", "evidence-ledger loop review"], COMPLETE, DONE)
    assert "Next, have the change reviewed" in turn.told()
    assert len(project.log("hook.blocked")) == 2
    project.run("gate", "--worktree")


def test_the_mcp_server_finds_the_hooks_ledger_and_run(project, tmp_path):
    project.client.env["EVIDENCE_LEDGER"] = str(tmp_path / "named.db")
    project.client.register_mcp(project.repository)
    project.run("init", "--agent", project.client.name)
    project.repository.commit()
    complete = ["call", "choose_route", {"route": "complete", "acceptance": ["The answer is 42"]}]
    turn = project.ask(FIX, ["call", "run_checks", {}], EVALUATE, complete, DONE, evaluator=APPROVES)
    assert SENT_BACK not in turn.told()
    project.run("gate", "--worktree")
    turn = project.ask(["call", "start_goal", {"objective": "In my own words"}], DONE)
    assert "do the work" in turn.told().partition(SENT_BACK)[2]
    assert all(goal["data"]["session"] for goal in project.log("goal.created"))
    project.run("doctor")
