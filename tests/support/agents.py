"""A repository after `init`, and an agent's tool that calls its hooks with synthetic input."""

import json
import shlex
import sys
from itertools import count

import pytest

from evidence_ledger import Ledger
from evidence_ledger.observers.home import shared_ledger
from support.git import repository

CHECK = ["grep", "-q", "42", "app.py"]
POLICY = f"""
[checks]
tests = {json.dumps(CHECK)}
[review]
observed = true
protected = ["tests/**"]
[gate]
exempt = ["docs/**"]
"""
_NUMBERS = count(1)
repository = repository


def review(*blocking, **more):
    checks = [{"name": "read the change", "result": "pass"}]
    verdict = "reject" if blocking else "approve"
    return json.dumps(
        {"verdict": verdict, "findings": {"blocking": list(blocking)}, "checks": checks, **more}
    )


def reviewer(reply):
    """A line of a policy, for a reviewer that always says the same."""
    return f"command = {json.dumps([sys.executable, '-Sc', f'print({reply!r})'])}\n"


@pytest.fixture
def user(tmp_path_factory, monkeypatch):
    """A home folder, outside the repository."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    monkeypatch.delenv("SHELL", raising=False)
    return home


@pytest.fixture
def guarded(repository, user):
    repository.write("evidence.toml", POLICY)
    repository.commit()
    return repository


@pytest.fixture
def agent(shell, guarded):
    return Agent(shell, guarded.root)


class Agent:
    def __init__(self, shell, root, session="s1"):
        self.shell, self.root, self.session = shell, root, session

    def hook(self, event, **sent):
        given = {"session_id": self.session, "cwd": str(self.root), "hook_event_name": event, **sent}
        done = self.shell("hook", "event", stdin=given)
        assert not done.err or done.err.startswith("evidence-ledger lets the agent stop"), done.err
        return done.json

    def prompt(self, text="Make the answer 42"):
        assert self.hook("UserPromptSubmit", prompt=text) == {}

    def edit(self, text="answer = 42\n", name="app.py"):
        (self.root / name).parent.mkdir(exist_ok=True)
        (self.root / name).write_text(text)

    def stop(self, **sent):
        """What the agent is told, or None if it may stop."""
        return self.hook("Stop", **{"model": "claude-opus-5", "last_assistant_message": "Done.", **sent}).get(
            "reason"
        )

    def starts(self, agent="e1", kind="evidence-evaluator"):
        reply = self.hook("SubagentStart", agent_id=agent, agent_type=kind)
        return reply.get("hookSpecificOutput", {}).get("additionalContext")

    def stops(self, reply, agent="e1", kind="evidence-evaluator", model="gpt-5"):
        sent = {"agent_id": agent, "agent_type": kind, "model": model, "last_assistant_message": reply}
        return self.hook("SubagentStop", **sent).get("reason")

    def evaluate(self, reply=None, agent=None):
        agent = agent or f"evaluator-{next(_NUMBERS)}"
        self.starts(agent)
        assert self.stops(reply or review(), agent) is None

    def runs(self, line, code=0):
        self.shell.env["CLAUDE_CODE_SESSION_ID"] = self.session
        try:
            return self.shell(*shlex.split(line), code=code, cwd=self.root)
        finally:
            del self.shell.env["CLAUDE_CODE_SESSION_ID"]

    def prove(self, reply=None):
        self.runs("loop check")
        self.evaluate(reply)
        self.runs("loop route complete --acceptance 'It is 42'")

    @property
    def log(self):
        return entries(self.root)

    @property
    def types(self):
        return [entry.type for entry in self.log]


def entries(root):
    path = shared_ledger(root)
    if not (path and path.exists()):
        return []
    with Ledger.open(path) as ledger:
        return list(ledger.log())
