"""A further prompt on a branch: the brief, the stop hook and the gate agree, on synthetic input."""

import json
import sys

import pytest

from evidence_ledger import Ledger
from evidence_ledger.ledger.ledger import clerk_of
from evidence_ledger.observers.home import shared_ledger
from evidence_ledger.projections.loops import related
from support import agents
from support.agents import review
from support.service import serving

repository, user, guarded, agent = agents.repository, agents.user, agents.guarded, agents.agent
pytestmark = pytest.mark.slow
FILLER = "".join(f"line_{number} = 0\n" for number in range(9))
FIRST = f"answer = 42\n{FILLER}"


@pytest.fixture
def branch(agent, guarded, tmp_path_factory):
    """One prompt's work is reviewed, and not committed."""
    remote = tmp_path_factory.mktemp("origin")
    guarded.git("clone", "-q", "--bare", ".", remote)
    guarded.git("remote", "add", "-f", "origin", remote)
    guarded.git("switch", "-q", "-c", "work")
    agent.prompt()
    agent.edit(FIRST)
    agent.edit("first = 1\n", "lib.py")
    agent.prove()
    assert agent.stop() is None
    return guarded


def further(agent, text=f"{FIRST}second = 2\n"):
    """Returns the evaluator's brief, and the whole one."""
    agent.prompt("Add more")
    agent.edit(text)
    assert agent.stop()
    agent.runs("loop check")
    brief, whole = agent.starts("next"), agent.runs("loop brief --whole").out
    assert agent.stops(review(), "next") is None
    agent.runs("loop route complete --acceptance Done")
    assert agent.stop() is None
    return brief, whole


def gate(agent, base="origin/main", code=0):
    return agent.runs(f"gate --base {base} --run-checks --json", code=code).json


@pytest.mark.parametrize("is_committed", [False, True])
def test_the_evaluator_is_given_what_changed_since_and_can_ask_for_the_whole(agent, branch, is_committed):
    if is_committed:
        branch.commit()
    brief, whole = further(agent)
    added = ("+second = 2", "+answer = 42", "+first = 1")
    assert [[line in text for line in added] for text in (brief, whole)] == [[True, False, False], [True] * 3]
    assert "loop brief --whole" in brief
    assert len(gate(agent)["covers"]) == 2

    (branch.root / "lib.py").unlink()
    assert gate(agent, code=1)["left"] == ["lib.py"]


def test_a_blocker_that_was_dismissed_in_an_earlier_prompt_still_heads_the_summary(agent, branch):
    agent.prompt("Add a third")
    agent.edit("third = 3\n", "third.py")
    assert agent.stop()
    agent.runs("loop check")
    for name, reply in (("one", review("It is not three")), ("two", review(resolved=["F1"]))):
        agent.starts(name)
        agent.stops(reply, name)
    agent.runs("loop route complete --acceptance Done")
    assert agent.stop() is None
    further(agent)

    page = agent.runs("gate --base origin/main --run-checks --format markdown").out
    assert "Overruled: It is not three" in page.splitlines()[4]


def test_a_review_of_the_rest_falls_with_the_one_that_it_rests_on(agent, branch):
    first = gate(agent)["run"]
    further(agent)
    agent.shell("loop", "reopen", "--reason", "A late doubt", "--run", first)
    failed = gate(agent, code=1)
    assert failed["left"] == ["app.py", "lib.py"]
    assert "does not count here" in failed["reasons"][0]["message"]


def test_a_stack_that_hooks_reviewed_passes_against_the_lower_branch_and_after_its_squash(agent, branch):
    branch.commit()
    branch.git("switch", "-q", "-c", "upper")
    further(agent, FIRST.replace("line_3 = 0", "line_3 = 3"))
    branch.commit()
    gate(agent, "work")
    branch.git("switch", "-q", "main")
    branch.git("merge", "-q", "--squash", "work")
    branch.commit()
    branch.git("rebase", "-q", "--onto", "main", "work", "upper")
    gate(agent, "main")


def test_the_stop_hook_asks_for_no_loop_where_the_gate_would_not(agent, branch):
    agent.prompt("Document it")
    agent.edit("Words\n", "docs/guide.md")
    agent.runs("loop check")
    assert agent.stop() is None
    assert agent.runs("gate --base origin/main --json").json["left"] == ["docs/guide.md"]

    agent.prompt("Drop the library")
    (branch.root / "lib.py").unlink()
    assert agent.stop()
    assert "-first = 1" in agent.starts()


SUITE = "import unittest\n\n\nclass Case(unittest.TestCase):\n    def test_{}(self):\n        pass\n"


@pytest.fixture
def served(shell, user):
    with serving(user / "team.db") as service:
        shell.env = {"EVIDENCE_LEDGER": service.url, "EVIDENCE_LEDGER_TOKEN": service.token("hook", "append")}
        yield service


def test_what_a_review_settled_of_tests_is_not_asked_again(agent, guarded, served):
    check = json.dumps([sys.executable, "-B", "-m", "unittest", "discover", "-s", "tests"])
    policy = f'[checks.tests]\nrun = {check}\nrunner = "unittest"\n[review]\nprotected = ["tests/**"]\n'
    guarded.write("evidence.toml", policy)
    for name in ("a", "b"):
        agent.edit(SUITE.format("old"), f"tests/test_{name}.py")
    guarded.commit()
    guarded.git("remote", "add", "-f", "origin", ".")
    guarded.git("switch", "-q", "-c", "work")
    agent.prompt()
    agent.edit(SUITE.format("new"), "tests/test_a.py")
    agent.prove(review(resolved=["F1", "F2"]))
    assert agent.stop() is None

    for text in (FIRST, FIRST * 2):
        agent.prompt("Add more")
        agent.edit(text)
        agent.runs("loop check")
        assert "Findings that stand" not in agent.starts(f"of-{len(text)}")
        agent.stops(review(), f"of-{len(text)}")
        agent.runs("loop route complete --acceptance Done")
        assert agent.stop() is None
    assert served.ledger.gate(base="origin/main", repo=guarded.root, run_checks=True)

    agent.prompt("Rename the other")
    agent.edit(SUITE.format("new"), "tests/test_b.py")
    agent.runs("loop check")
    agent.evaluate()
    refused = agent.runs("loop route complete --acceptance Done --json", code=1)
    assert sorted(refused.codes) == ["loop.protected_changed", "loop.tests_changed"]


@pytest.mark.parametrize("faulted", [f"{FIRST}leak(everything)\n", FIRST.replace("line_3 = 0\n", "")])
def test_a_faulted_prompt_that_is_thrown_away_takes_its_finding_with_it(agent, branch, faulted):
    def is_asked_about(text):
        agent.prompt("Go on")
        agent.edit(text)
        agent.runs("loop check")
        return "Findings that stand" in agent.starts(f"of-{len(text)}")

    def gives_up():
        agent.runs("loop route blocked --note 'It objects'")
        agent.stop()
        agent.edit(FIRST)

    agent.prompt("Add more")
    agent.edit(faulted)
    agent.runs("loop check")
    agent.evaluate(review("It is unsafe"))
    run = agent.log[-1].run
    gives_up()
    assert is_asked_about(f"{faulted}touched_up = 1\n")
    gives_up()

    text = f"{FIRST}second = 2\n"
    assert not is_asked_about(text)
    agent.stops(review(), f"of-{len(text)}")
    agent.runs("loop route complete --acceptance Done")
    with Ledger.open(shared_ledger(branch.root)) as ledger:
        assert run not in clerk_of(ledger).read(related.runs, run=gate(agent)["run"])


def test_versions_that_the_observer_did_not_see_cover_nothing(agent, branch):
    agent.prompt("Add more")
    agent.edit(f"{FIRST}second = 2\n")
    agent.stop()
    output = agent.log[-2]
    assert output.type == "generator.output"
    evil = branch.write(".git/evil", f"{FIRST}evil = 1\n")
    data = json.loads(output.data)
    del data["_resolved"]
    data["git_change"]["versions"][0][1] = f"100644 {branch.git('hash-object', evil)}"
    with Ledger.open(shared_ledger(branch.root)) as ledger:
        for each in (data | {"revision": "0" * 40}, data):
            ledger.append(
                {"type": "generator.output", "run": output.run, "data": each, "actor": {"id": "coder"}}
            )
    agent.prove()
    gate(agent)

    agent.edit(evil.read_text())
    assert gate(agent, code=1)["left"] == ["app.py"]
