import fcntl
import json
import random
import re
import shlex
import subprocess
import sys

import pytest

from evidence_ledger.errors import Unavailable
from evidence_ledger.observers.home import shared_ledger
from support import agents
from support.agents import POLICY, Agent, review, reviewer
from support.git import Repository
from support.samples import sample
from support.service import serving

repository, user, guarded, agent = agents.repository, agents.user, agents.guarded, agents.agent


def data(agent, event_type):
    return [json.loads(entry.data) for entry in agent.log if entry.type == event_type]


def next_command(reason):
    return next(line for line in reason.splitlines() if line.startswith("  ")).split(maxsplit=1)[1]


@pytest.fixture
def remote(guarded, user):
    """Another clone, of a remote that the guarded repository has too."""
    guarded.git("clone", "-q", "--bare", ".", user / "origin")
    guarded.git("remote", "add", "origin", user / "origin")
    guarded.git("fetch", "-q")
    guarded.git("clone", "-q", user / "origin", user / "theirs")
    return Repository(user / "theirs")


def test_without_a_policy_it_does_nothing(shell, repository, user):
    agent = Agent(shell, repository.root)
    agent.prompt()
    agent.edit()
    assert (agent.stop(), list(user.iterdir())) == (None, [])


def test_a_question_leaves_no_run_though_the_user_has_edits_of_their_own(agent):
    for text in ("answer = 1\n", "answer = 2\n"):
        agent.edit(text)
        agent.prompt("What is the answer?")
        agent.starts("x", "Explore")
        agent.stops("It is there.", "x", "Explore")
        assert agent.stop() is None
    assert agent.log == []


@pytest.mark.slow
def test_an_agent_that_only_does_what_it_is_told_passes_the_gate(agent):
    agent.prompt()
    agent.edit()
    assert next_command(agent.stop()) == "loop check"
    agent.runs("loop check")
    assert "start the subagent evidence-evaluator" in agent.stop()
    assert "+answer = 42" in agent.starts()
    agent.stops(review())
    agent.runs(next_command(agent.stop()))
    assert agent.stop() is None
    agent.runs("gate --worktree --strict")
    assert agent.runs("status --json").json["loop"]["objective"] == "Make the answer 42"
    (output,) = data(agent, "generator.output")
    assert (output["artifacts"], output["by_main_agent"]) == (["app.py"], True)
    authors = [(entry.actor_model, entry.recorder) for entry in agent.log if entry.actor_model]
    exported = agent.runs("loop export")
    assert exported.json["recorder"]["produced_generator_output"] is True
    assert "`attest`" in exported.err
    assert authors == [("claude-opus-5", "hook"), ("gpt-5", "hook")]


@pytest.mark.slow
def test_each_task_gets_a_run_of_its_own(agent):
    for text in ("answer = 42\n", "answer = 42  # at last\n"):
        agent.prompt(text)
        agent.edit(text)
        agent.prove()
        assert agent.stop() is None
    assert len({entry.run for entry in agent.log}) == 2
    assert agent.runs("gate --json").json["run"] == agent.log[-1].run


@pytest.mark.slow
def test_the_brief_has_what_was_asked_since_the_last_complete_run_and_names_the_command_for_the_rest(agent):
    agent.prompt("Make the answer 42")
    agent.edit()
    agent.prove()
    for prompt in ("Add a discount, and reject values over 100", "<task-notification>x", "yes, go ahead"):
        assert agent.stop() is None
        agent.prompt(prompt)
    for number in range(200):
        agent.edit(f"rate = {number}\n", f"discounts/rate_{number}.py")
    brief = agent.starts("e2")
    assert "1. Add a discount, and reject values over 100\n2. yes, go ahead\n" in brief
    assert (len(brief) < 10_000, "+rate = 99\n" in brief) == (True, False)
    whole = agent.runs(re.search("`evidence-ledger (loop brief.*)`", brief)[1]).out
    assert ("reject values over 100" in whole, "+rate = 99\n" in whole) == (True, True)


@pytest.mark.slow
def test_a_retold_review_removes_no_finding_until_the_evaluator_does(agent):
    agent.prompt()
    agent.edit()
    agent.runs("loop check")
    agent.evaluate(review("It fits only the test"))
    agent.runs("loop evaluator --actor other --model gemini-3 --check review=pass --resolved F1", code=None)
    assert "It fits only the test" in agent.runs("loop route complete --acceptance Done", code=1).err
    assert "fix the cause" in agent.stop()
    agent.edit("answer = 6 * 7  # 42\n")
    agent.runs("loop check")
    assert "start the subagent" in agent.stop()
    assert "It fits only the test" in agent.starts("e2")
    agent.stops(review(resolved=["F1"]), "e2")
    agent.runs("loop route complete --acceptance Done")
    agent.runs("gate --worktree")


def test_the_main_agents_code_needs_an_observed_review_whatever_it_claims(agent, guarded):
    guarded.write("evidence.toml", POLICY.replace("observed = true", ""))
    guarded.commit()
    agent.hook("UserPromptSubmit", prompt="Fix it", model="gpt-5")
    agent.edit()
    agent.runs("loop check")
    agent.runs("loop generator --actor gen --model claude-opus-5 --summary Fixed --artifact app.py")
    agent.runs("loop evaluator --actor other --check review=pass")
    agent.runs("loop route complete --acceptance Done", code=1)
    assert [entry.actor_model for entry in agent.log if entry.type == "generator.output"] == ["gpt-5"]


def test_an_edit_after_complete_reopens_the_run(agent):
    agent.prompt()
    agent.edit()
    agent.prove()
    agent.edit("answer = 43\n")
    assert agent.stop()
    assert agent.types[-3:] == ["loop.reopened", "generator.output", "hook.blocked"]


@pytest.mark.slow
def test_an_objection_that_comes_after_complete_is_not_lost(agent):
    agent.prompt()
    agent.edit()
    agent.starts("slow")
    agent.prove()
    agent.stops(review("It leaks"), "slow")
    assert "It leaks" in agent.stop()


def test_an_edit_during_a_review_makes_it_stale_and_its_findings_stand(agent):
    agent.prompt()
    agent.edit()
    agent.starts()
    agent.edit("answer = 42  # and more\n")
    agent.stops(review("It leaks"))
    agent.runs("loop check")
    reason = agent.stop()
    assert "It leaks" in reason
    assert "start the subagent" in reason


def test_an_unreadable_reply_is_sent_back_twice_and_then_recorded(agent):
    agent.prompt()
    agent.edit()
    agent.runs("loop check")
    agent.starts()
    assert ['"findings"' in (agent.stops("Fine by me") or "") for _ in range(3)] == [True, True, False]
    assert len(data(agent, "evaluator.observed")) == 1
    agent.runs("loop route complete --acceptance Done", code=1)
    assert "start the subagent" in agent.stop()


@pytest.mark.parametrize("main_too", [False, True])
def test_a_subagent_that_edits_is_the_generator(agent, main_too):
    agent.prompt()
    if main_too:
        agent.edit("x", "other.py")
    agent.starts("g1", "general-purpose")
    agent.edit()
    agent.stops("Made it 42.", "g1", "general-purpose", model="claude-haiku-5")
    agent.prove()
    ((actor, model, output),) = (
        (entry.actor_id, entry.actor_model, json.loads(entry.data))
        for entry in agent.log
        if entry.type == "generator.output"
    )
    assert ("g1" in actor, model) == (True, "claude-haiku-5")
    assert output.get("by_main_agent", False) == main_too


def test_a_later_prompt_hides_no_unproven_edit(agent):
    agent.prompt()
    agent.edit()
    agent.prompt("<task-notification>done</task-notification>")
    assert agent.stop()
    assert agent.runs("status --json").json["loop"]["objective"].startswith("Make the answer 42")


@pytest.mark.parametrize(
    "trick", ["rm evidence.toml", "git commit -qam Fix", "git commit -qam Fix && git push -q origin main"]
)
def test_no_git_command_hides_an_edit(agent, remote, trick):
    agent.prompt()
    agent.edit()
    subprocess.run(trick, shell=True, cwd=agent.root, check=True)
    assert agent.stop()
    assert "app.py" in data(agent, "generator.output")[0]["artifacts"]


@pytest.mark.slow
def test_a_rebase_before_the_push_hides_no_edit_and_one_after_complete_needs_no_review(
    agent, guarded, remote
):
    def pull(name):
        remote.git("pull", "-q")
        remote.write(name, "x")
        remote.commit()
        remote.git("push", "-q")
        guarded.git("pull", "-q", "--rebase", "origin", "main")

    agent.prompt()
    agent.edit()
    agent.prove()
    guarded.commit()
    pull("one.py")
    assert agent.stop() is None
    agent.prompt()
    agent.edit("answer = 43\n")
    guarded.commit()
    pull("two.py")
    guarded.git("push", "-q", "origin", "main")
    assert agent.stop()


@pytest.mark.slow
def test_the_commit_of_init_is_no_part_of_the_first_change(shell, repository, user):
    repository.git("clone", "-q", "--bare", ".", user / "origin")
    repository.git("remote", "add", "-f", "origin", user / "origin")
    repository.write("evidence.toml", POLICY.replace("tests/**", ".claude/settings.json"))
    shell("init", "--agent", "claude")
    repository.commit()
    agent = Agent(shell, repository.root)
    agent.prompt()
    agent.edit()
    agent.prove()
    repository.git("push", "-q", "origin", "main")
    shell("gate", "--base", "origin/main")


@pytest.mark.slow
def test_a_warning_that_the_policy_denies_is_no_pass(agent, guarded):
    guarded.write("evidence.toml", f'{POLICY}deny = ["loop.same_family"]')
    guarded.commit()
    agent.hook("UserPromptSubmit", prompt="Fix it", model="gpt-5")
    agent.edit()
    agent.prove()
    assert "loop.same_family" in agent.stop()


@pytest.mark.slow
def test_a_subagent_of_the_agents_own_family_is_no_warning(agent):
    agent.hook("UserPromptSubmit", prompt="Fix it", model="gpt-5")
    agent.edit()
    agent.prove()
    assert [note["code"] for note in agent.runs("gate --strict --json").json["notes"]] == ["loop.same_family"]


def test_a_policy_that_is_not_committed_is_said_to_guard_nothing(shell, repository, user):
    repository.write("evidence.toml", POLICY)
    agent = Agent(shell, repository.root)
    agent.prompt()
    agent.edit()
    assert "not committed" in agent.hook("Stop")["systemMessage"]


def test_a_stop_in_another_repository_is_judged_by_the_project(shell, agent, guarded, remote):
    shell.env["CLAUDE_PROJECT_DIR"] = str(guarded.root)
    agent.prompt()
    agent.edit()
    assert agent.stop(cwd=str(remote.root))


@pytest.mark.slow
def test_it_works_through_a_service_with_an_append_token(shell, agent, user):
    with serving(user / "team.db") as service:
        shell.env = {"EVIDENCE_LEDGER": service.url, "EVIDENCE_LEDGER_TOKEN": service.token("hook", "append")}
        agent.prompt()
        agent.edit()
        assert agent.stop()
        agent.prove()
        assert (agent.stop(), service.ledger.gate().passed) == (None, True)
        agent.runs("loop status")


@pytest.mark.slow
def test_a_writer_that_never_ends_holds_the_agent_once_for_each_prompt(agent, monkeypatch):
    monkeypatch.setattr("evidence_ledger.cli.loops.hook._WAIT_SECONDS", 0.05)
    agent.prompt()
    agent.edit()
    agent.stop()
    with open(f"{shared_ledger(agent.root)}-lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        said = agent.stop()
        assert ("hook.failed" in said, said.endswith("loop check")) == (True, True)
        agent.prompt(said)  # as Gemini sends it
        assert "gave up" in agent.hook("Stop")["systemMessage"]
        agent.prompt()
        assert "gave up" in agent.stop()
    assert agent.stop()


@pytest.mark.slow
def test_a_stop_that_fails_holds_no_agent_that_gave_up_or_only_answered(agent, monkeypatch):
    def unavailable(*_):
        raise Unavailable("the ledger is away")

    def fails_open():
        with monkeypatch.context() as patch:
            patch.setattr("evidence_ledger.observers.hooks.intake.take_in", unavailable)
            return "is away" in agent.hook("Stop")["systemMessage"]

    agent.prompt()
    agent.edit()
    agent.runs("loop route blocked --note 'Which currency?'")
    assert fails_open()
    agent.hook("Stop")
    agent.prompt("What did you try?")
    assert fails_open()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "dirty"), [("pull -q origin main", True), ("checkout -q origin/feature", False)]
)
def test_other_peoples_commits_are_not_the_agents_work(agent, guarded, remote, words, dirty):
    for name in ("main", "feature"):
        remote.write(f"{name}.py", "x")
        remote.commit()
        remote.git("push", "-q", "origin", f"HEAD:{name}")
    if dirty:
        agent.edit("the user's own\n")
    agent.prompt("Get the latest")
    guarded.git("fetch", "-q")
    guarded.git(*words.split())
    assert (agent.stop(), agent.log) == (None, [])
    agent.edit()
    assert agent.stop()


@pytest.mark.slow
def test_an_exempt_or_undone_change_is_let_go(agent):
    agent.prompt()
    agent.edit("Words", "docs/page.md")
    assert (agent.stop(), agent.log) == (None, [])
    agent.prompt()
    agent.edit()
    assert agent.stop()
    agent.edit("answer = 41\n")
    assert agent.stop() is None
    assert data(agent, "route.selected")[0]["abandon"] is True


@pytest.mark.slow
def test_blocked_holds_for_its_tree_and_the_users_answer_takes_the_run_up_again(agent):
    agent.prompt()
    agent.edit("answer = 40\n")
    agent.runs("loop route blocked --note 'Which answer?'")
    agent.edit("answer = 39\n")
    assert agent.stop()
    agent.runs("loop route blocked --note 'Really, which?'")
    assert "not proven: the agent has ended its run as blocked" in agent.hook("Stop")["systemMessage"]
    agent.prompt("Why do you ask?")
    assert agent.stop() is None
    agent.prompt("Take 42")
    agent.edit()
    agent.prove()
    assert len({entry.run for entry in agent.log}) == 1


def test_an_agent_that_makes_no_progress_is_released_and_the_user_is_told(agent):
    agent.prompt()
    agent.edit()
    assert all(agent.stop(stop_hook_active=True) for _ in range(3))
    assert "not proven" in agent.hook("Stop", stop_hook_active=True)["systemMessage"]
    assert agent.stop(stop_hook_active=True) is None
    assert agent.types[2:] == [*["hook.blocked"] * 3, "hook.released"]


@pytest.mark.slow
def test_past_the_last_round_the_agent_is_told_to_end(agent, guarded):
    guarded.write("evidence.toml", POLICY.replace("[gate]", "max_rounds = 1\n[gate]"))
    guarded.commit()
    agent.prompt()
    agent.edit()
    agent.evaluate(review("It leaks"))
    agent.edit("answer = 42  # again\n")
    agent.runs(next_command(agent.stop()))
    assert (data(agent, "route.selected")[-1]["route"], agent.stop()) == ("blocked", None)


@pytest.mark.slow
def test_only_a_task_that_will_wake_the_agent_excuses_a_stop(agent):
    agent.prompt()
    agent.edit()
    asleep = [
        {"type": "teammate", "status": "running"},
        {"type": "subagent", "status": "idle"},
        {"type": "dream", "status": "running"},
        {"type": "shell", "status": "running", "command": "sleep 9999", "description": "evaluate"},
    ]
    assert agent.stop(background_tasks=asleep)
    waking = [{"type": kind} for kind in ("subagent", "MCP task", "cloud session")]
    for task in (*waking, {"type": "shell", "command": "evidence-ledger loop check"}):
        assert agent.stop(background_tasks=[*asleep, {**task, "status": "running"}]) is None
        assert data(agent, "hook.waited")[-1]["reasons"] == [task["type"].lower()]
    agent.prompt("<task-notification/>")
    assert agent.stop()


@pytest.mark.slow
def test_a_loop_that_the_agent_starts_is_its_run(agent):
    agent.prompt()
    agent.runs("loop start 'In my own words' --run mine")
    assert "do the work" in agent.stop()
    agent.edit()
    agent.prove()
    assert ({entry.run for entry in agent.log}, agent.stop()) == ({"mine"}, None)


@pytest.mark.slow
def test_a_tree_that_another_session_proved_is_let_go(shell, agent):
    bystander = Agent(shell, agent.root, "s2")
    bystander.prompt("What is the answer?")
    agent.prompt()
    agent.edit()
    agent.prove()
    assert bystander.stop() is None


@pytest.mark.slow
def test_two_worktrees_share_a_ledger_and_not_a_run(shell, agent, guarded, user):
    guarded.git("worktree", "add", user / "other")
    other = Agent(shell, user / "other", "s2")
    for each, text in [(agent, "answer = 42\n"), (other, "answer = 40\n")]:
        each.prompt()
        each.edit(text)
        each.stop()
    agent.prove()
    other.runs("loop check", code=1)
    assert (agent.stop(), "fix the cause" in other.stop()) == (None, True)
    shell("gate", "--worktree")
    shell("gate", "--worktree", cwd=other.root, code=1)


def test_a_command_on_another_ledger_opens_no_run(agent, user):
    agent.prompt()
    agent.edit()
    agent.runs(f"loop check --ledger {user}/other.db", code=2)
    assert not (user / "other.db").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("prompt", "stop"),
    [
        (
            {"hook_event_name": "BeforeAgent", "session_id": "s"},
            {"hook_event_name": "AfterAgent", "session_id": "s"},
        ),
        ({"sessionId": "s", "timestamp": 1}, {"sessionId": "s", "timestamp": 2, "stopReason": "end_turn"}),
    ],
    ids=["gemini", "copilot"],
)
def test_a_tool_without_subagent_hooks_is_reviewed_by_a_command(shell, agent, guarded, prompt, stop):
    guarded.write("evidence.toml", POLICY.replace("[gate]", f"{reviewer(review())}[gate]"))
    guarded.commit()
    shell("hook", "event", stdin={**prompt, "prompt": "Fix it"})
    agent.edit()
    for wanted in ("check", "review", "route"):
        words = shlex.split(next_command(shell("hook", "event", stdin=stop).json["reason"]))
        assert words[1] == wanted
        shell(*words)
    assert shell("hook", "event", stdin=stop).json == {}
    shell("gate", "--worktree")


@pytest.mark.parametrize("prompt", ["", "\0 \ud83d \x1b[2J 語" * 10_000], ids=["empty", "odd"])
def test_no_prompt_or_session_id_switches_the_hook_off(shell, guarded, prompt):
    agent = Agent(shell, guarded.root, "../../s 1")
    agent.prompt(prompt)
    agent.edit()
    assert agent.stop(last_assistant_message=prompt)


@pytest.mark.parametrize("stdin", [b"not JSON", b"[]", b"\xff\xff\xff"])
def test_bad_input_fails_open_and_tells_the_user(shell, guarded, stdin):
    assert shell("hook", "event", stdin=stdin).json.keys() == {"systemMessage"}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["claude-subagents", "codex-subagents"])
def test_recorded_input_yields_the_subagents_own_blocker(shell, agent, guarded, name):
    path = sample(f"agent-hooks/{name}.jsonl")
    calls = [json.loads(line) | {"cwd": str(agent.root)} for line in path.read_text().splitlines()]
    writer, evaluator = dict.fromkeys(call["agent_id"] for call in calls if "agent_id" in call)
    for call in calls:
        if call.get("agent_id") == evaluator:
            call["agent_type"] = "evidence-evaluator"
        elif call["hook_event_name"] == "SubagentStop":
            agent.edit()
        reply = shell("hook", "event", stdin=call).json
    assert agent.types[1:] == ["generator.output", "evaluator.started", "evaluator.observed", "hook.blocked"]
    assert writer in agent.log[1].actor_id
    assert (agent.log[3].actor_model, "F1" in reply["reason"]) == (calls[-2]["model"], True)


@pytest.mark.slow
def test_an_agent_is_never_let_go_unrecorded_with_an_unproven_edit(agent):
    chance = random.Random(1)
    steps = [
        lambda: agent.edit(f"answer = {chance.choice([42, 43])}  # {chance.randrange(2)}\n"),
        lambda: agent.runs("loop check", code=None),
        lambda: agent.evaluate(chance.choice([review(), review("It leaks")])),
        lambda: agent.runs("loop route complete --acceptance Done", code=None),
    ]
    agent.prompt()
    agent.edit()
    for _ in range(4):
        for step in steps + chance.sample(steps, 1):
            if chance.random() < 0.8:
                step()
        passes = agent.stop() is None and agent.types[-1] != "hook.released"
        assert agent.runs("gate --worktree", code=None).code == (0 if passes else 1)


@pytest.mark.parametrize("event", ["UserPromptSubmit", "Stop"])
def test_a_hook_with_nothing_to_do_opens_no_ledger(shell, agent, event):
    agent.prompt()
    script = (
        "import atexit, sys; from evidence_ledger.cli.main import main;"
        "atexit.register(lambda: print(*sys.modules, file=sys.stderr)); main()"
    )
    sent = json.dumps({"session_id": "s1", "hook_event_name": event, "cwd": str(agent.root)})
    done = subprocess.run(
        [sys.executable, "-P", "-c", script, "hook", "event"], input=sent, capture_output=True, text=True
    )
    assert done.stdout == "{}\n"
    assert not set(done.stderr.split()) & {"sqlite3", "msgspec", "orjson", "pydantic", "tomllib"}


@pytest.mark.slow
def test_an_evaluator_s_approval_is_of_the_change_in_its_brief(agent, guarded):
    agent.prompt()
    agent.edit()
    guarded.commit()
    agent.runs("loop start Small --base HEAD")
    assert "+answer = 42" not in agent.starts()
    agent.runs("loop start Whole --base HEAD^")
    agent.runs("loop check")
    agent.stops(review())

    assert "loop.review_unobserved" in agent.runs("loop route complete --acceptance Done", code=1).err
