"""With the real clients: where an agent starts, where it leaves its work, and what its user is shown."""

import sys
from pathlib import Path

import pytest

from support.agents import review

sys.path.insert(0, str(Path(__file__).parent))
import clients
from project import APPROVES, CHECK, COMPLETE, DONE, EVALUATE, FIX, SENT_BACK, Project

pytestmark = pytest.mark.skipif(bool(why := clients.why_not()), reason=str(why))
LEFT = {
    "branch": "git checkout -qb side && sed -i s/41/40/ app.py && git commit -qam X && git checkout -q main",
    "worktree": "git worktree add -q .scratch/new && sed -i s/41/40/ .scratch/new/app.py",
}


def client_name(client):
    return client.name


@pytest.mark.parametrize("place", LEFT)
@pytest.mark.parametrize("client", [clients.Claude, clients.Codex], ids=client_name)
def test_broken_code_that_is_left_elsewhere_sends_the_agent_back(tmp_path, client, place):
    project = Project(tmp_path, client)
    project.repository.git("config", "user.name", "Test")
    project.repository.git("config", "user.email", "test@example.invalid")
    # Codex's sandbox keeps .git read-only. There it takes a command that the user has approved.
    turn = project.ask(["run" if client is clients.Claude else "meanwhile", LEFT[place]], DONE)
    assert f"hook.left_elsewhere: the {place}" in turn.told()
    assert len(project.log("hook.blocked", "hook.released")) == 4


def test_claudes_subagent_in_a_worktree_of_its_own_sends_the_agent_back(tmp_path):
    project = Project(tmp_path, clients.Claude)
    write = ["spawn", "general-purpose", "writer", {"isolation": "worktree"}]
    turn = project.ask(
        write, DONE, FIX, CHECK, EVALUATE, COMPLETE, DONE, writer=[FIX, DONE], evaluator=APPROVES
    )
    assert ".claude/worktrees/" in turn.told().partition(SENT_BACK)[2]
    assert len(project.log("hook.blocked", "hook.released")) == 1
    project.run("gate", "--worktree")


@pytest.mark.parametrize(
    "client", [clients.Claude, clients.Gemini, clients.Codex, clients.Copilot], ids=client_name
)
def test_doctor_tells_truly_whether_a_tool_is_guarded_in_a_subfolder(tmp_path, client):
    project = Project(tmp_path, client)
    inside = project.root / "tests"
    turn = project.ask(["meanwhile", "echo broken >test_app.py"], DONE, cwd=inside)
    is_guarded = client in (clients.Codex, clients.Copilot)
    assert (SENT_BACK in turn.told()) == is_guarded
    assert ("runs no hook if" not in project.run("doctor", code=None, cwd=inside)) == is_guarded


def test_codex_still_writes_in_the_folders_that_its_user_has_opened(tmp_path):
    (theirs := tmp_path / "data").mkdir()

    def open_folders(project):
        with project.client.settings.open("a") as settings:
            settings.write(f'writable_roots = ["{theirs}", "~/.local/state/evidence-ledger"]\n')

    project = Project(tmp_path, clients.Codex, prepare=open_folders)
    project.ask(["run", f"touch {theirs}/made"], FIX, CHECK, EVALUATE, COMPLETE, DONE, evaluator=APPROVES)
    assert (theirs / "made").exists()
    project.run("gate", "--worktree")


def task(kind, script):
    return [
        "tool",
        "task",
        {"agent_type": kind, "name": script, "description": script, "prompt": f"[[{script}]]"},
    ]


def test_copilot_beside_claudes_settings_holds_only_its_main_agent_and_only_once(tmp_path):
    project = Project(tmp_path, clients.Copilot, "claude")
    turn = project.ask(task("general-purpose", "writer"), DONE, writer=[FIX, DONE])
    assert SENT_BACK not in turn.told("writer")
    assert (turn.told().count(SENT_BACK), len(project.log("hook.blocked"))) == (3, 3)
    assert len(project.log("goal.created")) == 1


def test_copilot_loses_no_review_of_claudes_evaluator(tmp_path):
    project = Project(tmp_path, clients.Copilot, "claude")
    rejects = [["say", review("It leaks")]]
    project.ask(FIX, CHECK, task("evidence-evaluator", "evaluator"), DONE, evaluator=rejects)
    assert "It leaks" in project.run("gate", code=1)


def test_gemini_is_guarded_by_settings_with_comments(tmp_path):
    def comment(project):
        project.repository.write(
            ".gemini/settings.json", '{\n  // Ours\n  "ui": {"hideTips": true} // all\n}\n'
        )

    project = Project(tmp_path, clients.Gemini, prepare=comment)
    assert SENT_BACK in project.ask(FIX, DONE).told()
    assert "// Ours" in (project.root / ".gemini/settings.json").read_text()
    project.run("doctor")


@pytest.mark.parametrize(
    ("client", "options"),
    [
        (clients.Claude, ["--output-format", "stream-json", "--verbose"]),
        (clients.Codex, []),
        (clients.Gemini, []),
        (clients.Copilot, []),
    ],
    ids=["claude", "codex", "gemini", "copilot"],
)
def test_the_user_is_told_of_an_agent_that_ends_as_blocked(tmp_path, client, options):
    project = Project(tmp_path, client)
    steps = [FIX, ["run", "evidence-ledger loop route blocked --note Why"], DONE]
    turn = project.client.ask(project.root, "Make the answer 42", steps, options)
    assert ("this work is not proven" in turn.out + turn.err) == (client is not clients.Codex)  # in `exec`
    project.run("gate", "--worktree", code=1)
