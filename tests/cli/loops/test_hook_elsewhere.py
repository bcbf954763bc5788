"""Work that a turn leaves on another branch or in another worktree. The hooks' input is synthetic."""

import subprocess

import pytest

from support import agents
from support.agents import Agent

repository, user, guarded, agent = agents.repository, agents.user, agents.guarded, agents.agent
slow = pytest.mark.slow
BREAK = "echo broken >app.py"
SIDE = f"git checkout -qb side; {BREAK}; git commit -qam Side; git checkout -q main"
NO_REFLOG = "git config core.logAllRefUpdates false; rm -r .git/logs"
OLD = "export GIT_COMMITTER_DATE=2001-01-01T00:00:00Z GIT_AUTHOR_DATE=2001-01-01T00:00:00Z"
REMOTE = "git clone -q --bare . ~/origin; git remote add -f origin ~/origin; git clone -q ~/origin ~/theirs"
THEIRS = "(cd ~/theirs; echo x >new.py; git add .; git commit -qm Theirs; git push -q origin HEAD:{})"


def sh(agent, script):
    subprocess.run(["sh", "-ec", script], cwd=agent.root, check=True, capture_output=True)


@pytest.mark.parametrize(
    ("before", "turn", "said"),
    [
        ("", SIDE, "the branch side"),
        ("", f"git worktree add ~/new; cd ~/new; {BREAK}", "the worktree"),
        ("", f"{BREAK}; git stash", "stash@{0}"),
        *(
            pytest.param(*case, marks=slow)
            for case in [
                (NO_REFLOG, f"{OLD}; {SIDE}", "the branch side"),
                ("", "echo broken >new.py; git stash -u", "stash@{0}"),
                ("git branch side", SIDE.replace("-qb", "-q"), "the branch side"),
                (REMOTE, f"{SIDE}; git push -q origin side; git fetch -q", "the branch side"),
                (
                    "",
                    f"git worktree add --detach ~/new; cd ~/new; {BREAK}; git commit -qam X",
                    "the worktree",
                ),
                (
                    "",
                    f"git worktree add ~/new; (cd ~/new; {BREAK}; git commit -qam X); rm -r ~/new",
                    "branch new",
                ),
                ("git worktree add ~/old", f"cd ~/old; {BREAK}", "has changed during this turn"),
                ("", f"{OLD}; {BREAK}; git commit -qam X", "loop check"),
                (NO_REFLOG, f"{BREAK}; git commit -qam X", "loop check"),
                (
                    f"{REMOTE}; {NO_REFLOG}",
                    f"{BREAK}; git commit -qam X; git push -q origin main",
                    "loop check",
                ),
                (SIDE, "git merge -q side", "loop check"),
                (REMOTE, f"{SIDE}; git push -q origin side; git branch -D side", "the branch origin/side"),
                (
                    REMOTE,
                    f"{BREAK}; git commit -qam X; git push -q origin main; git reset -q --hard HEAD~",
                    "the branch origin/main",
                ),
            ]
        ),
    ],
)
def test_wherever_the_work_is_left_the_agent_is_sent_back(agent, before, turn, said):
    sh(agent, before)
    agent.prompt()
    sh(agent, turn)
    assert said in agent.stop()


@slow
@pytest.mark.parametrize(
    ("before", "turn"),
    [
        (SIDE, "git branch copy side; git worktree add ~/new side; git branch empty"),
        (SIDE, "git checkout -q side"),
        (f"{BREAK}; git stash; echo also >app.py; git stash", "git stash drop"),
        (f"{BREAK}; echo x >new.py", "git stash -u; git stash apply"),
        ("", "mkdir docs; echo x >docs/a.md; git stash -u"),
        (f"git worktree add ~/old; cd ~/old; {BREAK}", ""),
        ("git worktree add ~/old", "rm -r ~/old"),
        ("git worktree add ~/old; echo junk >~/old/.git", ""),
        ("", f"{SIDE}; git branch -D side"),
        ("", SIDE.replace(BREAK, "mkdir docs; echo x >docs/a.md; git add .")),
        (
            f"{REMOTE}; {THEIRS.format('pr')}",
            "git fetch -q origin; git branch pr origin/pr; git fetch -q origin main",
        ),
        (
            f"{REMOTE}; {THEIRS.format('refs/pull/1')}",
            "git fetch -q origin refs/pull/1:pr; git fetch -q origin",
        ),
        (f"{REMOTE}; {THEIRS.format('main')}; {NO_REFLOG}", "git pull -q origin main"),
    ],
)
def test_what_the_turn_did_not_make_or_has_undone_is_let_go(agent, before, turn):
    sh(agent, before)
    agent.prompt()
    sh(agent, turn)
    assert (agent.hook("Stop"), agent.log) == ({}, [])


@slow
def test_another_sessions_worktree_and_branches_are_its_own(shell, agent, user):
    agent.prompt()
    sh(agent, "git worktree add ~/other")
    other = Agent(shell, user / "other", "s2")
    other.prompt()
    sh(other, f"{BREAK}; git commit -qam One; git checkout -qb second main; echo also >app.py")
    sh(other, "git stash; git stash apply")
    assert agent.hook("Stop") == {}
    agent.prompt()
    sh(other, "git commit -qam Two")
    assert other.stop()
    sh(agent, "git worktree remove ~/other")
    assert agent.hook("Stop") == {}


@slow
def test_a_subagents_own_worktree_holds_the_agent_until_its_work_is_proven_here(shell, agent):
    agent.prompt()
    sh(agent, "git worktree add .claude/worktrees/one")
    inside = Agent(shell, agent.root / ".claude/worktrees/one")
    inside.starts("w", "general-purpose")
    inside.edit()
    inside.stops("Made it 42.", "w", "general-purpose")
    assert "worktrees/one holds work of this turn" in agent.stop()
    agent.edit()
    agent.edit("more\n", "more.py")
    agent.prove()
    assert agent.hook("Stop") == {}
    agent.runs("gate --worktree")


@slow
def test_a_branch_that_was_proven_may_be_left(agent):
    agent.prompt()
    sh(agent, "git checkout -qb side")
    agent.edit()
    agent.prove()
    sh(agent, "git commit -qam Fix; git checkout -q main")
    assert agent.hook("Stop") == {}


@slow
def test_stashed_work_holds_the_agent_once_unless_it_was_proven(agent):
    agent.prompt()
    agent.edit()
    agent.edit("more\n", "more.py")
    agent.prove()
    sh(agent, "git stash -u")
    assert agent.hook("Stop") == {}
    agent.prompt()
    sh(agent, f"{BREAK}; git stash")
    assert agent.stop()
    assert "stash@{0}" in agent.hook("Stop")["systemMessage"]


@slow
def test_a_pushed_draft_that_was_amended_and_proven_holds_nobody(agent):
    sh(agent, REMOTE)
    agent.prompt()
    sh(agent, f"git checkout -qb side; {BREAK}; git commit -qam Draft; git push -q origin side")
    agent.edit()
    sh(agent, "git commit -qa --amend -m Fix")
    agent.prove()
    assert agent.hook("Stop") == {}


@slow
@pytest.mark.parametrize("ending", ["released", "blocked", "complete"])
def test_the_user_is_told_where_the_work_was_left(agent, ending):
    agent.prompt()
    sh(agent, SIDE)
    if ending == "complete":
        agent.edit()
        agent.prove()
    assert all(agent.stop() for _ in range(1 if ending == "blocked" else 3))
    if ending == "blocked":
        agent.runs("loop route blocked --note 'It is an experiment'")
    assert "the branch side" in agent.hook("Stop")["systemMessage"]
    assert agent.types[-1] == ("hook.released" if ending == "released" else "route.selected")
    agent.runs("gate --worktree", code=0 if ending == "complete" else 1)
