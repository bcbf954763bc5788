"""The mock of GitHub, with as much of Actions as the shipped workflows use. Their `run` steps really run."""

import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import yaml

from support.git import Repository
from support.github import GitHub, Pull

WORKFLOWS = files("evidence_ledger.cli.setup") / "files"
_DEFAULT_TYPES = {"pull_request": ("opened", "synchronize", "reopened")}


def evaluate(text, context):
    def operand(words):
        if call := re.fullmatch(r"format\('(.*)', (\S+)\)", words):
            return call[1].format(operand(call[2]))
        if test := re.fullmatch(r"(\S+) != '(.*)'", words):
            return "true" if operand(test[1]).lower() != test[2] else ""
        assert re.fullmatch(r"github\.[\w.]+", words), f"a fork's pull request may not get {words}"
        value = context
        for key in words.split(".")[1:]:
            value = value.get(key, {})
        return value or ""

    return re.sub(
        r"\$\{\{ (.*?) \}\}", lambda m: next(filter(None, map(operand, m[1].split(" || "))), ""), text
    )


@dataclass
class Run:
    workflow: dict
    event: dict
    pull: Pull | None
    status: str = "queued"
    code: int | None = None
    summary: str = ""


class Actions(GitHub):
    """A run of the gate waits until a test asks for its result, so one that nobody reads costs nothing."""

    def __init__(self, remote):
        super().__init__(remote)
        self.runs = []

    def on_event(self, pull, name, action):
        event = {"action": action, "pull_request": pull.json()}
        if name == "pull_request":
            self.runs += [Run(it, event, pull) for it in self._listening(name, action, pull.head)]
            return
        event["review"] = {"state": pull.reviews[-1]["state"].lower()}
        for workflow in self._listening(name, action, pull.head):
            self.execute(run := Run(workflow, event, pull))
            conclusion = {None: "skipped", 0: "success"}.get(run.code, "failure")
            ended = {"workflow_run": {"head_sha": pull.head, "conclusion": conclusion}}
            for then in self._listening("workflow_run", "completed", "main"):
                if workflow["name"] in then[True]["workflow_run"]["workflows"]:
                    self.execute(rerun := Run(then, ended, None))
                    assert not rerun.code, rerun.summary

    def on_push(self, branch, before):
        edited = {*self.remote.git("diff", "--name-only", before, branch, "--").split()}
        for workflow in self._listening("push", None, branch):
            if edited.intersection(workflow[True]["push"]["paths"]):
                self.execute(run := Run(workflow, {"ref": f"refs/heads/{branch}"}, None))
                assert not run.code, run.summary

    def check(self, pull):
        """The required check, as the pull request's page shows it: the newest run on its last commit."""
        pull.sync()
        run = self._runs_on(pull.head)[-1][1]
        return run if run.code is not None else self.execute(run)

    def check_group(self, event):
        (workflow,) = self._listening("merge_group", event["action"], event["merge_group"]["head_sha"])
        return self.execute(Run(workflow, event, None))

    def answer(self, method, path, query, permissions):
        if not path.startswith("actions/"):
            return super().answer(method, path, query, permissions)
        if permissions.get("actions") != "write":
            return 403, {"message": "Resource not accessible by integration"}
        if (path, query.get("event")) == ("actions/workflows/evidence-gate.yml/runs", "pull_request"):
            return 200, {"workflow_runs": [{"id": id} for id, _ in self._runs_on(query["head_sha"])[::-1]]}
        _, _, id, *verb = path.split("/")
        run = self.runs[int(id) - 1]
        if (method, verb) == ("GET", []):
            return 200, {"status": "in_progress" if run.status == "in_progress" else "completed"}
        if (method, verb, run.status) == ("POST", ["cancel"], "in_progress"):
            run.status = "completed"
            return 202, {}
        if (method, verb, run.status) == ("POST", ["rerun"], "expired"):
            return 403, {"message": "It was created over a month ago"}
        if (method, verb) == ("POST", ["rerun"]) and run.status != "in_progress":
            run.status, run.code = "queued", None
            return 201, {}
        return 403, {"message": "This workflow is already running"}

    def _runs_on(self, commit):
        return [
            (id, it)
            for id, it in enumerate(self.runs, 1)
            if it.event["pull_request"]["head"]["sha"] == commit
        ]

    def _listening(self, name, action, commit):
        for path in self.remote.git("ls-tree", "--name-only", commit, ".github/workflows/").split():
            workflow = yaml.safe_load(self.remote.git("show", f"{commit}:{path}"))
            events = workflow[True]  # YAML 1.1 reads `on` so
            types = (events.get(name) or {}).get("types", _DEFAULT_TYPES.get(name, [action]))
            if name in events and action in types:
                yield workflow

    def execute(self, run):
        (job,) = run.workflow["jobs"].values()
        is_fork = run.pull and run.pull.source is not self.remote
        permissions = {
            name: "read" if is_fork else level for name, level in run.workflow["permissions"].items()
        }
        env = self.environment(run.event, permissions)
        base_ref = run.event.get("pull_request", {}).get("base", {}).get("ref")
        context = {"event": run.event, "base_ref": base_ref, "token": env.pop("GITHUB_TOKEN")}
        context["ref_name"] = run.event.get("ref", "refs/heads/main").removeprefix("refs/heads/")
        if "if" in job and not evaluate(f"${{{{ {job['if']} }}}}", context):
            return run
        temp = Path(tempfile.mkdtemp(prefix="job-", dir=self.remote.root.parent))
        (temp / "work").mkdir(parents=True)
        (summary := temp / "summary.md").touch()
        env |= {"RUNNER_TEMP": str(temp), "GITHUB_STEP_SUMMARY": str(summary), "HOME": str(temp)}
        for step in job["steps"]:
            given = {
                name: evaluate(str(it), context) for name, it in step.get("env", step.get("with", {})).items()
            }
            if step.get("uses", "").startswith("actions/checkout@"):
                self._check_out(Repository(temp / "work"), given)
            elif step.get("name") == "Install":  # no package is fetched: the gate is the one under test
                (temp / "gate").symlink_to(Path(sys.executable).parents[1])
            elif "run" in step:
                command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
                whole = {**os.environ, **env, **given}
                done = subprocess.run(command, cwd=temp / "work", env=whole, capture_output=True, text=True)
                assert (
                    "Traceback (most recent call last):\n  File" not in done.stderr or done.returncode < 2
                ), done.stderr
                run.status, run.code, run.summary = (
                    "completed",
                    done.returncode,
                    summary.read_text() or done.stderr,
                )
        return run

    def _check_out(self, clone, given):
        assert given["fetch-depth"] == "0"
        clone.git("clone", "-q", "--template=", "--no-checkout", self.remote.root.as_uri(), ".")
        clone.git("fetch", "-q", "origin", given["ref"])
        clone.git("checkout", "-q", "--force", "--detach", given["ref"])
