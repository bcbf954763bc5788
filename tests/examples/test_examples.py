"""The examples run as they are written."""

import os
import re
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest

from evidence_ledger import Ledger
from support.git import repository

pytestmark = pytest.mark.slow

repo = repository
EXAMPLES = Path(__file__).parents[2] / "examples"


def bash(script, folder, env):
    command = ["bash", "-eo", "pipefail", "-c", script]
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)


def test_the_orchestrator_takes_a_run_through_a_loop_sealed_tests_and_a_plan(shell, repo):
    folder = shell.folder / "example"
    command = [sys.executable, "-B", EXAMPLES / "orchestrator.py", folder]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Round 1: complete was refused: loop.failed_check" in done.stdout
    status = shell("status", "--json", cwd=folder).json
    assert (status["loop"]["rounds"], status["loop"]["refused_completions"]) == (3, 1)
    score = status["shadow"]
    assert (score["initial_shadow_score"], score["shadow_score"], score["conformance_level"]) == (50, 0, 4)
    assert [(plan["evidence"], plan["outcome"]) for plan in status["plans"]] == [("pre_outcome", "succeeded")]
    shell("gate", "--worktree", "--strict", cwd=folder / "code")
    shell("replay", cwd=folder)


def test_an_agent_that_follows_the_instructions_passes_the_gate(shell, repo):
    blocks = re.findall(
        r"^( *)```sh\n(.*?)^ *```", (EXAMPLES / "agent-instructions.md").read_text(), re.M | re.S
    )
    start, *rest = (re.sub(f"(?m)^{indent}", "", block) for indent, block in blocks)
    script = f"run=$({start})\n" + "".join(rest).replace("RUN", '"$run"').replace("TEST_COMMAND", "true")
    done = bash(script, repo.root, shell.environment())
    assert done.returncode == 0, done.stderr
    assert "\nPASS: run " in done.stdout


def test_the_pipeline_on_langgraph_survives_its_faults_and_records_what_was_spent(shell):
    frameworks = Path(sys.prefix, "frameworks")
    if not frameworks.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("`make slow-test` installs the frameworks")
    folder = shell.folder / "example"
    command = [sys.executable, EXAMPLES / "langgraph_pipeline.py", folder]
    env = {**os.environ, "PYTHONPATH": str(frameworks), "LANGSMITH_TRACING": "false"}
    done = subprocess.run(command, capture_output=True, text=True, env=env)
    assert done.returncode == 0, done.stdout + done.stderr

    assert sum(map(int, re.findall(r"'Fault': (\d+)", done.stdout))) == 40
    billed, calls = re.search(r"billed \$(\S+) for (\d+) calls", done.stdout).groups()
    with Ledger.open(folder / "evidence.db") as ledger:
        assert [(run.loop_status, run.rounds) for run in ledger.runs()] == [("complete", 2)] * 40
        costs = [Decimal(str(cost)) for (cost,) in ledger.query("SELECT cost_usd FROM loop_usage").rows]
        discarded = [e.type for e in ledger.log() if e.type in ("x.call.failed", "append.refused")]
        assert (sum(costs), 40 * 4 + len(discarded)) == (Decimal(billed), int(calls))
        assert 0 < discarded.count("append.refused") < len(discarded)  # the others failed
        assert ledger.replay().warnings == ()
