"""The examples run as they are written."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from evidence_ledger import Ledger
from support.git import Repository, repository
from support.loops import findings, goal, output, route

repo = repository
EXAMPLES = Path(__file__).parents[2] / "examples"
WORKFLOW = EXAMPLES / "evidence-gate.yml"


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
    assert done.stdout.splitlines()[-1].startswith("PASS")


def test_the_workflow_passes_actionlint():
    if not shutil.which("actionlint") and not os.environ.get("CI"):
        pytest.skip("actionlint is not on PATH")
    done = subprocess.run(["actionlint", WORKFLOW], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_workflows_steps_judge_the_pull_request_by_a_ledger_that_it_cannot_replace(shell, tmp_path):
    def proven(location, tree):
        with Ledger.open(location) as ledger:
            ledger.append_many([goal(), output(revision=tree), findings(), route("complete")])

    def step(name):
        job = yaml.safe_load(WORKFLOW.read_text())["jobs"]["evidence-gate"]
        (found,) = (each for each in job["steps"] if each.get("name") == name)
        env = shell.environment() | {"GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md")}
        for variable, value in (job["env"] | found.get("env", {})).items():
            env[variable] = value.replace("${{ github.workspace }}", str(tmp_path))
            env[variable] = env[variable].replace("${{ github.head_ref }}", "r")
        return bash(found["run"], tmp_path / found.get("working-directory", ""), env).returncode

    code = Repository.init(tmp_path / "code")
    code.write("app.py", "evaluated")
    proven(tmp_path / "real.db", code.commit())
    (tmp_path / "ledger").mkdir()
    (tmp_path / "ledger/evidence.jsonl").write_text(shell("export", "--ledger", "real.db").out)
    assert (step("Replay"), step("Gate")) == (0, 0)

    code.write("app.py", "never evaluated")
    proven(code.root / "evidence.db", code.commit())
    shell("gate", "--worktree", cwd=code.root)  # the pull request's own ledger would let it in
    assert step("Gate") == 1
    summary = (tmp_path / "summary.md").read_text()
    assert re.findall(r"Evidence gate: (\w+)", summary) == ["PASS", "FAIL"]
    assert "gate.code_changed" in summary
