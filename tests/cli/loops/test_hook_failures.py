"""A hook that is slow, killed, or called by a tool that we do not know. Its input is synthetic."""

import json
import os
import signal
import subprocess
import time

import pytest

from evidence_ledger.observers.home import checkout_at
from support import agents
from support.agents import Agent
from support.git import Repository
from support.shell import BIN

repository, user, guarded, agent = agents.repository, agents.user, agents.guarded, agents.agent
slow = pytest.mark.slow


@pytest.fixture
def installed(shell, guarded, agent):
    shell.env = {"PATH": shell.environment()["PATH"]}
    shell("init", "--agent", "claude", "--no-try")
    guarded.commit()
    agent.prompt()
    return agent


def with_slow_filter(guarded, user):
    guarded.git("config", "filter.slow.clean", f"touch {user}/filtering; sleep 3; cat")
    guarded.write(".git/info/attributes", "new.py filter=slow\n")
    guarded.write("new.py", "1")


def scratch(agent):
    return list(checkout_at(agent.root).home.glob("running/*"))


@slow
def test_a_hook_ends_at_its_own_deadline(shell, installed, guarded, user, monkeypatch):
    monkeypatch.setattr("evidence_ledger.observers.hooks.firings.DEADLINE_SECONDS", 1)
    with_slow_filter(guarded, user)
    assert "took more than 1 seconds" in installed.hook("Stop")["systemMessage"]
    assert (scratch(installed), "and failed: it took" in shell("doctor", code=1).out) == ([], True)


@slow
@pytest.mark.parametrize(
    ("ending", "said"), [(signal.SIGTERM, "told to end"), (signal.SIGKILL, "was killed")]
)
def test_a_hook_that_is_killed_leaves_a_trace_and_no_scratch(shell, installed, guarded, user, ending, said):
    with_slow_filter(guarded, user)
    (user / "tmp").mkdir()
    options = {"env": shell.environment() | {"TMPDIR": str(user / "tmp")}, "cwd": guarded.root}
    with subprocess.Popen([BIN / "evidence-ledger", "hook", "event"], stdin=-1, stdout=-1, **options) as hook:
        hook.stdin.write(json.dumps({"hook_event_name": "Stop", "session_id": "s1"}).encode())
        hook.stdin.close()
        while not (user / "filtering").exists():
            assert hook.poll() is None
            time.sleep(0.02)
        hook.send_signal(ending)
        hook.wait()
    assert said in shell("doctor", code=1).out
    assert (scratch(installed), list((user / "tmp").iterdir())) == ([], [])
    (guarded.root / "new.py").unlink()
    installed.stop()
    assert said in shell("doctor").out


@pytest.mark.parametrize(
    "sent",
    [
        {"hook_event_name": "stop", "conversation_id": "c", "workspace_roots": ["."]},
        pytest.param({"hook_event_name": "Stop", "conversation_id": "c"}, marks=slow),
        pytest.param({"prompt": "Fix it"}, marks=slow),
    ],
)
def test_input_from_an_unknown_tool_is_reported(shell, installed, sent):
    assert "is not as Claude Code" in shell("hook", "event", stdin=sent).json["systemMessage"]
    assert "went unguarded" in shell("doctor", code=None).out


def test_a_file_that_cannot_be_read_does_not_turn_the_guard_off(agent):
    agent.prompt()
    (agent.root / "app.py").unlink()
    os.mkfifo(agent.root / "app.py")
    assert agent.stop()


@slow
def test_copilots_subagent_is_no_main_agent_and_its_second_call_is_an_echo(shell, agent, guarded):
    shell("init", "--agent", "claude", "--agent", "copilot", "--no-try")
    guarded.commit()

    def call(**sent):
        return shell("hook", "event", stdin={"timestamp": 1, **sent}).json

    call(sessionId="main", prompt="Fix it")
    assert call(sessionId="main", agentName="task", agent_id="sub", parent_agent_id="main") == {}
    call(sessionId="sub", agentId="sub", parentAgentId="main", prompt="Edit it")
    agent.edit()
    assert call(sessionId="sub", agentId="sub", parentAgentId="main", stopReason="end_turn") == {}
    assert call(sessionId="main", stopReason="end_turn")["decision"] == "block"
    assert call(session_id="main", hook_event_name="Stop") == {}
    assert agent.types == ["goal.created", "generator.output", "hook.blocked"]


@slow
def test_a_hook_in_a_partial_clone_fetches_nothing_and_says_what_it_lacks(shell, guarded, user):
    guarded.write("far/away.py", "1")
    guarded.git("config", "uploadpack.allowFilter", "true")
    guarded.commit()
    guarded.git("checkout", "-qb", "feature")
    guarded.write("far/away.py", "2")
    guarded.commit()
    guarded.git("checkout", "-q", "main")
    guarded.git("clone", "-q", "--filter=blob:none", "--sparse", f"file://{guarded.root}", user / "clone")
    clone, agent = Repository(user / "clone"), Agent(shell, user / "clone")
    clone.git("config", "remote.origin.uploadpack", f"touch {user}/fetched; git-upload-pack")
    agent.prompt()
    agent.edit()
    assert "loop check" in agent.stop()
    assert not (user / "fetched").exists()

    clone.git("checkout", "-q", "feature")
    (user / "fetched").unlink(missing_ok=True)
    command = agent.stop().split("`")[1]
    assert not (user / "fetched").exists()
    clone.git(*command.split()[1:])
    assert "loop check" in agent.stop()
